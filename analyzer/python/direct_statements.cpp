#include <utility>

#include "analyzer/python/direct_parser.h"
#include "analyzer/python/literals.h"
#include "base/text.h"

namespace castlint {

using K = NodeKind;

void DirectParser::statement() {
  const Start from = start();
  const uint16_t indent = here().indent;
  if (among(here().text, {"@", "def", "class"}) || (sees("async") && words_[at_ + 1].text == "def"))
    return definition(indent);
  const bool async = take("async");
  if (take("for")) {
    several(&DirectParser::target);
    expect("in");
    several(&DirectParser::starred);
    block(indent);
    otherwise(indent);
    finish(K::For, from);
  } else if (take("with")) {
    with(from, indent);
  } else if (async) {
    decline();
  } else if (among(here().text, {"if", "while"})) {
    const K kind = sees("if") ? K::If : K::While;
    advance();
    do {
      named();
      block(indent);
    } while (kind == K::If && clause("elif", indent));
    otherwise(indent);
    finish(kind, from);
  } else if (take("try")) {
    attempt(from, indent);
  } else {
    simple_statements();
  }
}

void DirectParser::simple_statements() {
  do simple_statement();
  while (take(";") && here().kind != TokenKind::Newline);
  here().kind == TokenKind::Newline ? advance() : decline();
}

void DirectParser::simple_statement() {
  const Start from = start();
  const Spelling keyword = here().text;
  if (among(keyword, {"import", "from"})) return import();
  if (!among(keyword, {"pass", "break", "continue", "return", "raise", "assert", "del", "global", "nonlocal"}))
    return assignment();
  advance();
  K kind = keyword == "pass" ? K::Pass : keyword == "break" ? K::Break : K::Continue;
  if (keyword == "return") {
    kind = K::Return;
    starts_expression() ? several(&DirectParser::starred) : void(leaf(K::Absent));
  } else if (keyword == "raise") {
    kind = K::Raise;
    if (starts_expression()) expression();
    if (take("from")) expression();
  } else if (keyword == "assert") {
    kind = K::Assert;
    do expression();
    while (take(","));
  } else if (keyword == "del") {
    kind = K::Delete;
    do target();
    while (take(",") && starts_expression());
  } else if (among(keyword, {"global", "nonlocal"})) {
    kind = keyword == "global" ? K::Global : K::Nonlocal;
    do name();
    while (take(","));
  }
  finish(kind, from);
}

void DirectParser::assignment() {
  const Start from = start();
  value();
  if (!sees("=") && !sees(":") && (here().kind != TokenKind::Operator || sees(";")))
    return void(finish(K::Expression, from));
  check_target(stack_.back());
  if (take(":")) {
    expression();
    take("=") ? value() : void(leaf(K::Absent));
    return void(finish(K::Annotated, from));
  }
  if (!sees("=")) {
    const std::string_view symbol = text_of(here().span);
    const Op op = symbol.ends_with('=') ? binary_op(symbol.substr(0, symbol.size() - 1)) : Op::Plain;
    op >= Op::Add&& op <= Op::ShiftRight ? advance() : decline();
    value();
    return void(finish(K::Augmented, from, op));
  }
  while (sees("=")) {
    check_target(stack_.back());
    advance();
    value();
  }
  finish(K::Assign, from);
}

std::string_view DirectParser::dotted_name() {
  const uint32_t begin = here().span.begin;
  bool relative = false;
  while (take(".") || take("...")) relative = true;
  if (!relative || !sees("import")) {
    do word();
    while (take("."));
  }
  const std::string_view text = declined_ ? "" : text_of({begin, last_end_});
  if (std::ranges::any_of(text, [](char c) { return c != '.' && !is_name_char(c); })) decline();
  return text;
}

void DirectParser::alias(bool dotted) {
  const Start from = start();
  const Span first = here().span;
  if (here().kind != TokenKind::Name) decline();
  const std::string_view imported = dotted ? dotted_name() : word();
  const bool renamed = take("as");
  renamed ? name() : void(leaf(K::Name, first, text_of(first)));
  finish(K::Alias, from, renamed ? Op::As : Op::Plain, imported);
}

void DirectParser::import() {
  const Start from = start();
  if (take("import")) {
    do alias(true);
    while (take(","));
    return void(finish(K::Import, from));
  }
  advance();
  const std::string_view module = dotted_name();
  expect("import");
  if (const Start star = start(); take("*")) {
    leaf(K::Absent);
    finish(K::Alias, star, Op::Plain, "*");
  } else {
    const bool enclosed = take("(");
    do alias(false);
    while (take(",") && !sees(")"));
    if (enclosed) expect(")");
  }
  finish(K::ImportFrom, from, Op::Plain, module);
}

void DirectParser::block(uint16_t indent) {
  expect(":");
  const bool own_lines = here().kind == TokenKind::Newline;
  if (own_lines) advance();
  const Start from = start();
  const uint16_t own = here().indent;
  if (!own_lines) {
    simple_statements();
  } else if (own <= indent) {
    decline();
  }
  while (own_lines && here().kind != TokenKind::End && here().indent == own) statement();
  if (here().indent > indent) decline();
  finish(K::Block, from);
}

bool DirectParser::clause(Spelling keyword, uint16_t indent) { return here().indent == indent && take(keyword); }

void DirectParser::otherwise(uint16_t indent) { clause("else", indent) ? block(indent) : void(leaf(K::Absent)); }

void DirectParser::attempt(Start from, uint16_t indent) {
  block(indent);
  if (here().indent != indent || !among(here().text, {"except", "finally"})) decline();
  for (Start handler = start(); clause("except", indent); handler = start()) {
    sees(":") ? void(leaf(K::Absent)) : expression();
    take("as") ? name() : void(leaf(K::Absent));
    block(indent);
    finish(K::Handler, handler);
  }
  otherwise(indent);
  clause("finally", indent) ? block(indent) : void(leaf(K::Absent));
  finish(K::Try, from);
}

void DirectParser::with(Start from, uint16_t indent) {
  do {
    const Start item = start();
    expression();
    if (stack_.back().is(K::Tuple) || stack_.back().parenthesised()) decline();  // it may be a list of items
    take("as") ? target() : void(leaf(K::Absent));
    finish(K::WithItem, item);
  } while (take(","));
  block(indent);
  finish(K::With, from);
}

void DirectParser::definition(uint16_t indent) {
  const size_t height = stack_.size();
  leaf(K::Absent);  // the place of its name
  const Start decorators = start();
  while (take("@")) {
    expression();
    here().kind == TokenKind::Newline&& words_[at_ + 1].indent == indent ? advance() : decline();
  }
  Node& list = finish(K::Tuple, decorators);
  list.outer = list.span = {};
  const Start from{here().span.begin, height};
  const bool async = take("async");
  const bool function = take("def");
  if (!function) async ? decline() : expect("class");
  name();
  const Node own_name = stack_[height] = stack_.back();
  stack_.pop_back();
  const Start enclosed = start();
  if (function) {
    expect("(");
    parameters(")");
    expect(")");
    finish(K::Tuple, enclosed);
    take("->") ? expression() : void(leaf(K::Absent));
  } else if (take("(")) {
    arguments();
    finish(K::Tuple, enclosed);
  } else {
    leaf(K::Tuple);
  }
  if (std::exchange(header_only_, false)) {
    expect(":");
    advance();
    const Start body{last_end_, stack_.size()};
    leaf(K::Pass, {last_end_, last_end_});
    finish(K::Block, body);
  } else {
    block(indent);
  }
  finish(function ? K::Function : K::Class, from, async ? Op::ToGenerator : Op::Plain, own_name.text());
}

void DirectParser::parameters(Spelling closer) {
  Op position = Op::Plain;
  for (bool more = true; more && !sees(closer); more = take(",")) {
    if (take("/")) continue;
    const bool variadic = take("*");
    if (variadic) position = Op::KeywordOnly;
    if (variadic && sees(",")) continue;
    const Start from = start();
    const Op op = variadic ? Op::Variadic : take("**") ? Op::VariadicKeywords : position;
    name();
    const std::string_view text = stack_.back().text();
    closer == ")" && take(":") ? expression() : void(leaf(K::Absent));
    op == position&& take("=") ? expression() : void(leaf(K::Absent));
    finish(K::Parameter, from, op, text);
  }
}

}  // namespace castlint
