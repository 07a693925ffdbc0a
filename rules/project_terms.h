#pragma once

#include "rules/report.h"

namespace castlint {

// Holds a report's proposal to what the project allows: the releases of PyTorch that it runs on, and the parts that it
// replaces. Where unsafe fixes are wanted, it also drops what only guards against defaults that the project never sets.
void apply_project_terms(Report& report, const World& world);

}  // namespace castlint
