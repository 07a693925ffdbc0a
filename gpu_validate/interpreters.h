#pragma once

#include <string>
#include <vector>

namespace castlint {

// The Pythons that may have the project's PyTorch, likeliest first.
std::vector<std::string> candidate_pythons(const std::string& project);

// This process's environment, without the entries of PYTHONPATH that would let the project's own files be imported.
std::vector<std::string> worker_environment(const std::string& project);

}  // namespace castlint
