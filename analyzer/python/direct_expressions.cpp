#include "analyzer/python/direct_parser.h"
#include "analyzer/python/literals.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

// Far below the depth that the lowering refuses, so that it alone decides on that.
constexpr int kMaxDepth = 200;

}  // namespace

bool DirectParser::starts_expression() const {
  const Word& next = here();
  if (next.kind == TokenKind::Name) return !next.text.is_keyword() || among(next.text, {"not", "lambda", "await"});
  return one_of(next.kind, {TokenKind::Number, TokenKind::String, TokenKind::FormatStart, TokenKind::Open}) ||
         among(next.text, {"-", "+", "~", "*", "..."});
}

void DirectParser::several(void (DirectParser::*item)()) {
  const Start from = start();
  (this->*item)();
  if (!sees(",")) return stack_.back().is(K::Starred) ? decline() : void();
  while (take(",") && starts_expression()) (this->*item)();
  finish(K::Tuple, from);
}

void DirectParser::value() {
  const Start from = start();
  if (!take("yield")) return several(&DirectParser::starred);
  const bool delegates = take("from");
  delegates ? expression() : starts_expression() ? several(&DirectParser::starred) : void(leaf(K::Absent));
  finish(K::Yield, from, delegates ? Op::From : Op::Plain);
}

void DirectParser::starred() {
  const Start from = start();
  if (!take("*")) return named();
  expression();
  finish(K::Starred, from);
}

void DirectParser::target() {
  const Start from = start();
  const bool star = take("*");
  primary();
  if (star) finish(K::Starred, from);
  check_target(stack_.back());
}

void DirectParser::named() {
  if (words_[at_ + 1].text != ":=") return expression();
  const Start from = start();
  name();
  advance();
  expression();
  finish(K::Walrus, from);
}

void DirectParser::expression() {
  const Start from = start();
  if (++depth_ > kMaxDepth) decline();
  if (take("lambda")) {
    leaf(K::Absent);
    leaf(K::Tuple);
    const Start listed{words_[at_ + (sees("*") && words_[at_ + 1].text != "," ? 1 : 0)].span.begin, stack_.size()};
    sees(":") ? void(leaf(K::Tuple)) : (parameters(":"), void(finish(K::Tuple, listed)));
    leaf(K::Absent);
    expect(":");
    expression();
    finish(K::Lambda, from);
  } else if (operation(Level::Or), take("if")) {
    operation(Level::Or);
    expect("else");
    expression();
    finish(K::Conditional, from);
  }
  --depth_;
}

void DirectParser::operation(Level lowest) {
  const auto level_here = [this] {
    // clang-format off
    switch (here().text.bits()) {
      case spelt("or"): return Level::Or;
      case spelt("and"): return Level::And;
      case spelt("=="): case spelt("!="): case spelt("<"): case spelt("<="): case spelt(">"): case spelt(">="):
      case spelt("in"): case spelt("is"): case spelt("not"): return Level::Compare;
      case spelt("|"): return Level::BitOr;
      case spelt("^"): return Level::BitXor;
      case spelt("&"): return Level::BitAnd;
      case spelt("<<"): case spelt(">>"): return Level::Shift;
      case spelt("+"): case spelt("-"): return Level::Sum;
      case spelt("*"): case spelt("/"): case spelt("//"): case spelt("%"): case spelt("@"): return Level::Product;
      case spelt("**"): return Level::Power;
      default: return Level::None;
    }
    // clang-format on
  };
  const Start from = start();
  const int outer_depth = depth_;
  if (++depth_ > kMaxDepth) decline();
  if (here().kind == TokenKind::Operator && among(here().text, {"-", "+", "~"})) {
    const Op op = sees("-") ? Op::Negate : sees("+") ? Op::Positive : Op::Invert;
    advance();
    operation(Level::Sign);
    finish(K::Unary, from, op);
  } else if (lowest <= Level::Not && take("not")) {
    operation(Level::Not);
    finish(K::Unary, from, Op::Not);
  } else {
    const bool awaited = take("await");
    primary();
    if (awaited) finish(K::Await, from);
  }
  for (Level level = level_here(); level != Level::None && level >= lowest; level = level_here()) {
    if (++depth_ > kMaxDepth) decline();
    if (level == Level::Compare) {
      comparisons(from);
      continue;
    }
    const Op op = binary_op(text_of(here().span));
    advance();
    operation(level == Level::Power ? Level::Sign : static_cast<Level>(static_cast<int>(level) + 1));
    finish(level <= Level::And ? K::Logical : K::Binary, from, op);
  }
  depth_ = outer_depth;
}

void DirectParser::comparisons(Start from) {
  while (among(here().text, {"==", "!=", "<", "<=", ">", ">=", "in", "is", "not"})) {
    const Start step = start();
    Op op = sees("not") ? Op::NotIn : binary_op(text_of(here().span));
    advance();
    if (op == Op::NotIn) expect("in");
    if (op == Op::Is && take("not")) op = Op::IsNot;
    operation(Level::BitOr);
    finish(K::Comparison, step, op);
  }
  finish(K::Compare, from);
}

void DirectParser::primary() {
  const Start from = start();
  const int outer_depth = depth_;
  for (atom(); ++depth_ <= kMaxDepth;) {
    if (take(".")) {
      const std::string_view member = word();
      finish(K::Attribute, from, Op::Plain, member);
    } else if (take("(")) {
      arguments();
      finish(K::Call, from);
    } else if (take("[")) {
      index();
      finish(K::Subscript, from);
    } else {
      depth_ = outer_depth;
      return;
    }
  }
  decline();
}

void DirectParser::atom() {
  const Word& next = here();
  const std::string_view text = text_of(next.span);
  if (next.kind == TokenKind::String || next.kind == TokenKind::FormatStart) return strings();
  if (next.kind == TokenKind::Open) return sees("{") ? braces() : sees("(") ? display(")") : display("]");
  if (next.kind == TokenKind::Number) {
    const bool prefixed = text.size() > 1 && text[0] == '0' && contains("xXoObB", text.substr(1, 1));
    const bool real = !prefixed && std::ranges::any_of(text, [](char c) { return c == '.' || (c | 0x20) == 'e'; });
    (text.back() | 0x20) == 'j' ? leaf(K::Opaque, next.span) : leaf(real ? K::Float : K::Integer, next.span, text);
  } else if (among(next.text, {"None", "True", "False", "..."})) {
    leaf(sees("None") ? K::None : sees("True") ? K::True : sees("False") ? K::False : K::Ellipsis, next.span, text);
  } else {
    return name();
  }
  advance();
}

void DirectParser::display(Spelling closer) {
  const Start from = start();
  const bool round = closer == ")";
  advance();
  if (!sees(closer)) round&& sees("yield") ? value() : starred();
  if (stack_.size() > from.height && among(here().text, {"for", "async"})) {
    comprehension();
    expect(closer);
    return void(finish(K::Comprehension, from, round ? Op::ToGenerator : Op::ToList));
  }
  if (round && stack_.size() > from.height && take(")")) {
    if (stack_.back().is(K::Starred)) decline();
    stack_.back().outer = {from.offset, last_end_};
    return;
  }
  while (take(",") && !sees(closer)) starred();
  expect(closer);
  finish(round ? K::Tuple : K::List, from);
}

void DirectParser::braces() {
  const Start from = start();
  advance();
  std::optional<bool> pairs;
  for (bool more = true; more && !sees("}"); more = take(",")) {
    const Start item = start();
    const bool spread = take("**");
    spread ? expression() : starred();
    const bool pair = !spread && !stack_.back().is(K::Starred) && take(":");
    if (pair) expression();
    if (pair || spread) finish(pair ? K::Pair : K::DoubleStarred, item);
    if (pairs && *pairs != (pair || spread)) decline();
    if (!pairs && !spread && among(here().text, {"for", "async"})) {
      comprehension();
      expect("}");
      return void(finish(K::Comprehension, from, pair ? Op::ToDict : Op::ToSet));
    }
    pairs = pair || spread;
  }
  expect("}");
  finish(pairs == false ? K::Set : K::Dict, from);
}

void DirectParser::comprehension() {
  for (Start from = start(); among(here().text, {"for", "async", "if"}); from = start()) {
    const bool loop = !take("if");
    if (loop) {
      take("async");
      expect("for");
      several(&DirectParser::target);
      expect("in");
    }
    operation(Level::Or);
    finish(loop ? K::ForClause : K::IfClause, from);
  }
}

void DirectParser::arguments() {
  const Start whole{last_end_ - 1, stack_.size()};
  for (bool more = true; more && !sees(")"); more = take(",")) {
    const Start from = start();
    if (words_[at_ + 1].text == "=") {
      const std::string_view keyword = word();
      advance();
      expression();
      finish(K::Keyword, from, Op::Plain, keyword);
    } else if (take("**")) {
      expression();
      finish(K::DoubleStarred, from);
    } else if (starred(), from.height == whole.height && among(here().text, {"for", "async"})) {
      // A lone generator shares the call's parentheses.
      comprehension();
      expect(")");
      return void(finish(K::Comprehension, whole, Op::ToGenerator));
    }
  }
  expect(")");
}

void DirectParser::index() {
  const Start from = start();
  slice();
  if (sees(",")) {
    while (take(",") && !sees("]")) slice();
    finish(K::Tuple, from);
  } else if (stack_.back().is(K::Starred)) {
    finish(K::Tuple, from);
  }
  expect("]");
}

void DirectParser::slice() {
  const Start from = start();
  const auto bound = [this] { among(here().text, {":", ",", "]"}) ? void(leaf(K::Absent)) : expression(); };
  sees(":") ? void(leaf(K::Absent)) : starred();
  if (!take(":")) return;
  bound();
  take(":") ? bound() : void(leaf(K::Absent));
  finish(K::Slice, from);
}

void DirectParser::string_piece(Span span, bool raw, bool format) {
  if (span.end <= span.begin) return;
  std::string_view content = text_of(span);
  if (contains(content, "\\") || (format && content.find_first_of("{}") != std::string_view::npos))
    content = strings_.emplace_front(string_value(content, raw, format));
  leaf(K::String, span, content);
}

void DirectParser::field() {
  const Start from = start();
  advance();
  if (sees("lambda")) decline();
  expression();
  const Op op = sees("=") ? Op::Echo : sees("}") ? Op::Plain : Op::Formatted;
  take("=");
  if (take("!")) word();
  if (take(":")) {
    if (source_[last_end_] == '=') decline();
    while (here().kind == TokenKind::FormatText || sees("{")) sees("{") ? field() : advance();
  }
  expect("}");
  finish(K::Field, from, op);
}

void DirectParser::strings() {
  const Start from = start();
  K kind = K::String;
  while (here().kind == TokenKind::String || here().kind == TokenKind::FormatStart) {
    const Span span = here().span;
    const std::string_view literal = text_of(span);
    const auto letters = static_cast<uint32_t>(literal.find(literal.back()));
    const auto has = [&](char letter) {
      return std::ranges::any_of(literal.substr(0, letters), [=](char c) { return (c | 0x20) == letter; });
    };
    if (has('t')) decline();
    kind = has('b') ? K::Bytes : has('f') ? K::FormatString : kind;
    advance();
    if (!has('f')) {
      const bool triple = literal.size() - letters >= 6 && literal[letters + 1] == literal.back() &&
                          literal[letters + 2] == literal.back();
      string_piece({span.begin + letters + (triple ? 3 : 1), span.end - (triple ? 3 : 1)}, has('r'), false);
      continue;
    }
    while (here().kind == TokenKind::FormatText || sees("{"))
      sees("{") ? field() : (string_piece(here().span, has('r'), true), advance());
    here().kind == TokenKind::FormatEnd ? advance() : decline();
  }
  if (kind == K::FormatString) return void(finish(kind, from));
  std::string_view whole = stack_.size() == from.height + 1 ? stack_.back().text() : "";
  if (stack_.size() > from.height + 1) {
    std::string& joined = strings_.emplace_front();
    for (size_t piece = from.height; piece < stack_.size(); ++piece) joined += stack_[piece].text();
    whole = joined;
  }
  stack_.resize(from.height);
  finish(kind, from, Op::Plain, whole);
}

}  // namespace castlint
