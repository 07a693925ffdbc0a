#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "analyzer/python/literals.h"

namespace castlint {

using K = NodeKind;

ValueRef Evaluator::evaluate(const Node& node) {
  ++calls_.steps;
  switch (node.kind) {
    case K::Name: return read_name(node);
    case K::Integer: {
      const std::optional<int64_t> value = integer_value(node.text());
      return value ? values_.integer(*value) : values_.make(Kind::Int);
    }
    case K::Float: return values_.real(float_value(node.text()));
    case K::String: return values_.string(node.text(), values_.origin(here(node)));
    case K::FormatString: return format_string(node);
    case K::True: return values_.boolean(true);
    case K::False: return values_.boolean(false);
    case K::None: return values_.none();
    case K::Ellipsis: return values_.make({.kind = Kind::Slice, .text = "..."});
    case K::Attribute: return attribute(evaluate(node[0]), node.text(), here(node));
    case K::Subscript: {
      ValueRef owner = evaluate(node[0]);
      const Argument key = argument(node[1]);
      // Looking a type's name up in a table is a test of membership too.
      if (key.value->is(Kind::TypeName)) report_comparison(Op::In, key, {owner, &node[0]}, node);
      return subscript(owner, key.value, here(node));
    }
    case K::Slice: {
      std::vector<ValueRef> bounds;
      for (const Node& bound : node.children()) bounds.push_back(bound ? evaluate(bound) : values_.none());
      return values_.make({.kind = Kind::Slice, .items = values_.arena().copy(bounds)});
    }
    case K::Call: return call_expression(node);
    case K::Unary: return node.op == Op::Not ? test(node).value : unary(node.op, argument(node[0]), here(node));
    case K::Binary: {
      const Argument left = argument(node[0]);
      return binary(node.op, left, argument(node[1]), here(node));
    }
    case K::Logical: return test(node).value;
    case K::Compare: return comparison(node);
    case K::Conditional:
      return or_unknown(
          branch(test(node[1]), node, [&] { return evaluate(node[0]); }, [&] { return evaluate(node[2]); }));
    case K::Walrus: {
      assign(node[0], argument(node[1]));
      return read_name(node[0]);
    }
    case K::Yield: return yield(node);
    case K::Tuple:
    case K::List:
    case K::Set: return display(node);
    case K::Dict: return dictionary(node);
    case K::Comprehension: return comprehension(node);
    case K::Lambda: return define_function(node);
    default:
      for (const Node& child : node.children()) evaluate(child);
      return values_.unknown();
  }
}

Argument Evaluator::argument(const Node& node) {
  Argument result{.node = &node};
  if (node.is(K::Keyword) || node.is(K::Starred) || node.is(K::DoubleStarred)) {
    result.node = &node[0];
    result.keyword = node.text();
    result.stars = node.is(K::Keyword) ? 0 : node.is(K::Starred) ? 1 : 2;
  }
  result.value = evaluate(*result.node);
  if (result.node->is(K::Call) && journal_.last != nullptr && journal_.last->site.node == result.node)
    result.producer = journal_.last;
  return result;
}

// Of a long table that is only looked up, the first few entries show what kind of thing it holds.
std::span<const Node> Evaluator::sample(const Node& table) const {
  const bool skimmed = detours_ > 0 && table.size > limits::kItems;
  return table.children().first(skimmed ? limits::kSample : table.size);
}

ValueRef Evaluator::display(const Node& node) {
  std::vector<ValueRef> members;
  bool known = true;
  const std::span<const Node> read = sample(node);
  if (read.size() < node.size) known = false, members.push_back(values_.unknown());
  for (const Node& child : read) {
    const Argument member = argument(child);
    const auto spread = member.stars > 0 ? items(member.value) : std::nullopt;
    if (spread) {
      members.insert(members.end(), spread->begin(), spread->end());
    } else {
      members.push_back(member.stars > 0 ? or_unknown(element(member.value)) : member.value);
      known = known && member.stars == 0;
    }
  }
  const Origin* origin = values_.origin(here(node));
  ValueRef held = values_.tuple(members, origin);
  if (!known || members.size() > limits::kItems) {
    held = values_.make({.kind = Kind::Tuple, .inner = values_.any_item(*held), .origin = origin});
  }
  return node.is(K::Tuple) ? held : container(node.is(K::List) ? Kind::List : Kind::Set, held, origin);
}

ValueRef Evaluator::dictionary(const Node& node) {
  const std::span<const Node> read = sample(node);
  const bool whole = read.size() == node.size;
  ValueRef entries =
      values_.make({.kind = Kind::Entries, .known = whole, .inner = whole ? nullptr : values_.unknown()});
  ValueRef dict = container(Kind::Dict, entries, values_.origin(here(node)));
  for (const Node& child : read) {
    if (child.is(K::Pair)) {
      const Argument key = argument(child[0]);
      set_item(dict, key, argument(child[1]), here(child));
    } else if (child.size > 0) {
      models::update_dict(*this, dict, evaluate(child[0]), here(child));
    }
  }
  return dict;
}

ValueRef Evaluator::format_string(const Node& node) {
  std::vector<ValueRef> pieces;
  for (const Node& piece : node.children()) {
    if (piece.is(K::String)) {
      pieces.push_back(values_.string(piece.text()));
      continue;
    }
    ValueRef value = evaluate(piece[0]);
    for (const Node& nested : piece.children().subspan(1)) evaluate(nested[0]);
    pieces.push_back(piece.op == Op::Plain ? value : values_.unknown());
  }
  return models::concatenate(*this, pieces, here(node));
}

const Event& Evaluator::report_comparison(Op op, const Argument& left, const Argument& right, const Node& node) {
  Event& event = make_event(EventKind::Comparison, here(node));
  event.comparison = op;
  std::vector<Argument> operands{left, right};
  for (Argument& operand : operands) operand.value = snapshot(operand.value);
  event.arguments = Arguments(values_.arena().copy(operands));
  event.result = compare(op, left, right, event.site);
  emit(event);
  return event;
}

ValueRef Evaluator::comparison(const Node& node) {
  Argument left = argument(node[0]);
  ValueRef result = nullptr;
  for (const Node& step : node.children().subspan(1)) {
    const Argument right = argument(step[0]);
    const Event& event = report_comparison(step.op, left, right, node.size == 2 ? node : step);
    if (result == nullptr || truth(result) == true) {
      result = event.result;
    } else if (truth(result) != false && truth(event.result) != true) {
      result = truth(event.result) == false ? event.result : values_.unknown();
    }
    left = right;
  }
  return result;
}

}  // namespace castlint
