#pragma once

#include "cli/workspace.h"

namespace castlint {

struct Analysis {
  std::vector<Finding> findings;
  CapCounts caps{};
};

// Runs the enabled rules over the checked files, from every root that can lead into them.
Analysis analyze(const Workspace& workspace, bool every_root);
// Warns of each definition in a checked file, and each config that one names, that does not parse. Returns their
// number.
size_t report_syntax_errors(const Workspace& workspace, Console& console);

}  // namespace castlint
