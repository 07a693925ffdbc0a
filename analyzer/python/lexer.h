#pragma once

#include <string_view>
#include <vector>

#include "analyzer/python/spelling.h"
#include "analyzer/source/span.h"

namespace castlint {

enum class TokenKind : uint8_t {
  End,
  Name,  // keywords too
  Number,
  String,       // a whole literal without fields
  FormatStart,  // the prefix and quotes of an f-string or t-string
  FormatText,   // its literal text, format specifiers included
  FormatEnd,
  Open,
  Close,
  Operator,
  Comment,
  Newline,  // a physical one
  Continuation,
  Invalid,
};

struct Token {
  TokenKind kind = TokenKind::End;
  Span span;
};

inline bool is_keyword(std::string_view word) {
  return Spelling::of(word, 0, static_cast<uint32_t>(word.size())).is_keyword();
}

// Splits Python into tokens. It never fails: what it cannot read becomes an Invalid token, and `problem` says why.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : Lexer(text, {0, static_cast<uint32_t>(text.size())}) {}
  Lexer(std::string_view text, Span range) : text_(text.substr(0, range.end)), at_(range.begin) {}

  Token next();
  std::string_view text(Token token) const { return text_.substr(token.span.begin, token.span.size()); }
  std::string_view problem() const { return problem_; }
  // Strings and comments have none.
  Spelling spelling(Token token) const {
    const bool plain =
        token.kind == TokenKind::Name || (token.kind >= TokenKind::Open && token.kind <= TokenKind::Operator);
    return plain ? Spelling::of(text_, token.span.begin, token.span.size()) : Spelling();
  }
  // Open brackets and f-strings.
  size_t depth() const { return nesting_.size(); }
  void forget_brackets() { nesting_.clear(); }

 private:
  enum class Context : uint8_t { Bracket, Format, Field, Specifier };
  struct Level {
    Context context;
    char closer;
    bool triple = false;
    bool raw = false;
  };

  char peek(uint32_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  Token since(uint32_t begin, TokenKind kind) const { return {kind, {begin, at_}}; }
  Token invalid(uint32_t begin, std::string_view problem);
  Token push(uint32_t begin, TokenKind kind, Level level);
  void skip_line_break();
  bool at_closer(char quote, bool triple) const;
  Token name_or_string();
  Token number();
  Token string(uint32_t begin, bool raw, bool format);
  Token format_text();
  Token close();
  Token symbol();

  std::string_view text_;
  uint32_t at_;
  std::vector<Level> nesting_;
  std::string_view problem_;
};

}  // namespace castlint
