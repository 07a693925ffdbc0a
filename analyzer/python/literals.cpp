#include "analyzer/python/literals.h"

#include <charconv>
#include <cstdlib>

#include "analyzer/python/spelling.h"
#include "base/text.h"

namespace castlint {

Op binary_op(std::string_view symbol) {
  struct Operator {
    Spelling spelling;
    Op op;
  };
  static constexpr Operator kBinaryOps[] = {
      {"+", Op::Add},          {"-", Op::Subtract},      {"*", Op::Multiply}, {"/", Op::Divide},
      {"//", Op::FloorDivide}, {"%", Op::Modulo},        {"**", Op::Power},   {"@", Op::MatMul},
      {"&", Op::BitAnd},       {"|", Op::BitOr},         {"^", Op::BitXor},   {"<<", Op::ShiftLeft},
      {">>", Op::ShiftRight},  {"and", Op::And},         {"or", Op::Or},      {"==", Op::Equal},
      {"!=", Op::NotEqual},    {"<>", Op::NotEqual},     {"<", Op::Less},     {"<=", Op::LessEqual},
      {">", Op::Greater},      {">=", Op::GreaterEqual}, {"is", Op::Is},      {"is not", Op::IsNot},
      {"in", Op::In},          {"not in", Op::NotIn},
  };
  const Spelling given = Spelling::of(symbol, 0, static_cast<uint32_t>(symbol.size()));
  for (const auto& [spelling, op] : kBinaryOps) {
    if (spelling == given) return op;
  }
  return Op::Plain;
}

std::optional<int64_t> integer_value(std::string_view literal) {
  const std::string digits = replace_all(literal, "_", "");
  const int letter = digits.size() > 2 && digits[0] == '0' ? digits[1] | 0x20 : 0;
  const int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
  int64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

double float_value(std::string_view literal) { return std::strtod(replace_all(literal, "_", "").c_str(), nullptr); }

std::string string_value(std::string_view content, bool raw, bool format) {
  constexpr std::string_view kEscapes = "\\'\"ntr";
  constexpr std::string_view kMeanings = "\\'\"\n\t\r";
  std::string value;
  for (size_t i = 0; i < content.size(); ++i) {
    const char c = content[i];
    const char next = i + 1 < content.size() ? content[i + 1] : '\0';
    if (format && (c == '{' || c == '}') && next == c) {
      value += content[i++];
    } else if (c == '\\' && !raw && is_line_break(next)) {
      i += content.substr(i + 1).starts_with("\r\n") ? 2 : 1;
    } else if (c == '\\' && !raw && kEscapes.find(next) != std::string_view::npos) {
      value += kMeanings[kEscapes.find(content[++i])];
    } else {
      value += c;
    }
  }
  return value;
}

}  // namespace castlint
