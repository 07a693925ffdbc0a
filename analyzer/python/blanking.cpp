#include "analyzer/python/blanking.h"

#include "analyzer/python/lexer.h"
#include "base/text.h"

namespace castlint {
namespace {

class Blanker {
 public:
  Blanker(std::string_view source, const Unit& unit) : source_(source) {
    uint32_t begin = unit.span.begin;
    while (begin > 0 && (source[begin - 1] == ' ' || source[begin - 1] == '\t')) --begin;
    result_.offset = begin;
    result_.text = source.substr(begin, unit.span.end - begin);
    result_.text += unit.has_members ? " pass\n" : "\n";
    blank_layout(unit.span);
    for (size_t i = 0; i < tokens_.size(); ++i) respell(i);
  }

  BlankedText take() { return std::move(result_); }

 private:
  char& at(uint32_t offset) { return result_.text[offset - result_.offset]; }
  void fill(Span span, char filler) { std::fill_n(&at(span.begin), span.size(), filler); }
  TokenKind kind(size_t i) const { return i < tokens_.size() ? tokens_[i].kind : TokenKind::Newline; }
  std::string_view word(size_t i) const {
    return i < tokens_.size() ? source_.substr(tokens_[i].span.begin, tokens_[i].span.size()) : std::string_view();
  }

  // Comments, line breaks inside brackets and the insides of strings confuse the grammar's scanner, or make it
  // quadratic.
  void blank_layout(Span range) {
    Lexer lexer(source_, range);
    for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
      const bool joins_lines =
          token.kind == TokenKind::Continuation || (token.kind == TokenKind::Newline && lexer.depth() > 0);
      if (joins_lines || token.kind == TokenKind::Comment || token.kind == TokenKind::FormatText) {
        fill(token.span, ' ');
        continue;
      }
      const std::string_view text = lexer.text(token);
      if (token.kind == TokenKind::Newline && text == "\r") at(token.span.begin) = '\n';
      if (token.kind == TokenKind::String) {
        const auto prefix = static_cast<uint32_t>(text.find(text.back()));
        fill({token.span.begin + prefix + 1, token.span.end - 1}, ' ');
      }
      if (token.kind == TokenKind::FormatStart) {
        const size_t letter = text.find_first_of("tT");
        if (letter != std::string_view::npos) at(token.span.begin + letter) = 'f';
      }
      tokens_.push_back(token);
    }
  }

  bool ends_operand(size_t i) const {
    if (kind(i) == TokenKind::Name) return !is_keyword(word(i));
    return word(i) == "..." ||
           one_of(kind(i), {TokenKind::Number, TokenKind::String, TokenKind::FormatEnd, TokenKind::Close});
  }

  size_t partner(size_t open) const {
    size_t i = open;
    for (int depth = 1; depth > 0 && i + 1 < tokens_.size();) {
      ++i;
      depth += kind(i) == TokenKind::Open ? 1 : kind(i) == TokenKind::Close ? -1 : 0;
    }
    return i;
  }

  // A blank would change the line's indentation. The grammar takes `*name` here, and `*(a, b)` becomes the
  // subscript `_[a, b]`, which the lowering knows by its star.
  void start_line_with_star(size_t i) {
    if (kind(i + 1) != TokenKind::Open) return;
    at(tokens_[i].span.begin) = '_';
    at(tokens_[i + 1].span.begin) = '[';
    at(tokens_[partner(i + 1)].span.begin) = ']';
  }

  void respell(size_t& i) {
    const Span span = tokens_[i].span;
    const std::string_view text = word(i);
    if (text == "*") {
      // The grammar refuses a star before most expressions, and binds it too tightly before the rest.
      const bool has_operand = kind(i + 1) != TokenKind::Newline && !one_of(word(i + 1), {",", ";"});
      if (!has_operand || ends_operand(i - 1)) return;
      if (kind(i - 1) == TokenKind::Newline) return start_line_with_star(i);
      fill(span, ' ');
      result_.stars.push_back({tokens_[i + 1].span.begin, span.begin});
    } else if (text == "[" && !is_keyword(word(i - 1)) && kind(i - 1) == TokenKind::Name &&
               one_of(word(i - 2), {"def", "class", "type"})) {
      i = partner(i);
      fill({span.begin, tokens_[i].span.end}, ' ');  // type parameters, whose defaults the grammar lacks
    } else if (kind(i) != TokenKind::Name) {
      return;
    } else if (word(i + 1) == "[" && one_of(word(i - 1), {":", "->", "|"}) && !is_keyword(text)) {
      // An annotation that starts with `Name[` takes a narrower rule than a subscript; one on a number does not.
      fill(span, '1');
    } else if (text == "print" || text == "exec" ||
               (text == "type" && (kind(i + 1) != TokenKind::Name || is_keyword(word(i + 1))))) {
      at(span.begin) = '_';  // not the statements of these names
    }
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  BlankedText result_;
};

}  // namespace

BlankedText blank_unit(std::string_view source, const Unit& unit) { return Blanker(source, unit).take(); }

}  // namespace castlint
