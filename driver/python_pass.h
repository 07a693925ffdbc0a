#pragma once

#include "driver/pipeline.h"
#include "driver/suppression.h"

namespace castlint {

// The findings in the checked Python files, sorted. Only what the workspace's notes do not hold is evaluated.
std::vector<Finding> check_python_files(const Workspace& workspace, const Request& request, Suppressions& suppressions,
                                        Analysis& analysis);

}  // namespace castlint
