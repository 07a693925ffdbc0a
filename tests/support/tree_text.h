#pragma once

#include <string>

#include "analyzer/python/syntax.h"

namespace castlint {

// A tree as JSON: each node is [kind, op, begin, end, outer begin, outer end, text, children]. Where a block or what
// holds one ends is left out, since tree-sitter counts blank space and semicolons in.
std::string tree_text(const Node& node);

}  // namespace castlint
