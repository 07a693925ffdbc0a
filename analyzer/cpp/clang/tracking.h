#pragma once

#include "analyzer/cpp/clang/syntax.h"

namespace castlint {

// Follows dtypes and devices through one function, and adds a fact wherever a tensor's memory is used.
void track_function(CppUnit& unit, const clang::Stmt* body);

}  // namespace castlint
