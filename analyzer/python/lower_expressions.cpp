#include <algorithm>
#include <utility>

#include "analyzer/python/literals.h"
#include "analyzer/python/lowering.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

}  // namespace

Lowering::Draft Lowering::expression(const Part& part) {
  if (depth_ >= kMaxDepth) return refuse(part.span, "an expression is nested more than 500 deep");
  const Nesting nesting(depth_);
  return dispatch(part);
}

Lowering::Draft Lowering::dispatch(const Part& part) {
  const std::string_view type = part.type;
  const Span span = part.span;
  if (type == "identifier") return leaf(K::Name, span);
  if (type == "call") return call(part);
  if (type == "string" || type == "concatenated_string") return string(part);
  if (type == "integer" || type == "float") return number(part);
  if (type == "none") return leaf(K::None, span);
  if (type == "true") return leaf(K::True, span);
  if (type == "false") return leaf(K::False, span);
  if (type == "ellipsis") return leaf(K::Ellipsis, span);
  if (type == "subscript") return subscript(part);
  if (type == "slice") return slice(part);
  if (type == "binary_operator" || type == "boolean_operator" || type == "union_type") return binary(part);
  if (type == "comparison_operator") return compare(part);
  if (type == "conditional_expression") return conditional(part);
  if (type == "parenthesized_expression" || type == "tuple_pattern") return group(part);
  if (type == "list_comprehension") return comprehension(part, Op::ToList);
  if (type == "set_comprehension") return comprehension(part, Op::ToSet);
  if (type == "dictionary_comprehension") return comprehension(part, Op::ToDict);
  if (type == "generator_expression") return comprehension(part, Op::ToGenerator);

  const Parts inner = named(part);
  if (type == "attribute" || type == "member_type") {
    return tagged(make(K::Attribute, span, expression(inner[0])), Op::Plain, text(inner[1].span));
  }
  if (type == "keyword_argument")
    return tagged(make(K::Keyword, span, expression(inner[1])), Op::Plain, text(inner[0].span));
  if (one_of(type, {"tuple", "expression_list", "pattern_list"})) return sequence(K::Tuple, span, inner);
  if (type == "list" || type == "list_pattern") return sequence(K::List, span, inner);
  if (type == "set") return sequence(K::Set, span, inner);
  if (type == "dictionary") return sequence(K::Dict, span, inner);
  if (type == "pair") return sequence(K::Pair, span, inner);
  if (type == "named_expression") return sequence(K::Walrus, span, inner);
  if (type == "list_splat" || type == "list_splat_pattern") return sequence(K::Starred, span, inner);
  if (type == "dictionary_splat") return sequence(K::DoubleStarred, span, inner);
  if (type == "as_pattern") return sequence(K::WithItem, span, inner);
  if (type == "type" || type == "as_pattern_target") return inner.empty() ? leaf(K::Name, span) : expression(inner[0]);
  if (type == "not_operator") return tagged(make(K::Unary, span, expression(inner[0])), Op::Not);
  if (type == "unary_operator") {
    const char sign = source_[span.begin];
    return tagged(make(K::Unary, span, expression(inner[0])), sign == '-'   ? Op::Negate
                                                              : sign == '+' ? Op::Positive
                                                                            : Op::Invert);
  }
  if (type == "await") {
    Draft value = expression(inner[0]);
    if (!value.bare(K::Binary)) return make(K::Await, span, std::move(value));
    // `await a ** b` awaits only `a`.
    Draft base = std::move(value.children[0]);
    const Span awaited{span.begin, base.outer.end};
    return combine(value.op, make(K::Await, awaited, std::move(base)), std::move(value.children[1]));
  }
  if (type == "yield") {
    const bool from = parts(part).size() == 3;
    return tagged(make(K::Yield, span, inner.empty() ? Draft() : item(inner[0])), from ? Op::From : Op::Plain);
  }
  if (type == "lambda") {
    return make(K::Lambda, span, Draft(), Draft{K::Tuple}, inner.size() > 1 ? parameters(inner[0]) : Draft{K::Tuple},
                Draft(), expression(inner.back()));
  }
  return {K::Opaque, span};
}

const BlankedText::Star* Lowering::star_before(Span span) const {
  const auto found = std::lower_bound(blanked_.stars.begin(), blanked_.stars.end(), span.begin,
                                      [](const BlankedText::Star& star, uint32_t at) { return star.operand < at; });
  return found != blanked_.stars.end() && found->operand == span.begin ? &*found : nullptr;
}

// An expression in a place where a star may stand before it.
Lowering::Draft Lowering::item(const Part& part) {
  Draft draft = expression(part);
  const BlankedText::Star* star = star_before(part.span);
  if (star == nullptr || part.type == "expression_list" || part.type == "pattern_list") return draft;
  return make(K::Starred, {star->star, part.span.end}, std::move(draft));
}

Lowering::Draft Lowering::sequence(NodeKind kind, Span span, const Parts& items, size_t first) {
  Draft draft{kind, span};
  draft.children.reserve(items.size() - first);
  for (size_t i = first; i < items.size(); ++i) draft.children.push_back(item(items[i]));
  if (!draft.children.empty())
    draft.outer.begin = draft.span.begin = std::min(span.begin, draft.children[0].outer.begin);
  return draft;
}

Lowering::Draft Lowering::number(const Part& part) {
  const std::string_view literal = text(part.span);
  if (!is_digit(literal[0]) && literal[0] != '.') return leaf(K::Name, part.span);  // respelt by the blanking
  if ((literal.back() | 0x20) == 'j') return {K::Opaque, part.span};
  return leaf(part.type == "integer" ? K::Integer : K::Float, part.span);
}

Lowering::Draft Lowering::string(const Part& part) {
  Draft whole{K::String, part.span};
  if (part.type == "string") {
    string_pieces(part, whole);
  } else {
    for (const Part& piece : named(part)) string_pieces(piece, whole);
  }
  if (whole.kind == K::FormatString) return whole;
  if (whole.children.size() == 1) {
    whole.text = whole.children[0].text;
  } else {
    std::string value;
    for (const Draft& piece : whole.children) value += piece.text;
    whole.text = keep(std::move(value));
  }
  whole.children.clear();
  return whole;
}

void Lowering::string_pieces(const Part& part, Draft& whole) {
  const std::string_view literal = text(part.span);
  const size_t letters = literal.find(literal.back());
  const std::string prefix = lowercase(literal.substr(0, letters));
  const bool format = contains(prefix, "f") || contains(prefix, "t");
  const bool triple = literal.size() - letters >= 6 && literal.substr(letters, 3) == std::string(3, literal.back());
  const uint32_t quotes = triple ? 3 : 1;
  if (format) whole.kind = K::FormatString;
  if (contains(prefix, "b")) whole.kind = K::Bytes;
  if (contains(prefix, "t"))
    whole.children.push_back(tagged(make(K::Field, part.span, Draft{K::Opaque}), Op::Formatted));

  uint32_t at = part.span.begin + static_cast<uint32_t>(letters) + quotes;
  const auto literal_until = [&](uint32_t end) {
    if (end <= at) return;
    std::string_view content = text({at, end});
    if (content.find_first_of(format ? "\\{}" : "\\") != std::string_view::npos) {
      content = keep(string_value(content, contains(prefix, "r"), format));
    }
    whole.children.push_back(tagged({K::String, {at, end}}, Op::Plain, content));
  };
  for (const Part& piece : format ? named(part) : Parts()) {
    if (piece.type != "interpolation") continue;
    literal_until(piece.span.begin);
    whole.children.push_back(field(piece));
    at = piece.span.end;
  }
  literal_until(part.span.end - quotes);
}

Lowering::Draft Lowering::field(const Part& part) {
  const Parts inner = parts(part);
  const Op op = inner[2].type == "=" ? Op::Echo : inner.size() > 3 ? Op::Formatted : Op::Plain;
  Draft draft = tagged(make(K::Field, part.span, item(inner[1])), op);
  for (const Part& piece : inner) {
    if (piece.type != "format_specifier") continue;
    for (const Part& nested : named(piece)) draft.children.push_back(field(nested));
  }
  return draft;
}

Lowering::Draft Lowering::call(const Part& part) {
  const Parts inner = named(part);
  Draft draft = make(K::Call, part.span, expression(inner[0]));
  if (inner[1].type != "argument_list") {
    // A lone generator shares the call's parentheses.
    draft.children.push_back(expression(inner[1]));
    return draft;
  }
  for (const Part& argument : named(inner[1])) draft.children.push_back(item(argument));
  return draft;
}

Lowering::Draft Lowering::subscript(const Part& part) {
  const Parts inner = named(part);
  if (text(inner[0].span) == "*") {  // respelt by the blanking
    return make(K::Starred, part.span, sequence(K::Tuple, {part.span.begin + 1, part.span.end}, inner, 1));
  }
  const Parts all = parts(part);
  const Part& last = all[all.size() - 2];
  const bool single = inner.size() == 2 && last.type != "," && star_before(inner[1].span) == nullptr;
  Draft value = expression(inner[0]);
  return make(K::Subscript, part.span, std::move(value),
              single ? expression(inner[1]) : sequence(K::Tuple, {inner[1].span.begin, last.span.end}, inner, 1));
}

Lowering::Draft Lowering::slice(const Part& part) {
  Draft draft = make(K::Slice, part.span, Draft(), Draft(), Draft());
  size_t position = 0;
  for (const Part& piece : parts(part)) {
    if (piece.named) {
      draft.children[position] = expression(piece);
    } else {
      ++position;
    }
  }
  return draft;
}

Lowering::Draft Lowering::binary(const Part& part) {
  const Parts inner = parts(part);
  Draft left = expression(inner[0]);
  return combine(binary_op(inner[1].type), std::move(left), expression(inner[2]));
}

// The grammar binds `^` tighter than `&`, and groups `|` to the right in annotations; both are turned back here.
Lowering::Draft Lowering::combine(Op op, Draft left, Draft right) {
  if (op == Op::BitAnd && left.bare(K::Binary) && left.op == Op::BitXor) {
    return combine(Op::BitXor, std::move(left.children[0]), combine(op, std::move(left.children[1]), std::move(right)));
  }
  const bool looser =
      (op == Op::BitAnd && right.op == Op::BitXor) || (right.op == op && one_of(op, {Op::BitOr, Op::BitXor}));
  if (right.bare(K::Binary) && looser) {
    return combine(right.op, combine(op, std::move(left), std::move(right.children[0])), std::move(right.children[1]));
  }
  const Span span{left.outer.begin, right.outer.end};
  return tagged(make(op == Op::And || op == Op::Or ? K::Logical : K::Binary, span, std::move(left), std::move(right)),
                op);
}

Lowering::Draft Lowering::compare(const Part& part) {
  const Parts inner = parts(part);
  Draft draft = make(K::Compare, part.span, expression(inner[0]));
  for (size_t i = 1; i + 1 < inner.size(); i += 2) {
    const Span span{inner[i].span.begin, inner[i + 1].span.end};
    draft.children.push_back(tagged(make(K::Comparison, span, expression(inner[i + 1])), binary_op(inner[i].type)));
  }
  return draft;
}

Lowering::Draft Lowering::conditional(const Part& part) {
  Draft draft{K::Conditional, part.span};
  for (const Part& piece : named(part)) draft.children.push_back(expression(piece));
  if (!draft.children[0].bare(K::Walrus)) return draft;
  // `x := a if b else c` binds the whole conditional.
  Draft walrus = std::move(draft.children[0]);
  draft.children[0] = std::move(walrus.children[1]);
  draft.outer.begin = draft.span.begin = draft.children[0].outer.begin;
  return make(K::Walrus, part.span, std::move(walrus.children[0]), std::move(draft));
}

Lowering::Draft Lowering::comprehension(const Part& part, Op op) {
  const Parts inner = named(part);
  Draft draft = tagged(make(K::Comprehension, part.span, item(inner[0])), op);
  for (size_t i = 1; i < inner.size(); ++i) {
    const Parts clause = named(inner[i]);
    if (clause.size() > 2) return refuse(inner[i].span, "invalid syntax");
    draft.children.push_back(
        sequence(inner[i].type == "if_clause" ? K::IfClause : K::ForClause, inner[i].span, clause));
  }
  return draft;
}

// Parentheses around one thing, which the grammar calls a tuple when they are a target.
Lowering::Draft Lowering::group(const Part& part) {
  if (parts(part).size() != 3) return sequence(K::Tuple, part.span, named(part));
  Draft draft = item(named(part)[0]);
  draft.outer = part.span;
  return draft;
}

}  // namespace castlint
