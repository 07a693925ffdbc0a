#pragma once

#include "analyzer/project/project.h"
#include "rules/finding.h"

namespace castlint {

// The findings of one Python file, as the cache keeps them. A fix comes back with its edits, but its rewrites are
// blank, so it can be shown and not applied.

// Nothing when a derivation leaves the project's Python files.
std::optional<std::string> pack_findings(std::span<const Finding> findings, const Project& project);
std::vector<Finding> unpack_findings(std::string_view bytes, const Project& project);

}  // namespace castlint
