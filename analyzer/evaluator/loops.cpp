#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {

namespace {

using K = NodeKind;

// In one pass of `for dtype in (a, b)`, all that is made from the variable has the same one of them.
ValueRef one_at_a_time(Values& values, ValueRef element) {
  const auto setting = [](const Value& option) {
    return one_of(option.kind, {Kind::Dtype, Kind::Device, Kind::Str, Kind::LegacyType, Kind::Tensor, Kind::Tuple});
  };
  if (!element->is(Kind::Union) || element->find(setting) == nullptr) return element;
  std::vector<Option> options;
  Guard not_earlier;
  for (size_t index = 0; index < element->items.size(); ++index) {
    const Literal chosen = values.new_turn();
    Option& option = options.emplace_back(Option{element->items[index], element->guards[index]});
    option.guard.add(not_earlier);
    if (index + 1 < element->items.size()) option.guard.add(chosen);
    not_earlier.add(-chosen);
  }
  return values.unite(options);
}

// Each pass of a loop over pairs has parts of its own.
ValueRef renewed(Values& values, ValueRef item) {
  if (item->is(Kind::Instance)) values.note(item, Use::Several);
  if (!item->is_constant(Kind::Tuple)) return item;
  return values.edit(item, [&](Value& tuple) {
    tuple.items = values.arena().map(tuple.items, [&](ValueRef part) {
      return !part->known && part->kind < Kind::Tuple ? values.edit(
                                                            part, [](Value& one) { one.id = 0; })
                                                      : renewed(values, part);
    });
  });
}

// Whether `next` may be of a kind, dtype or device that `previous` is not.
bool brings_facts(const Value& previous, const Value& next) {
  return !next.all([&](const Value& after) {
    return after.is(Kind::Unknown) || after.is_number() || previous.find([&](const Value& before) {
      return before.kind == after.kind &&
             (after.facts.dtype == Dtype::Unknown || before.facts.dtype == after.facts.dtype) &&
             (after.facts.device == DeviceKind::Unknown || before.facts.device == after.facts.device);
    }) != nullptr;
  });
}

// Makes each way out of a loop hold what any pass may have put into these cells.
void add_earlier_passes(Values& values, const Store& store, const std::vector<Write>& grown,
                        std::vector<Outcome>& ways_out) {
  const Guard earlier = Guard::lost();
  for (Outcome& way : ways_out) {
    for (const auto& [cell, value] : grown) {
      auto own = std::ranges::find(way.writes, cell, &Write::cell);
      if (own == way.writes.end()) own = way.writes.insert(own, {cell, store.raw(cell)});
      own->value = values.unite({{store.raw(cell), earlier}, {value}, {own->value}}, true);
    }
  }
}

}  // namespace

std::vector<Outcome> Evaluator::iterate(const Node& code, bool runs_once, FunctionRef<void()> pass) {
  constexpr int kLastPass = 2;
  const bool was_reachable = flow_.reachable;
  const bool hurried = flow_.loop_depth >= limits::kRepeatedLoopDepth || detours_ > 0 || is_hurried();
  const auto open_bindings = [&] {
    for_each_binding(code, [this](const Node& name) {
      const Cell cell = variable(name);
      if (cell != kNoCell && store_.raw(cell) != nullptr) store_.write(cell, values_.open(store_.raw(cell)));
    });
  };
  if (hurried) open_bindings();
  const Guard earlier = Guard::lost();  // the first pass has already tried the values from before the loop
  ++flow_.loop_depth;
  const size_t first_step = journal_.steps.size();
  for (int round = 0;; ++round) {
    journal_.steps.resize(first_step);
    const size_t trained = journal_.trained;
    const uint32_t first_id = values_.count();
    const Mark mark = store_.mark();
    const Cell first_new = store_.cell_count();
    const auto first_filled = std::ssize(containers_.filled);
    const auto first_inspected = std::ssize(containers_.inspected);
    Loop loop{{mark}, {mark}, flow_.branch_depth};
    Loop* outer = std::exchange(frame_->loop, &loop);
    pass();
    leave_by(loop.continues);
    frame_->loop = outer;
    store_.rewind(mark);
    flow_.live = true;
    flow_.reachable = was_reachable;

    std::vector<Outcome>& ends = loop.continues.outcomes;
    // A container that the loop fills and never looks into changes nothing in a further pass.
    const auto only_filled = [&](Cell cell) {
      return std::find(containers_.filled.begin() + first_filled, containers_.filled.end(), cell) !=
                 containers_.filled.end() &&
             std::find(containers_.inspected.begin() + first_inspected, containers_.inspected.end(), cell) ==
                 containers_.inspected.end();
    };
    std::vector<Write> grown;
    // Only a second pass shows which conditions of the steps stay the same.
    const bool trains = journal_.trained > trained && !scenario_.summary;
    bool repeats = trains && round == 0;
    for (const Outcome& end : ends) {
      for (const auto& [cell, value] : end.writes) {
        ValueRef before = store_.raw(cell);
        if (before == nullptr || value == nullptr || cell >= first_new || end.reachable != was_reachable) continue;
        const bool retested = round == 0 && values_.used(before->id, Use::Tested) && before->id != value->id;
        if (retested || !covers(*before, *value)) grown.push_back({cell, value});
        // Outside the root, a further pass is only for what may change a finding.
        repeats = repeats || retested ||
                  (frame_->general ? !covers(*before, *value) && !only_filled(cell) : brings_facts(*before, *value));
      }
    }
    if (!hurried && round < kLastPass && !repeats) {
      frame_->relies_on_assumption = frame_->relies_on_assumption || (!frame_->general && !grown.empty());
      for (std::vector<Outcome>* ways_out : {&ends, &loop.breaks.outcomes})
        add_earlier_passes(values_, store_, grown, *ways_out);
      grown.clear();
    }
    // A value that still grows may go on to any variable, so proof needs one more pass with all of them open.
    const bool unsettled = !grown.empty() && round == kLastPass;
    if (unsettled && frame_->general) {
      open_bindings();
      continue;
    }
    frame_->relies_on_assumption = frame_->relies_on_assumption || unsettled;
    if ((grown.empty() && !(trains && round == 0)) || hurried || round >= kLastPass) {
      enclose(first_step, {.kind = StepKind::Loop, .first_id = first_id});
      // What one pass took for granted says nothing of the others.
      for (Outcome& end : ends) end.literals.clear();
      if (!runs_once || ends.empty()) ends.push_back({.reachable = was_reachable, .certainty = lost_if(!ends.empty())});
      merge(ends);
      --flow_.loop_depth;
      for (Outcome& exit : loop.breaks.outcomes) exit.literals.clear();
      if (loop.breaks.outcomes.empty()) return {};
      // The caller merges these with the way out at the top, which it captures from the same mark.
      Exits all{mark, std::move(loop.breaks.outcomes)};
      leave_by(all);
      store_.rewind(mark);
      return std::move(all.outcomes);
    }
    for (const auto& [cell, value] : grown) {
      ValueRef both = values_.unite({{store_.raw(cell), earlier}, {value}}, true);
      store_.write(cell,
                   round + 1 == kLastPass && !both->is(Kind::Entries) ? values_.join(both, values_.unknown()) : both);
    }
  }
}

std::optional<std::span<const ValueRef>> Evaluator::unrollable(ValueRef iterable) {
  const auto known = items(iterable);
  if (!known || known->size() > limits::kUnrolled || is_hurried() || (frame_->general && iterable->assumed()))
    return std::nullopt;
  frame_->relies_on_assumption = frame_->relies_on_assumption || iterable->assumed();
  return known;
}

void Evaluator::unroll(const Node& node, std::span<const ValueRef> each_item) {
  const Sample sample(*this);
  const bool was_reachable = flow_.reachable;
  Loop loop{{store_.mark()}, {}, flow_.branch_depth, true};
  Loop* outer = std::exchange(frame_->loop, &loop);
  for (ValueRef item : each_item) {
    if (!flow_.live) break;
    loop.continues = {store_.mark()};
    assign(node[0], {item});
    block(node[2]);
    if (loop.continues.outcomes.empty()) continue;
    leave_by(loop.continues);
    store_.rewind(loop.continues.mark);
    merge(loop.continues.outcomes);
  }
  frame_->loop = outer;
  if (flow_.live) block(node.back());
  if (loop.breaks.outcomes.empty()) return;
  leave_by(loop.breaks);
  store_.rewind(loop.breaks.mark);
  flow_.reachable = was_reachable;
  merge(loop.breaks.outcomes);
}

void Evaluator::loop_statement(const Node& node) {
  ValueRef iterable = node.is(K::For) ? evaluate(node[1]) : nullptr;
  const auto known = iterable != nullptr ? unrollable(iterable) : std::nullopt;
  if (!known) return repeat(node, iterable);
  // A fix needs one visit that has seen every item.
  if (frame_->general && !flow_.sampled && !machine_.concrete()) {
    for_events_only([&] {
      flow_.certainty = Certainty::Lost, flow_.surveying = true;
      repeat(node, iterable);
    });
  }
  unroll(node, *known);
}

void Evaluator::repeat(const Node& node, ValueRef iterable) {
  const Node& body = node[node.size - 2];
  std::vector<Outcome> exits;
  bool endless = false;
  if (node.is(K::For)) {
    const auto known = items(iterable);
    iterable = models::iterated(*this, iterable, here(node[1]));
    exits = iterate(node, known && !known->empty() && !iterable->assumed(), [&] {
      ValueRef item = one_at_a_time(values_, or_unknown(element(iterable)));
      assign(node[0], {journal_.trained > 0 ? renewed(values_, item) : item});
      block(body);
    });
  } else {
    endless = node[0].is(K::True) || (node[0].is(K::Integer) && node[0].text() == "1");
    exits = iterate(node, false, [&] {
      const Condition condition = test(node[0]);
      // Only the path into the body is followed; the state in which the test fails is the one at the top.
      for (const Literal literal : condition.yes.literals) store_.suppose(literal);
      for (const auto& [cell, value] : condition.yes.narrowed) store_.write(cell, value);
      block(body);
    });
  }
  if (exits.empty()) {
    if (endless) flow_.live = false;
    return block(node.back());
  }
  // The last exit is the one at the top, which alone runs the `else` block.
  Exits all{store_.mark(), std::move(exits)};
  std::vector<Outcome> top{std::move(all.outcomes.back())};
  all.outcomes.pop_back();
  if (!endless) {
    merge(top);
    block(node.back());
    leave_by(all);
    store_.rewind(all.mark);
  }
  merge(all.outcomes);
}

ValueRef Evaluator::comprehension(const Node& node) {
  const bool dict = node.op == Op::ToDict;
  const Kind kind = dict ? Kind::Dict : node.op == Op::ToSet ? Kind::Set : Kind::List;
  const auto make = [&](bool known) {
    return container(kind, values_.make({.kind = dict ? Kind::Entries : Kind::Tuple, .known = known}),
                     values_.origin(here(node)));
  };
  ValueRef iterable = evaluate(node[1][1]);
  const auto known = node.size == 2 ? unrollable(iterable) : std::nullopt;
  const Flow outer = flow_;
  ValueRef result = nullptr;
  if (!known || (frame_->general && !flow_.sampled && !machine_.concrete())) {
    ++flow_.loop_depth;
    if (known) flow_.certainty = Certainty::Lost, flow_.surveying = true;
    comprehension_clause(node, 1, result = make(false), iterable);
    flow_ = outer;
  }
  if (known) {
    const Sample sample(*this);
    result = make(true);
    flow_.loop_depth = 0;
    for (ValueRef item : *known) {
      assign(node[1][0], {item});
      comprehension_clause(node, 2, result);
    }
  }
  flow_ = outer;
  flow_.live = true;
  if (node.op != Op::ToGenerator) return result;
  return models::iterator_over(*this,
                               known ? content(result) : values_.sequence(Kind::Tuple, or_unknown(element(result))));
}

// Only a walrus carries a value from one element to the next, so one pass is enough.
void Evaluator::comprehension_clause(const Node& node, size_t clause, ValueRef result, ValueRef iterable) {
  if (clause == node.size) {
    if (!node[0].is(K::Pair)) return append(result, evaluate(node[0]));
    const Argument key = argument(node[0][0]);
    return set_item(result, in_loop() ? Argument{values_.unknown()} : key, argument(node[0][1]), here(node));
  }
  const Node& current = node[clause];
  const auto rest = [&] { return comprehension_clause(node, clause + 1, result), nullptr; };
  if (current.is(K::IfClause)) {
    branch(test(current[0]), node, rest, [] { return nullptr; });
    return;
  }
  iterable = models::iterated(*this, iterable != nullptr ? iterable : evaluate(current[1]), here(current[1]));
  doubt_bindings(node);
  assign(current[0], {one_at_a_time(values_, or_unknown(element(iterable)))});
  rest();
}

}  // namespace castlint
