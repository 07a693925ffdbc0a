#include "analyzer/python/lexer.h"

#include "analyzer/source/text.h"

namespace castlint {
namespace {

constexpr size_t kMaxNesting = 200;  // CPython's own limit

}  // namespace

bool is_keyword(std::string_view word) {
  switch (word.size()) {
    case 2: return word == "if" || word == "in" || word == "is" || word == "or" || word == "as";
    case 3: return word == "def" || word == "for" || word == "not" || word == "and" || word == "try" || word == "del";
    case 4: return word == "else" || word == "elif" || word == "from" || word == "with" || word == "pass";
    case 5:
      return word == "class" || word == "raise" || word == "while" || word == "break" || word == "yield" ||
             word == "async" || word == "await";
    case 6:
      return word == "return" || word == "import" || word == "assert" || word == "except" || word == "lambda" ||
             word == "global";
    case 7: return word == "finally";
    case 8: return word == "continue" || word == "nonlocal";
    default: return false;
  }
}

Token Lexer::next() {
  if (!nesting_.empty() && one_of(nesting_.back().context, {Context::Format, Context::Specifier})) return format_text();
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
      while (at_ < text_.size() && !is_line_break(text_[at_])) ++at_;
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
  while (is_name_char(peek())) ++at_;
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
  while (at_ < text_.size()) {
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
  if (std::string_view("=:+-*/%@&|^<>!").find(c) == std::string_view::npos) {
    return invalid(begin, "this character is not Python");
  }
  const bool doubled = peek() == c && (c == '*' || c == '/' || c == '<' || c == '>');
  if (doubled) ++at_;
  if (peek() == '=' || (c == '-' && peek() == '>')) ++at_;
  return since(begin, TokenKind::Operator);
}

}  // namespace castlint
