#pragma once

#include <string_view>

#include "analyzer/python/syntax.h"

namespace castlint {

// Parses one unit of `source` and resolves its local names. The tree points into `source`.
Tree parse_unit(std::string_view source, const Unit& unit);

}  // namespace castlint
