#include "analyzer/evaluator/evaluator.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

Literal literal_of(const Value& value) {
  const bool derived = (value.is(Kind::Bool) || value.is(Kind::Unknown)) && value.integer != 0;
  return static_cast<Literal>(derived ? value.integer : value.id);
}

template <typename T>
void extend(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

std::optional<bool> Evaluator::truth(ValueRef value) {
  switch (value->kind) {
    case Kind::None: return false;
    case Kind::Bool:
    case Kind::Int:
    case Kind::Float:
      if (value->known) return value->number() != 0.0;
      break;
    case Kind::Str:
      if (value->known || !value->text.empty()) return !value->text.empty();
      break;
    case Kind::Tuple:
    case Kind::List:
      if (const auto known = items(value)) return !known->empty();
      if (value->is(Kind::List)) return std::nullopt;  // it can change, so no literal stands for it
      break;
    case Kind::Dict:
    case Kind::Set: return std::nullopt;
    case Kind::Dtype:
    case Kind::Device:
    case Kind::LegacyType:
    case Kind::Package:
    case Kind::Class:
    case Kind::Function:
    case Kind::Method:
    case Kind::Partial: return true;
    case Kind::Union: {
      std::optional<bool> shared = option_truth(value, 0);
      for (size_t i = 1; shared && i < value->items.size(); ++i) {
        if (option_truth(value, i) != shared) shared.reset();
      }
      if (shared) return shared;
      break;
    }
    default: break;
  }
  const int supposed = store_.supposed(literal_of(*value));
  return supposed == 0 ? std::nullopt : std::optional(supposed > 0);
}

// In `flag and False` the flag is the result only where it is false, which its guard says.
std::optional<bool> Evaluator::option_truth(ValueRef value, size_t option) {
  ValueRef item = value->items[option];
  if (const std::optional<bool> known = truth(item)) return known;
  const Literal own = literal_of(*item);
  const Guard& guard = value->guards[option];
  return guard.has(own) || guard.has(-own) ? std::optional(guard.has(own)) : std::nullopt;
}

ValueRef Evaluator::negate(ValueRef value) {
  return each(value, [this](ValueRef option) {
    const bool stable = !one_of(option->kind, {Kind::List, Kind::Dict, Kind::Set});
    const std::optional<bool> known = truth(option);
    ValueRef result = known ? values_.boolean(!*known)
                            : values_.make({.kind = Kind::Bool, .integer = stable ? -literal_of(*option) : 0});
    return with_hardware(option->assumed() ? values_.assume(result) : result, option->hardware);
  });
}

ValueRef Evaluator::decided(ValueRef value) {
  const Condition condition = test_value(value);
  if (condition.truth) return values_.boolean(*condition.truth);
  std::vector<Option> options{{values_.boolean(true)}, {values_.boolean(false)}};
  for (const Literal literal : condition.yes.literals) options[0].guard.add(literal);
  for (const Literal literal : condition.no.literals) options[1].guard.add(literal);
  return values_.unite(options);
}

Evaluator::Condition Evaluator::test_value(ValueRef value) {
  Condition condition{value, truth(value)};
  // An attribute may have changed since it was last tested.
  condition.unproved =
      value->find([](const Value& option) { return option.assumed() || option.is(Kind::Unknown); }) != nullptr ||
      (value->is(Kind::Bool) && !value->known);
  for (ValueRef option : value->options()) condition.hardware |= option->hardware;
  if ((condition.hardware & kComputed) != 0) machine_.consulted |= kGpuCount;
  condition.yes.has_gpu = condition.hardware != 0 && value->all([](const Value& option) { return option.has_gpu; });
  if (condition.truth) return condition;
  values_.note(value->id, Use::Tested);
  const bool stable = !one_of(value->kind, {Kind::List, Kind::Dict, Kind::Set});
  const Literal own = literal_of(stable ? *value : *values_.unknown());
  for (const bool side : {true, false}) {
    std::vector<Literal>& literals = (side ? condition.yes : condition.no).literals;
    std::optional<Guard> shared;
    for (size_t i = 0; value->is(Kind::Union) && i < value->items.size(); ++i) {
      if (option_truth(value, i) == !side) continue;
      shared = shared ? shared->common(value->guards[i]) : value->guards[i];
    }
    if (shared) literals.assign(shared->literals().begin(), shared->literals().end());
    literals.push_back(side ? own : -own);
  }
  return condition;
}

Evaluator::Condition Evaluator::test(const Node& node) {
  if (node.is(K::Logical)) {
    Condition condition = test_logical(node);
    if (condition.hardware != 0) condition.value = with_hardware(condition.value, condition.hardware |= kCombined);
    if (condition.yes.has_gpu)
      condition.value = values_.edit(condition.value, [](Value& option) { option.has_gpu = true; });
    condition.node = &node;
    return condition;
  }
  if (node.is(K::Unary) && node.op == Op::Not) {
    Condition condition = test(node[0]);
    condition.value = negate(condition.value);
    if (condition.truth) condition.truth = !*condition.truth;
    std::swap(condition.yes, condition.no);
    condition.node = &node;
    return condition;
  }
  Condition condition = test_value(evaluate(node));
  condition.node = &node;
  if (condition.value->is(Kind::External) || (node.is(K::Attribute) && node.text() == "index")) {
    Event& event = make_event(EventKind::Test, here(node));
    event.result = condition.value;
    emit(event);
  }
  if (!condition.truth) narrow(node, condition);
  return condition;
}

Evaluator::Condition Evaluator::test_logical(const Node& node) {
  // `or` is `and` with the sides exchanged: `go` is the side of the left test on which the right one is run.
  const bool go = node.op == Op::And;
  Condition left = test(node[0]);
  Condition right;
  const auto run_right = [&] { return (right = test(node[1])).value; };
  const auto keep_left = [&] { return node[0].is(K::Name) ? evaluate(node[0]) : left.value; };
  const bool was_reachable = flow_.reachable;
  ValueRef value = or_unknown(go ? branch(left, node, run_right, keep_left) : branch(left, node, keep_left, run_right));
  flow_.live = true;
  flow_.reachable = was_reachable;
  if (left.truth == !go || right.value == nullptr) return left;

  Condition both{value, std::nullopt, left.unproved || right.unproved};
  both.hardware = left.hardware | right.hardware;
  if (right.truth == !go || (left.truth && right.truth)) both.truth = right.truth;
  // The unknown parts of `a and b and has_gpu` are blended, and would no longer show that each is false here.
  if (go && machine_.concrete() && right.hardware != 0 && right.value->is(Kind::Bool) && right.truth == false)
    both.value = right.value;
  const auto side = [](Condition& condition, bool which) -> Lesson& { return which ? condition.yes : condition.no; };
  Lesson& through = side(both, go) = side(left, go);
  extend(through.literals, side(right, go).literals);
  through.has_gpu = through.has_gpu || side(right, go).has_gpu;
  extend(through.narrowed, side(right, go).narrowed);
  if (left.truth || right.truth) {
    side(both, !go) = side(left.truth ? right : left, !go);
    return both;
  }
  uint64_t key = 0;
  for (const Literal literal : through.literals) key = key * 1000003 + static_cast<uint32_t>(literal);
  const auto whole = static_cast<Literal>(flag(0, "and", key)->id);
  through.literals.push_back(whole);
  side(both, !go).literals.push_back(-whole);
  if (const int supposed = store_.supposed(whole)) {
    both.truth = (supposed > 0) == go;
    both.unproved = true;
  }
  return both;
}

void Evaluator::take_side(const Lesson& lesson, Action side, std::vector<Outcome>& outcomes) {
  Exits exits{store_.mark(), std::move(outcomes)};
  const bool was_reachable = flow_.reachable;
  for (const Literal literal : lesson.literals) store_.suppose(literal);
  for (const auto& [cell, value] : lesson.narrowed) store_.write(cell, value);
  ++flow_.branch_depth;
  ValueRef value = side();
  --flow_.branch_depth;
  leave_by(exits, value);
  store_.rewind(exits.mark);
  flow_.live = true;
  flow_.reachable = was_reachable;
  outcomes = std::move(exits.outcomes);
}

ValueRef Evaluator::branch(const Condition& condition, const Node& code, Action yes, Action no) {
  if (condition.truth && condition.hardware != 0) note_guard(condition);
  if (condition.truth && condition.unproved) {
    frame_->relies_on_assumption = true;
    if (frame_->general) doubt_bindings(code);
  }
  const auto qualified = [&](ValueRef value) {
    return value != nullptr && condition.truth && condition.unproved ? values_.assume(value) : value;
  };
  if (condition.truth && !frame_->general) return qualified(*condition.truth ? yes() : no());

  std::vector<Outcome> outcomes;
  outcomes.reserve(2);
  const bool was_reachable = flow_.reachable;
  std::array<const Lesson*, 2> taken{};
  for (const bool side : {true, false}) {
    const Lesson& lesson = side ? condition.yes : condition.no;
    const size_t before = outcomes.size();
    flow_.reachable = was_reachable && condition.truth != !side;
    const GpuSide outer = flow_.side;
    if (condition.hardware != 0 && outer != GpuSide::WithGpu)
      flow_.side = lesson.has_gpu ? GpuSide::WithGpu : GpuSide::MaybeWithout;
    take_side(lesson, side ? yes : no, outcomes);
    if (outcomes.size() > before) {
      taken[before] = &lesson;
      note_choice(outcomes[before].value);
    }
    flow_.side = outer;
  }
  if (outcomes.size() == 2 && outcomes[0].reachable == outcomes[1].reachable) {
    // Where the sides meet again, a name that was only narrowed on both is what it was before.
    const auto only_narrowed = [&](size_t side, Cell cell) {
      const std::vector<Write>& narrowed = taken[side]->narrowed;
      return std::all_of(outcomes[side].writes.begin(), outcomes[side].writes.end(), [&](const Write& write) {
        return write.cell != cell || std::any_of(narrowed.begin(), narrowed.end(),
                                                 [&](const Write& made) { return made.value == write.value; });
      });
    };
    for (const Lesson* lesson : taken) {
      for (const Write& made : lesson->narrowed) {
        if (!only_narrowed(0, made.cell) || !only_narrowed(1, made.cell)) continue;
        for (Outcome& outcome : outcomes)
          std::erase_if(outcome.writes, [&](const Write& write) { return write.cell == made.cell; });
      }
    }
  }
  return qualified(merge(outcomes));
}

}  // namespace castlint
