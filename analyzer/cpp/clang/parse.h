#pragma once

#include <ostream>

#include "analyzer/cpp/facts.h"

namespace castlint {

// Parses one file with Clang, and writes its facts as one line. Throws Error when it cannot start.
void parse_file(const CppRequest& request, std::ostream& out);

}  // namespace castlint
