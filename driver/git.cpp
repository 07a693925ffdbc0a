#include "driver/git.h"

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"

namespace castlint {

std::optional<std::string> git(const std::string& folder, std::vector<std::string> arguments) {
  std::vector<std::string> environment = own_environment();
  std::erase_if(environment, [](std::string_view setting) {
    return one_of(setting.substr(0, setting.find('=')),
                  {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_DIFF_OPTS"});
  });
  // The monitor is a program that the repository names.
  arguments.insert(arguments.begin(), {"git", "-c", "core.quotePath=false", "-c", "core.fsmonitor=false"});
  return Process(arguments, environment, folder).finish();
}

std::optional<std::vector<std::string>> files_of_repository(const std::string& top, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"--git-dir=.git", "--work-tree=.", "ls-files", "-z"});
  try {
    const std::optional<std::string> listed = git(top, std::move(flags));
    if (!listed) return std::nullopt;
    const std::vector<std::string_view> names = split(*listed, '\0');
    return std::vector<std::string>(names.begin(), names.end() - 1);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace castlint
