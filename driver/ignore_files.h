#pragma once

#include <memory>
#include <string>
#include <vector>

namespace castlint {

// The patterns of the `.gitignore` and `.ignore` files that apply in one folder.
class IgnoreRules {
 public:
  // For a folder where a walk starts: with those of the folders above it, and git's exclude files.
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
};

}  // namespace castlint
