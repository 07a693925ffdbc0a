#include "driver/ignore_files.h"

#include <fnmatch.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/file_io.h"
#include "base/text.h"
#include "driver/git.h"
#include "driver/glob.h"

namespace castlint {

namespace fs = std::filesystem;

void IgnoreRules::read(const std::string& file) {
  if (access(file.c_str(), R_OK) != 0) return;
  std::string text;
  try {
    text = read_file(file);
  } catch (const Error&) {
    return;  // git passes over an ignore file that it cannot read, too
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (std::string_view line : split(text, '\n')) {
    while ((line.ends_with(' ') && !line.ends_with("\\ ")) || line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() || line.starts_with('#')) continue;
    const bool negated = line.starts_with('!');
    const bool folders_only = line.ends_with('/');
    line = line.substr(negated ? 1 : 0, line.size() - (negated ? 1 : 0) - (folders_only ? 1 : 0));
    const std::string glob = line.starts_with('/') ? std::string(line.substr(1))
                                                   : std::string(contains(line, "/") ? "" : "**/").append(line);
    patterns_.push_back({glob, negated, folders_only});
  }
}

std::shared_ptr<const IgnoreRules> IgnoreRules::entering(std::shared_ptr<const IgnoreRules> outer,
                                                         const std::string& folder) {
  auto rules = std::make_shared<IgnoreRules>();
  rules->folder_ = folder;
  const bool top = access((folder + "/.git").c_str(), F_OK) == 0;
  if (outer) rules->by_git_ = outer->by_git_;
  if (const auto names =
          top ? files_of_repository(folder, {"--others", "--ignored", "--exclude-standard", "--directory"})
              : std::nullopt) {
    std::set<std::string> paths;
    for (const std::string& name : *names) paths.insert(fs::path(folder) / name);
    rules->by_git_ = std::make_shared<const std::set<std::string>>(std::move(paths));
  }
  if (!rules->by_git_) rules->read(folder + "/.gitignore");
  rules->read(folder + "/.ignore");
  if (rules->patterns_.empty() && outer && !top) return outer;
  rules->outer_ = std::move(outer);
  return rules;
}

std::shared_ptr<const IgnoreRules> IgnoreRules::starting_at(const std::string& folder) {
  std::vector<std::string> chain{folder};
  while (access((chain.back() + "/.git").c_str(), F_OK) != 0) {
    if (chain.back() == "/") return entering(nullptr, folder);  // outside a repository, nothing above applies
    chain.push_back(fs::path(chain.back()).parent_path());
  }
  std::shared_ptr<const IgnoreRules> rules;
  for (auto level = chain.rbegin(); level != chain.rend(); ++level) rules = entering(rules, *level);
  return rules;
}

bool IgnoreRules::ignores(const std::string& path, bool is_folder) const {
  const std::string_view relative = std::string_view(path).substr(folder_.size() + (folder_ == "/" ? 0 : 1));
  const std::string name = path.substr(path.rfind('/') + 1);
  for (auto pattern = patterns_.rbegin(); pattern != patterns_.rend(); ++pattern) {
    if (pattern->folders_only && !is_folder) continue;
    // Most patterns are one name at any depth.
    const bool one_name = pattern->glob.starts_with("**/") && pattern->glob.rfind('/') == 2;
    if (one_name ? fnmatch(pattern->glob.c_str() + 3, name.c_str(), 0) == 0 : glob_matches(pattern->glob, relative))
      return !pattern->negated;
  }
  if (outer_ && outer_->by_git_ == by_git_) return outer_->ignores(path, is_folder);
  return (by_git_ && by_git_->contains(is_folder ? path + "/" : path)) || (outer_ && outer_->ignores(path, is_folder));
}

}  // namespace castlint
