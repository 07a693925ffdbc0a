#pragma once

#include <string>

#include "driver/workspace.h"

namespace castlint {

// What a finding is known by when its line number is not. Layout, quotes and trailing commas do not count.
struct Identity {
  std::string code;
  std::string text;     // the flagged code
  std::string line;     // a hash of its whole line, and of the name of the definition around it
  std::string context;  // a hash of the lines beside it
};

Identity identity_of(const Finding& finding, const Project& project);

// `path` as seen from `folder`.
std::string relative_path(const std::string& path, const std::string& folder);

}  // namespace castlint
