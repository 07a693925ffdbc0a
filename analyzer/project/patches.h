#pragma once

#include "analyzer/python/module.h"

// Code that replaces parts of PyTorch, as `torch.Tensor.cuda = ...` does. The parts that fixes rely on are each a bit.
namespace castlint {

inline constexpr uint32_t kPatchableParts = 10;

struct Patches {
  uint32_t lasting = 0;
  uint32_t undone = 0;  // the module puts the original back
};
Patches patches_in(const Module& module);

// The parts that some Python text names.
uint32_t patchable_parts(std::string_view code);

}  // namespace castlint
