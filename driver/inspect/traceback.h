#pragma once

#include "driver/inspect/explanation.h"

namespace castlint {

struct Traceback {
  std::vector<SourceLine> frames;  // those in the project, the outermost first
  std::string error;
};

// The last traceback in `text` that enters the project in `folder`. It may come from a machine where that lay
// elsewhere.
Traceback read_traceback(std::string_view text, const std::string& folder);

}  // namespace castlint
