#pragma once

#include "driver/pipeline.h"
#include "rules/report.h"

namespace castlint {

// Runs the rules over what castlint-clang finds in the checked C++ files. What it could not read goes to `analysis`.
std::vector<Report> check_cpp_files(const Workspace& workspace, Analysis& analysis);

}  // namespace castlint
