#include "analyzer/python/lexer.h"

#include <array>
#include <bit>

#include "base/text.h"

namespace castlint {
namespace {

constexpr size_t kMaxNesting = 200;  // CPython's own limit

// Sixteen bytes, which the compiler maps to the processor's vectors.
using Bytes = signed char __attribute__((vector_size(16)));

// The first place from `at` where `stops` holds, which is given one byte or sixteen; else the end of the text.
template <typename Stops>
uint32_t scan_to(std::string_view text, uint32_t at, const Stops& stops) {
  for (; at + sizeof(Bytes) <= text.size(); at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, &text[at], sizeof bytes);
    const auto found = std::bit_cast<std::array<uint64_t, 2>>(stops(bytes));
    if (found[0] != 0) return at + std::countr_zero(found[0]) / 8;
    if (found[1] != 0) return at + 8 + std::countr_zero(found[1]) / 8;
  }
  while (at < text.size() && !stops(static_cast<signed char>(text[at]))) ++at;
  return at;
}
static_assert(std::endian::native == std::endian::little);

}  // namespace

Token Lexer::next() {
  if (!nesting_.empty() && one_of(nesting_.back().context, {Context::Format, Context::Specifier})) return format_text();
  if (peek() == ' ' && (++at_, peek() == ' ')) at_ = scan_to(text_, at_, [](auto c) { return c != ' '; });
  while (peek() == ' ' || peek() == '\t' || peek() == '\f') ++at_;
  const uint32_t begin = at_;
  if (at_ >= text_.size()) return since(begin, TokenKind::End);
  const char c = text_[at_];
  if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
  if (is_name_char(c)) return name_or_string();
  switch (c) {
    case '"':
    case '\'': return string(begin, false, false);
    case '\n':
    case '\r': skip_line_break(); return since(begin, TokenKind::Newline);
    case '#':
      at_ = scan_to(text_, at_, [](auto byte) { return byte == '\n' || byte == '\r'; });
      return since(begin, TokenKind::Comment);
    case '\\':
      ++at_;
      if (!is_line_break(peek())) return invalid(begin, "a backslash must end its line");
      skip_line_break();
      return since(begin, TokenKind::Continuation);
    case '(': ++at_; return push(begin, TokenKind::Open, {Context::Bracket, ')'});
    case '[': ++at_; return push(begin, TokenKind::Open, {Context::Bracket, ']'});
    case '{': ++at_; return push(begin, TokenKind::Open, {Context::Bracket, '}'});
    case ')':
    case ']':
    case '}': return close();
    default: return symbol();
  }
}

Token Lexer::invalid(uint32_t begin, std::string_view problem) {
  problem_ = problem;
  return since(begin, TokenKind::Invalid);
}

Token Lexer::push(uint32_t begin, TokenKind kind, Level level) {
  nesting_.push_back(level);
  return nesting_.size() > kMaxNesting ? invalid(begin, "brackets are nested more than 200 deep") : since(begin, kind);
}

void Lexer::skip_line_break() { at_ += peek() == '\r' && peek(1) == '\n' ? 2 : 1; }

bool Lexer::at_closer(char quote, bool triple) const {
  return peek() == quote && (!triple || (peek(1) == quote && peek(2) == quote));
}

Token Lexer::name_or_string() {
  const uint32_t begin = at_;
  at_ = scan_to(text_, at_, [](auto c) {
    return !(c < 0 || c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'));
  });
  if (at_ - begin <= 2 && (peek() == '"' || peek() == '\'')) {
    const std::string prefix = lowercase(text_.substr(begin, at_ - begin));
    if (one_of(prefix, {"r", "b", "u", "f", "t", "rb", "br", "rf", "fr", "rt", "tr"})) {
      return string(begin, contains(prefix, "r"), contains(prefix, "f") || contains(prefix, "t"));
    }
  }
  return since(begin, TokenKind::Name);
}

Token Lexer::number() {
  const uint32_t begin = at_;
  const auto digits = [this] {
    while (is_digit(peek()) || peek() == '_') ++at_;
  };
  if (peek() == '0' && ((peek(1) | 0x20) == 'x' || (peek(1) | 0x20) == 'o' || (peek(1) | 0x20) == 'b')) {
    while (is_name_char(peek())) ++at_;
    return since(begin, TokenKind::Number);
  }
  digits();
  if (peek() == '.') ++at_;
  digits();
  if ((peek() | 0x20) == 'e' && is_digit(peek(peek(1) == '+' || peek(1) == '-' ? 2 : 1))) at_ += 2;
  digits();
  if ((peek() | 0x20) == 'j') ++at_;
  return since(begin, TokenKind::Number);
}

Token Lexer::string(uint32_t begin, bool raw, bool format) {
  const char quote = peek();
  const bool triple = at_closer(quote, true);
  const uint32_t quotes = triple ? 3 : 1;
  at_ += quotes;
  if (format) return push(begin, TokenKind::FormatStart, {Context::Format, quote, triple, raw});
  const auto closer = static_cast<signed char>(quote);
  const signed char line_feed = triple ? closer : '\n';
  const auto stops = [=](auto c) { return c == closer || c == '\\' || c == line_feed || c == '\r'; };
  while ((at_ = scan_to(text_, at_, stops)) < text_.size()) {
    const char c = text_[at_];
    if (c == quote && at_closer(quote, triple)) {
      at_ += quotes;
      return since(begin, TokenKind::String);
    }
    if (!triple && is_line_break(c)) break;
    ++at_;
    if (c == '\\' && at_ < text_.size()) skip_line_break();
  }
  return invalid(begin, "a string is never closed");
}

Token Lexer::format_text() {
  const uint32_t begin = at_;
  const Level level = nesting_.back();
  const bool literal = level.context == Context::Format;
  while (at_ < text_.size()) {
    const char c = text_[at_];
    if (literal && (c == '{' || c == '}') && peek(1) == c) {
      at_ += 2;
    } else if (c == '{' || c == '}' || (literal && at_closer(level.closer, level.triple)) ||
               (is_line_break(c) && !level.triple)) {
      break;
    } else if (c == '\\' && !level.raw && peek(1) == 'N' && peek(2) == '{') {
      while (at_ < text_.size() && !is_line_break(peek()) && text_[at_++] != '}') continue;
    } else {
      ++at_;
      if (c == '\\' && at_ < text_.size() && peek() != '{' && peek() != '}') skip_line_break();
    }
  }
  if (at_ > begin) return since(begin, TokenKind::FormatText);
  if (peek() == '{') {
    ++at_;
    return push(begin, TokenKind::Open, {Context::Field, '}', level.triple, level.raw});
  }
  if (peek() == '}') return close();
  nesting_.pop_back();
  if (!literal || !at_closer(level.closer, level.triple)) return invalid(begin, "a string is never closed");
  at_ += level.triple ? 3 : 1;
  return since(begin, TokenKind::FormatEnd);
}

Token Lexer::close() {
  const uint32_t begin = at_++;
  if (nesting_.empty() || nesting_.back().closer != text_[begin]) return invalid(begin, "a bracket has no partner");
  nesting_.pop_back();
  return since(begin, TokenKind::Close);
}

Token Lexer::symbol() {
  const uint32_t begin = at_;
  const char c = text_[at_++];
  if (c == ':' && !nesting_.empty() && nesting_.back().context == Context::Field) {
    nesting_.back().context = Context::Specifier;
    return since(begin, TokenKind::Operator);
  }
  if (c == ',' || c == ';' || c == '~') return since(begin, TokenKind::Operator);
  if (c == '.') {
    if (peek() == '.' && peek(1) == '.') at_ += 2;
    return since(begin, TokenKind::Operator);
  }
  if (c != '=' && c != ':' && std::string_view("+-*/%@&|^<>!").find(c) == std::string_view::npos) {
    return invalid(begin, "this character is not Python");
  }
  const bool doubled = peek() == c && (c == '*' || c == '/' || c == '<' || c == '>');
  if (doubled) ++at_;
  if (peek() == '=' || (c == '-' && peek() == '>')) ++at_;
  return since(begin, TokenKind::Operator);
}

}  // namespace castlint
