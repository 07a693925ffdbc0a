#pragma once

#include <map>
#include <string>
#include <vector>

namespace castlint {

// One case of tests/cases, whose format is in CONTRIBUTING.md.
struct Case {
  using Files = std::map<std::string, std::string>;

  std::string name;
  Files files{};                                                // with their markers taken out
  std::vector<std::string> expected{};                          // "file:row CODE", sorted
  std::vector<std::string> revealed{};                          // "file:row dtype device"
  std::vector<std::pair<std::string, std::string>> messages{};  // "file:row", and a part of a message there
  Files fixed{};                                                // what `--fix` changes
  Files unsafely_fixed{};                                       // and `--fix --unsafe-fixes`
};

// The cases of every file.
const std::vector<Case>& all_cases();

}  // namespace castlint
