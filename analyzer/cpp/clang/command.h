#pragma once

#include <string>
#include <vector>

#include "analyzer/cpp/facts.h"

namespace castlint {

struct ClangCommand {
  std::vector<std::string> arguments;
  std::string folder = "/";
};
// Against the model, or with the flags of the compile database. Throws Error when that cannot be read.
ClangCommand command_for(const CppRequest& request);

}  // namespace castlint
