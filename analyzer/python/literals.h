#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/python/syntax.h"

namespace castlint {

// Op::Plain for a symbol that is no binary operator.
Op binary_op(std::string_view symbol);
// Nothing when the literal does not fit 64 bits.
std::optional<int64_t> integer_value(std::string_view literal);
double float_value(std::string_view literal);

// The value of the text between a string's quotes. Escapes beyond ASCII are kept as they are written.
std::string string_value(std::string_view content, bool raw, bool format);

}  // namespace castlint
