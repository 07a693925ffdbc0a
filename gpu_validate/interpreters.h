#pragma once

#include <string>
#include <vector>

namespace castlint {

// The Pythons that may have the project's PyTorch, likeliest first.
std::vector<std::string> candidate_pythons(const std::string& project);

// The absolute path of a program that is named as in a shell; a name that is not on the path stays as it is.
std::string program_path(const std::string& name);

// This process's environment, without the entries of PYTHONPATH that would let the project's own files be imported.
std::vector<std::string> worker_environment(const std::string& project);

}  // namespace castlint
