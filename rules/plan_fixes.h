#pragma once

#include <span>

#include "rules/report.h"

namespace castlint {

// Gives each finding of one file the fix for its proposal. Proposals that share a variable share one fix, or get none
// when some use of the variable cannot be rewritten.
void plan_fixes(std::span<Report> reports);

}  // namespace castlint
