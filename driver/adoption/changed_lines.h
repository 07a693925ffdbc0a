#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "rules/finding.h"

namespace castlint {

// The lines of a repository that differ from where its history left a revision, uncommitted and untracked ones too.
class ChangedLines {
 public:
  // Throws Error when git, the repository or the point where they parted is missing.
  ChangedLines(const std::string& folder, const std::string& revision);

  // Takes out, and returns, the findings of which neither the place nor a step of the derivation lies on one.
  std::vector<Finding> take_untouched(std::vector<Finding>& findings) const;

  // The bytes that each changed file under the folder had, and nothing for a file that is new.
  using Files = std::map<std::string, std::optional<std::string>>;
  // Only source files and settings are listed.
  Files earlier_files() const;

 private:
  // A file as git sees it now.
  struct Changed {
    std::string text;
    std::vector<bool> added;  // for each line
  };

  void read_repository(const std::string& top, const std::string& base);
  bool is_untracked(const std::filesystem::path& path) const;
  void read_diff(std::string_view diff, const std::string& top);
  // For each line of the file as it is in memory, from 1.
  std::vector<bool> changed_rows(const SourceFile& file) const;

  std::string folder_;
  std::string base_;
  std::map<std::string, Changed> changed_;
  std::set<std::string> untracked_;
};

}  // namespace castlint
