#pragma once

#include <optional>
#include <string>

#include "analyzer/python/module.h"
#include "fixers/edit.h"

namespace castlint {

struct TorchSpelling {
  std::string name;
  std::optional<Edit> import{};  // what must be added for `name` to be there
};

// How to write the `torch` module at `place`, so that it is bound whenever `place` runs; nothing when that cannot be
// arranged.
std::optional<TorchSpelling> spell_torch(const Module& module, const Node& place);

}  // namespace castlint
