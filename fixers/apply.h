#pragma once

#include <memory>
#include <vector>

#include "analyzer/project/project.h"
#include "fixers/fix.h"

namespace castlint {

struct Applied {
  std::shared_ptr<const SourceFile> source;  // null when nothing changed
  std::vector<const Fix*> fixes{};           // the others got in their way, and wait for the next pass
};

// Makes as many of `fixes` as can be made at once, in memory, and wraps the lines of Python that they make too long.
// Throws Error when the file does not parse, before or after.
Applied apply_fixes(const Project& project, const SourceFile& source, const std::vector<const Fix*>& fixes,
                    uint32_t line_length);

}  // namespace castlint
