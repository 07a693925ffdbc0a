#pragma once

#include "driver/adoption/changed_lines.h"
#include "driver/workspace.h"

namespace castlint {

// Those of `findings` that are faults, and that the project did not have before its changes. A deleted line is no step
// of any derivation, so only checking the earlier text can tell what its loss has caused.
std::vector<Finding> new_faults(std::vector<Finding> findings, const Workspace& workspace, const ChangedLines& changes,
                                SettingsResolver& settings, Console& console);

}  // namespace castlint
