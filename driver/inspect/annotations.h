#pragma once

#include <set>

#include "driver/workspace.h"

namespace castlint {

// What is known of one value that a module names.
struct Annotation {
  Span span;
  std::string_view kind;  // "assignment", "weights", "parameter" or "return"
  // Each is empty when it is not known, and for a stand-in "as `x`" or "as the weights".
  std::string dtype{};
  std::string device{};

  // "float32 on cuda:0"; empty when nothing is known.
  std::string text() const;
};

struct Annotations {
  std::vector<Annotation> values;  // in source order
  std::set<uint32_t> refused_rows;
};

// What holds for every caller, or else what the callers in `roots` agree on, on a machine with this many GPUs.
Annotations annotate(const Workspace& workspace, const Module& module, std::span<const Module* const> roots, int gpus);

}  // namespace castlint
