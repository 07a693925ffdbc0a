#pragma once

#include <vector>

#include "analyzer/project/project.h"
#include "fixers/edit.h"

namespace castlint {

// `edits`, in order, with those that remove the imports whose last use they take away, and less any that would remove
// the last statement of a block.
std::vector<Edit> with_orphaned_imports_removed(const Project& project, const Module& module, std::vector<Edit> edits);

}  // namespace castlint
