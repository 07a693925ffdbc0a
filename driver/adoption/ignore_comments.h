#pragma once

#include <span>

#include "fixers/edit.h"
#include "rules/finding.h"

namespace castlint {

// The edits that give the findings of one file a trailing suppression comment. A line that cannot take one is left.
std::vector<Edit> ignore_comments(std::span<const Finding> findings);

}  // namespace castlint
