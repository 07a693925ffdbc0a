#pragma once

#include <string>

// A program that came with a clone is someone else's code, which checking that clone must not run.
namespace castlint {

// Whether the program, or what it links to, lies in the git repository of `project`, or in one around or inside that.
bool shares_repository(const std::string& program, const std::string& project);

// Throws Error when git tracks the program or a link that leads to it, or cannot tell.
void refuse_tracked(const std::string& program);

}  // namespace castlint
