#pragma once

#include <string>

namespace CLI {
class App;
}

namespace castlint {

// A script with which bash, zsh or fish completes the commands and flags of `app`, and the values that flags choose
// from.
std::string completions(const CLI::App& app, std::string_view shell);

}  // namespace castlint
