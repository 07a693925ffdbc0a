#pragma once

#include "driver/workspace.h"

namespace castlint {

// Takes out the warnings that no program of an application can meet, and returns how many they were.
size_t drop_irrelevant(std::vector<Finding>& findings, const Workspace& workspace);

}  // namespace castlint
