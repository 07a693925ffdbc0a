#pragma once

#include <optional>
#include <string>
#include <vector>

namespace castlint {

// What git prints in `folder`, whichever repository a hook that started castlint belongs to. Nothing when it fails.
// Throws Error when there is no git.
std::optional<std::string> git(const std::string& folder, std::vector<std::string> arguments);

// What `git ls-files` lists with these flags in the repository whose top is `top`, each after its tag or mode if a flag
// asks for one. Nothing when that is no repository, or there is no git.
std::optional<std::vector<std::string>> files_of_repository(const std::string& top, std::vector<std::string> flags);

}  // namespace castlint
