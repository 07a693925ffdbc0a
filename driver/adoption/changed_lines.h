#pragma once

#include <map>
#include <set>
#include <string>

#include "rules/finding.h"

namespace castlint {

// The lines of a repository that differ from where its history left a revision, uncommitted and untracked ones too.
class ChangedLines {
 public:
  // Throws Error when git, the repository or the revision is missing.
  ChangedLines(const std::string& folder, const std::string& revision);

  // Whether the finding, or a step of its derivation, lies on one.
  bool touches(const Finding& finding) const;

 private:
  void read_diff(std::string_view diff, const std::string& top);
  bool touches(const Location& location) const;

  std::map<std::string, std::set<uint32_t>> rows_;
  std::set<std::string> untracked_;
};

}  // namespace castlint
