#pragma once

#include <optional>

#include "analyzer/python/lexer.h"
#include "analyzer/python/syntax.h"

namespace castlint {

// Reads everyday Python straight into the tree that tree-sitter and the lowering would give, many times faster.
// It judges nothing: what is rare or wrong it declines, and that goes to tree-sitter.
class DirectParser {
 public:
  std::optional<Tree> parse(std::string_view source, const Unit& unit);

 private:
  struct Word {
    TokenKind kind;
    bool starts_line;
    uint16_t indent;  // of the line that it starts
    Span span;
    Spelling text;
  };
  // Where a node began: in the text, and on the stack of finished nodes that will be its children.
  struct Start {
    uint32_t offset;
    size_t height;
  };
  enum class Level : uint8_t { Or, And, Not, Compare, BitOr, BitXor, BitAnd, Shift, Sum, Product, Sign, Power, None };

  // direct_parser.cpp
  bool tokenise(const Unit& unit);
  const Word& here() const { return words_[at_]; }
  bool sees(Spelling text) const { return here().text == text; }
  bool take(Spelling text) { return sees(text) && (advance(), true); }
  void expect(Spelling text) { take(text) ? void() : decline(); }
  void advance();
  // From then on every token is the end, so that all loops stop.
  void decline();
  Start start() const { return {here().span.begin, stack_.size()}; }
  Node& leaf(NodeKind kind, Span span = {}, std::string_view text = {});
  // Makes a node of all that was finished since `from`.
  Node& finish(NodeKind kind, Start from, Op op = Op::Plain, std::string_view text = {});
  std::string_view text_of(Span span) const { return source_.substr(span.begin, span.size()); }
  std::string_view word();
  void name();
  void check_target(const Node& target);

  // direct_statements.cpp
  void statement();
  void simple_statements();
  void simple_statement();
  void assignment();
  void import();
  void alias(bool dotted);
  std::string_view dotted_name();
  void block(uint16_t indent);
  bool clause(Spelling keyword, uint16_t indent);
  void otherwise(uint16_t indent);
  void attempt(Start from, uint16_t indent);
  void with(Start from, uint16_t indent);
  void definition(uint16_t indent);
  void parameters(Spelling closer);

  // direct_expressions.cpp
  bool starts_expression() const;
  // One of what `item` reads, or a tuple of them without parentheses.
  void several(void (DirectParser::*item)());
  void value();
  void starred();
  void target();
  void named();
  void expression();
  void operation(Level lowest);
  void comparisons(Start from);
  void primary();
  void atom();
  void display(Spelling closer);
  void braces();
  void comprehension();
  void arguments();
  void index();
  void slice();
  void strings();
  void string_piece(Span span, bool raw, bool format);
  void field();

  std::string_view source_;
  std::vector<Word> words_;
  size_t at_ = 0;
  uint32_t last_end_ = 0;
  int depth_ = 0;
  bool header_only_ = false;
  bool declined_ = false;
  std::vector<Node> stack_;
  std::vector<Node> nodes_;  // their `first_child` counts from the start until the end
  std::forward_list<std::string> strings_;
};

}  // namespace castlint
