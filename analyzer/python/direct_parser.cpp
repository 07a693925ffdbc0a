#include "analyzer/python/direct_parser.h"

#include "base/text.h"

namespace castlint {

std::optional<Tree> DirectParser::parse(std::string_view source, const Unit& unit) {
  source_ = source;
  at_ = 0;
  depth_ = 0;
  header_only_ = unit.has_members;
  declined_ = false;
  stack_.clear();
  nodes_.assign(1, {});
  strings_.clear();
  if (!tokenise(unit)) return std::nullopt;
  const Start from = start();
  statement();
  if (declined_ || here().kind != TokenKind::End) return std::nullopt;
  const Node root = finish(NodeKind::Block, from);
  nodes_[0] = root;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    Node& node = nodes_[index];
    if (node.size == 0) continue;
    node.first_child -= static_cast<int32_t>(index);
    for (int32_t child = node.first_child; child < node.first_child + static_cast<int32_t>(node.size); ++child)
      (&node)[child].to_parent = -child;
  }
  return Tree{.nodes = nodes_, .strings = std::move(strings_)};
}

bool DirectParser::tokenise(const Unit& unit) {
  words_.clear();
  Lexer lexer(source_, unit.span);
  bool starts_line = true;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (token.kind == TokenKind::Invalid) return false;
    if (token.kind == TokenKind::Comment || token.kind == TokenKind::Continuation) continue;
    if (token.kind == TokenKind::Newline && (starts_line || lexer.depth() > 0)) continue;
    uint32_t line = token.span.begin;
    while (starts_line && line > 0 && source_[line - 1] == ' ') --line;
    if (starts_line && line > 0 && !is_line_break(source_[line - 1])) {
      // Tabs are left to tree-sitter when they are mixed with spaces.
      if (line != token.span.begin) return false;
      while (line > 0 && source_[line - 1] == '\t') --line;
      if (line > 0 && !is_line_break(source_[line - 1])) return false;
    }
    const uint32_t indent = (token.span.begin - line) * (source_[line] == '\t' ? 8 : 1);
    words_.push_back({token.kind, starts_line, static_cast<uint16_t>(indent), token.span, lexer.spelling(token)});
    starts_line = token.kind == TokenKind::Newline;
  }
  const Span end{unit.span.end, unit.span.end};
  if (!starts_line) words_.push_back({TokenKind::Newline, false, 0, end, {}});
  words_.insert(words_.end(), 2, {TokenKind::End, true, 0, end, {}});  // one more, for a look ahead
  return true;
}

void DirectParser::advance() {
  if (here().kind == TokenKind::End) return;
  if (here().kind != TokenKind::Newline) last_end_ = here().span.end;
  ++at_;
}

void DirectParser::decline() {
  declined_ = true;
  at_ = words_.size() - 2;
}

Node& DirectParser::leaf(NodeKind kind, Span span, std::string_view text) {
  return stack_.emplace_back(Node{.kind = kind,
                                  .span = span,
                                  .outer = span,
                                  .text_size = static_cast<uint32_t>(text.size()),
                                  .text_data = text.data()});
}

Node& DirectParser::finish(NodeKind kind, Start from, Op op, std::string_view text) {
  const size_t first = nodes_.size();
  for (size_t index = from.height; index < stack_.size(); ++index) nodes_.push_back(stack_[index]);
  stack_.resize(from.height);
  Node& node = leaf(kind, {from.offset, last_end_}, text);
  node.op = op;
  node.size = static_cast<uint32_t>(nodes_.size() - first);
  node.first_child = node.size > 0 ? static_cast<int32_t>(first) : 0;
  return node;
}

std::string_view DirectParser::word() {
  if (here().kind != TokenKind::Name || here().text.is_keyword() || among(here().text, {"None", "True", "False"}))
    decline();
  const std::string_view text = text_of(here().span);
  advance();
  return text;
}

void DirectParser::name() {
  const Span span = here().span;
  leaf(NodeKind::Name, span, word());
}

void DirectParser::check_target(const Node& target) {
  using K = NodeKind;
  if (!one_of(target.kind, {K::Tuple, K::List, K::Starred})) {
    if (!one_of(target.kind, {K::Name, K::Attribute, K::Subscript})) decline();
    return;
  }
  for (uint32_t child = 0; child < target.size; ++child) check_target(nodes_[target.first_child + child]);
}

}  // namespace castlint
