#pragma once

#include <string_view>

#include "analyzer/python/syntax.h"

namespace castlint {

// Parses one unit of `source` and resolves its local names. The tree points into `source`.
Tree parse_unit(std::string_view source, const Unit& unit);
// The same without the names, which is enough to look at its form.
Tree parse_syntax(std::string_view source, const Unit& unit);
// Likewise by tree-sitter alone, which is the judge of the direct parser.
Tree parse_with_grammar(std::string_view source, const Unit& unit);

}  // namespace castlint
