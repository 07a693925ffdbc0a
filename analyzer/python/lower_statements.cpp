#include <utility>

#include "analyzer/python/literals.h"
#include "analyzer/python/lowering.h"
#include "base/text.h"

namespace castlint {

using K = NodeKind;

Lowering::Draft Lowering::block(const Part& part) {
  Draft draft{K::Block, part.span};
  for (const Part& piece : named(part)) draft.children.push_back(statement(piece));
  return draft;
}

Lowering::Draft Lowering::statement(const Part& part) {
  const std::string_view type = part.type;
  const Span span = part.span;
  if (type == "expression_statement") return expression_statement(part);
  if (type == "if_statement") return branches(part);
  if (type == "for_statement" || type == "while_statement") return loop(part);
  if (type == "try_statement") return attempt(part);
  if (type == "with_statement") return with(part);
  if (type == "match_statement") return match(part);
  if (type == "function_definition" || type == "class_definition") return definition(part, {K::Tuple});
  if (one_of(type, {"import_statement", "import_from_statement", "future_import_statement"})) return import(part);
  if (type == "break_statement") return {K::Break, span};
  if (type == "continue_statement") return {K::Continue, span};

  const Parts inner = named(part);
  if (type == "return_statement") return make(K::Return, span, inner.empty() ? Draft() : item(inner[0]));
  if (type == "raise_statement") return sequence(K::Raise, span, inner);
  if (type == "assert_statement") return sequence(K::Assert, span, inner);
  if (type == "global_statement") return sequence(K::Global, span, inner);
  if (type == "nonlocal_statement") return sequence(K::Nonlocal, span, inner);
  if (type == "delete_statement")
    return sequence(K::Delete, span, inner[0].type == "expression_list" ? named(inner[0]) : inner);
  if (type == "type_alias_statement")
    return make(K::Assign, span, expression(inner[0]), Draft{K::Opaque, inner[1].span});
  if (type == "decorated_definition") {
    Draft decorators{K::Tuple};
    for (size_t i = 0; i + 1 < inner.size(); ++i) decorators.children.push_back(expression(named(inner[i])[0]));
    return definition(inner.back(), std::move(decorators));
  }
  return {K::Pass, span};
}

Lowering::Draft Lowering::expression_statement(const Part& part) {
  const Parts inner = parts(part);
  if (inner.size() > 1) return make(K::Expression, part.span, sequence(K::Tuple, part.span, named(part)));
  if (inner[0].type == "assignment" || inner[0].type == "augmented_assignment") return assignment(inner[0]);
  return make(K::Expression, part.span, expression(inner[0]));
}

Lowering::Draft Lowering::assignment(const Part& part) {
  Parts inner = parts(part);
  Draft draft = make(K::Assign, part.span, item(inner[0]));
  if (inner[1].type == ":") {
    draft.kind = K::Annotated;
    draft.children.push_back(expression(inner[2]));
    draft.children.push_back(inner.size() > 3 ? item(inner[4]) : Draft());
    return draft;
  }
  if (inner[1].type != "=") {
    draft.kind = K::Augmented;
    draft.op = binary_op(inner[1].type.substr(0, inner[1].type.size() - 1));
  }
  while (inner.back().type == "assignment") {
    inner = parts(inner.back());
    if (draft.kind != K::Assign || inner[1].type != "=") return refuse(part.span, "invalid syntax");
    draft.children.push_back(item(inner[0]));
  }
  draft.children.push_back(item(inner.back()));
  return draft;
}

Lowering::Draft Lowering::import(const Part& part) {
  const auto dotted = [this](Span span) {
    const std::string_view written = text(span);
    if (written.find_first_of(" \t\\") == std::string_view::npos) return written;
    std::string name;
    for (const char c : written) name += is_name_char(c) || c == '.' ? std::string(1, c) : "";
    return keep(std::move(name));
  };
  const Parts inner = named(part);
  const bool has_module = part.type == "import_from_statement";
  Draft draft{part.type == "import_statement" ? K::Import : K::ImportFrom, part.span};
  if (draft.kind == K::ImportFrom) draft.text = has_module ? dotted(inner[0].span) : "__future__";
  for (size_t i = has_module ? 1 : 0; i < inner.size(); ++i) {
    const Parts names = named(inner[i]);
    if (inner[i].type == "wildcard_import") {
      draft.children.push_back(tagged(make(K::Alias, inner[i].span, Draft()), Op::Plain, "*"));
      continue;
    }
    const bool renamed = inner[i].type == "aliased_import";
    Draft alias = make(K::Alias, inner[i].span, leaf(K::Name, names[renamed ? 1 : 0].span));
    draft.children.push_back(
        tagged(std::move(alias), renamed ? Op::As : Op::Plain, dotted(renamed ? names[0].span : inner[i].span)));
  }
  return draft;
}

Lowering::Draft Lowering::branches(const Part& part) {
  const Parts inner = named(part);
  Draft draft = make(K::If, part.span, expression(inner[0]));
  draft.children.push_back(block(inner[1]));
  for (size_t i = 2; i < inner.size(); ++i) {
    const Parts clause = named(inner[i]);
    if (clause.size() == 2) draft.children.push_back(expression(clause[0]));
    draft.children.push_back(block(clause.back()));
  }
  if (draft.children.size() % 2 == 0) draft.children.emplace_back();
  return draft;
}

Lowering::Draft Lowering::loop(const Part& part) {
  Draft draft{part.type == "for_statement" ? K::For : K::While, part.span};
  const Parts inner = named(part);
  for (const Part& piece : inner) {
    draft.children.push_back(piece.type == "block"         ? block(piece)
                             : piece.type == "else_clause" ? block(named(piece)[0])
                                                           : item(piece));
  }
  if (inner.back().type != "else_clause") draft.children.emplace_back();
  return draft;
}

// Takes `as name` off the end of an expression: the grammar attaches it to the last operand of a conditional.
Lowering::Draft Lowering::lift_alias(Draft& value) {
  if (value.kind == K::WithItem) {
    Draft target = std::move(value.children[1]);
    Draft context = std::move(value.children[0]);
    value = std::move(context);
    return target;
  }
  const bool open_ended =
      value.bare(K::Conditional) || value.bare(K::Logical) || value.bare(K::Unary) || value.bare(K::Lambda);
  if (!open_ended) return {};
  Draft target = lift_alias(value.children.back());
  value.outer.end = value.span.end = value.children.back().outer.end;
  return target;
}

Lowering::Draft Lowering::attempt(const Part& part) {
  Draft draft{K::Try, part.span};
  Draft otherwise;
  Draft finally;
  for (const Part& clause : named(part)) {
    if (clause.type == "block") {
      draft.children.push_back(block(clause));
      continue;
    }
    const Parts inner = named(clause);
    if (clause.type == "except_clause") {
      Draft caught = inner.size() > 1 ? expression(inner[0]) : Draft();
      Draft name = lift_alias(caught);
      if (inner.size() > 2 && parts(clause)[2].type == "as") name = expression(inner[1]);
      draft.children.push_back(make(K::Handler, clause.span, std::move(caught), std::move(name), block(inner.back())));
    } else {
      (clause.type == "else_clause" ? otherwise : finally) = block(inner.back());
    }
  }
  draft.children.push_back(std::move(otherwise));
  draft.children.push_back(std::move(finally));
  return draft;
}

Lowering::Draft Lowering::with(const Part& part) {
  const Parts inner = named(part);
  Draft draft{K::With, part.span};
  const auto add = [&draft](Draft context) {
    const Span span = context.span;
    Draft target = lift_alias(context);
    draft.children.push_back(make(K::WithItem, span, std::move(context), std::move(target)));
  };
  const Parts items = named(inner[0]);
  for (const Part& piece : items) {
    Draft context = expression(named(piece)[0]);
    if (context.kind == K::Tuple && items.size() == 1) {
      for (Draft& member : context.children) add(std::move(member));
    } else {
      add(std::move(context));
    }
  }
  draft.children.push_back(block(inner[1]));
  return draft;
}

Lowering::Draft Lowering::match(const Part& part) {
  Parts subjects = named(part);
  const Part body = subjects.back();
  subjects.pop_back();
  const Span span{subjects[0].span.begin, subjects.back().span.end};
  Draft draft =
      make(K::Match, part.span, subjects.size() == 1 ? expression(subjects[0]) : sequence(K::Tuple, span, subjects));
  for (const Part& clause : named(body)) {
    Draft arm = make(K::Case, clause.span, Draft{K::Tuple}, Draft(), Draft());
    for (const Part& piece : named(clause)) {
      if (piece.type == "if_clause") arm.children[1] = expression(named(piece)[0]);
      if (piece.type == "block") arm.children[2] = block(piece);
      if (piece.type == "case_pattern") captures(piece, arm.children[0]);
    }
    draft.children.push_back(std::move(arm));
  }
  return draft;
}

void Lowering::captures(const Part& pattern, Draft& names) {
  const Parts inner = named(pattern);
  if (pattern.type == "identifier") names.children.push_back(leaf(K::Name, pattern.span));
  if (pattern.type == "dotted_name" && inner.size() > 1) return;
  const size_t first = pattern.type == "class_pattern" || pattern.type == "keyword_pattern" ? 1 : 0;
  for (size_t i = first; i < inner.size(); ++i) captures(inner[i], names);
}

Lowering::Draft Lowering::definition(const Part& part, Draft decorators) {
  const Parts inner = named(part);
  const bool function = part.type == "function_definition";
  Draft draft = make(function ? K::Function : K::Class, part.span, leaf(K::Name, inner[0].span), std::move(decorators),
                     Draft{K::Tuple});
  draft.text = draft.children[0].text;
  if (function) draft.children.emplace_back();
  for (const Part& piece : inner) {
    if (piece.type == "parameters") draft.children[2] = parameters(piece);
    if (piece.type == "argument_list") draft.children[2] = sequence(K::Tuple, piece.span, named(piece));
    if (piece.type == "type") draft.children[3] = expression(piece);
  }
  draft.children.push_back(block(inner.back()));
  // `async` is kept only so that a call is not taken for its result.
  if (source_.substr(part.span.begin).starts_with("async")) draft.op = Op::ToGenerator;
  return draft;
}

Lowering::Draft Lowering::parameters(const Part& part) {
  Draft list{K::Tuple, part.span};
  Op position = Op::Plain;
  for (const Part& piece : named(part)) {
    if (piece.type == "keyword_separator") position = Op::KeywordOnly;
    if (piece.type.ends_with("_separator")) continue;
    const Parts inner = piece.type.ends_with("parameter") ? named(piece) : Parts{piece};
    Part name = inner[0];
    Op op = star_before(piece.span) != nullptr ? Op::Variadic : position;
    if (name.type.ends_with("_splat_pattern")) {
      op = name.type == "list_splat_pattern" ? Op::Variadic : Op::VariadicKeywords;
      name = named(name)[0];
    }
    if (name.type != "identifier") refuse(piece.span, "invalid syntax");
    if (op == Op::Variadic) position = Op::KeywordOnly;
    Draft parameter = make(K::Parameter, piece.span, leaf(K::Name, name.span), Draft(), Draft());
    for (size_t i = 1; i < inner.size(); ++i)
      parameter.children[inner[i].type == "type" ? 1 : 2] = expression(inner[i]);
    list.children.push_back(tagged(std::move(parameter), op, text(name.span)));
  }
  return list;
}

}  // namespace castlint
