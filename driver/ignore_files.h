#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

namespace castlint {

// What is ignored in one folder: what git says in a repository, the patterns of `.gitignore` files elsewhere, and those
// of `.ignore` files in both.
class IgnoreRules {
 public:
  // For a folder where a walk starts: with those of the folders above it.
  static std::shared_ptr<const IgnoreRules> starting_at(const std::string& folder);
  static std::shared_ptr<const IgnoreRules> entering(std::shared_ptr<const IgnoreRules> outer,
                                                     const std::string& folder);

  bool ignores(const std::string& path, bool is_folder) const;

 private:
  struct Pattern {
    std::string glob;
    bool negated;
    bool folders_only;
  };

  void read(const std::string& file);

  std::shared_ptr<const IgnoreRules> outer_;
  std::string folder_;
  std::vector<Pattern> patterns_;
  std::shared_ptr<const std::set<std::string>> by_git_;  // the paths that the repository around it ignores
};

}  // namespace castlint
