#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/project/project.h"
#include "fixers/edit.h"

namespace castlint {

struct TorchSpelling {
  std::string name;
  std::optional<Edit> import{};  // what must be added for `name` to be there
};

// How to write the `torch` module at `place`; nothing when every spelling is taken by something else.
std::optional<TorchSpelling> spell_torch(const Module& module, const Node& place);

// `edits`, in order, with those that remove the imports whose last use they take away.
std::vector<Edit> with_orphaned_imports_removed(const Project& project, const Module& module, std::vector<Edit> edits);

}  // namespace castlint
