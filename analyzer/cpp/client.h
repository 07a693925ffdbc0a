#pragma once

#include <chrono>

#include "analyzer/cpp/cpp_project.h"

namespace castlint {

struct CppResult {
  std::vector<CppFact> facts{};                   // one for each thing that a place shows
  std::map<std::string, std::string> failures{};  // path and cause
  bool news = false;                              // the helper gave an answer that was not known
};

// The path of castlint-clang: CASTLINT_CLANG, or beside this executable. Empty when it was not built.
std::string find_clang_helper();
// Parses each request in a process of its own, so that a crash or a time-out costs one file.
// `known` keeps its answers, by a hash of each request and its files.
CppResult read_cpp(const std::string& helper, const CppProject& project, const std::vector<CppRequest>& requests,
                   std::chrono::seconds patience, std::map<uint64_t, std::string>& known);

}  // namespace castlint
