#include "analyzer/infer/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {

namespace {

using K = NodeKind;

// In one pass of `for dtype in (a, b)`, all that is made from the variable has the same one of them.
ValueRef one_at_a_time(Values& values, ValueRef element) {
  const auto setting = [](const Value& option) {
    return one_of(option.kind, {Kind::Dtype, Kind::Device, Kind::Str, Kind::LegacyType});
  };
  if (!element->is(Kind::Union) || element->find(setting) == nullptr) return element;
  std::vector<Option> options;
  Guard not_earlier;
  for (size_t index = 0; index < element->items.size(); ++index) {
    const auto chosen = static_cast<Literal>(values.new_id());
    Option& option = options.emplace_back(Option{element->items[index], element->guards[index]});
    option.guard.add(not_earlier);
    if (index + 1 < element->items.size()) option.guard.add(chosen);
    not_earlier.add(-chosen);
  }
  return values.unite(options);
}

// Makes each way out of a loop hold what any pass may have put into these cells.
void add_earlier_passes(Values& values, const Store& store, const std::vector<Write>& grown,
                        std::vector<Outcome>& ways_out) {
  Guard earlier;
  earlier.drop();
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
  const bool was_reachable = reachable_;
  const bool hurried = loop_depth_ >= limits::kRepeatedLoopDepth || (asides_ > 0 && !scenario_.concrete()) ||
                       steps_ > (stack_ == nullptr ? limits::kStepsPerRoot : step_limit_);
  if (hurried) {
    for_each_binding(code, [this](const Node& name) {
      const Cell cell = variable(name);
      if (cell != kNoCell && store_.raw(cell) != nullptr) store_.write(cell, values_.open(store_.raw(cell)));
    });
  }
  Guard earlier;
  earlier.drop();  // the first pass has already tried the values from before the loop
  ++loop_depth_;
  for (int round = 0;; ++round) {
    const Mark mark = store_.mark();
    const Cell first_new = store_.cell_count();
    const auto first_filled = std::ssize(filled_);
    const auto first_inspected = std::ssize(inspected_);
    Loop loop{{mark}, {mark}, branch_depth_};
    Loop* outer = std::exchange(frame_->loop, &loop);
    pass();
    leave_by(loop.continues);
    frame_->loop = outer;
    store_.rewind(mark);
    live_ = true;
    reachable_ = was_reachable;

    std::vector<Outcome>& ends = loop.continues.outcomes;
    std::vector<Write> grown;
    for (const Outcome& end : ends) {
      for (const auto& [cell, value] : end.writes) {
        ValueRef before = store_.raw(cell);
        if (before == nullptr || value == nullptr || cell >= first_new || end.reachable != was_reachable) continue;
        const bool retested = round == 0 && values_.used(before->id, Use::Tested) && before->id != value->id;
        if (retested || !covers(*before, *value)) grown.push_back({cell, value});
      }
    }
    // A container that the loop fills and never looks into changes nothing in a further pass.
    const auto only_filled = [&](const Write& change) {
      return std::find(filled_.begin() + first_filled, filled_.end(), change.cell) != filled_.end() &&
             std::find(inspected_.begin() + first_inspected, inspected_.end(), change.cell) == inspected_.end();
    };
    if (!hurried && round < kLastPass && std::ranges::all_of(grown, only_filled)) {
      for (std::vector<Outcome>* ways_out : {&ends, &loop.breaks.outcomes})
        add_earlier_passes(values_, store_, grown, *ways_out);
      grown.clear();
    }
    if (grown.empty() || hurried || round == kLastPass) {
      // What one pass took for granted says nothing of the others.
      for (Outcome& end : ends) end.literals.clear();
      if (!runs_once || ends.empty()) ends.push_back({.reachable = was_reachable, .doubtful = !ends.empty()});
      merge(ends);
      --loop_depth_;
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

void Evaluator::loop_statement(const Node& node) {
  const Node& body = node[node.size - 2];
  std::vector<Outcome> exits;
  bool endless = false;
  if (node.is(K::For)) {
    ValueRef iterable = evaluate(node[1]);
    const auto known = items(iterable);
    exits = iterate(node, known && !known->empty() && !iterable->assumed, [&] {
      assign(node[0], {one_at_a_time(values_, or_unknown(element(iterable)))});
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
    if (endless) live_ = false;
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
  ValueRef result =
      container(kind, values_.sequence(dict ? Kind::Entries : Kind::Tuple, nullptr), values_.origin(here(node)));
  const bool was_reachable = reachable_;
  ++loop_depth_;
  comprehension_clause(node, 1, result);
  --loop_depth_;
  live_ = true;
  reachable_ = was_reachable;
  return node.op == Op::ToGenerator ? values_.sequence(Kind::Iterator, or_unknown(element(result))) : result;
}

// Only a walrus carries a value from one element to the next, so one pass is enough.
void Evaluator::comprehension_clause(const Node& node, size_t clause, ValueRef result) {
  if (clause == node.size) {
    if (!node[0].is(K::Pair)) return append(result, evaluate(node[0]));
    evaluate(node[0][0]);
    return set_item(result, {values_.unknown()}, argument(node[0][1]), here(node));
  }
  const Node& current = node[clause];
  const auto rest = [&] { return comprehension_clause(node, clause + 1, result), nullptr; };
  if (current.is(K::IfClause)) {
    branch(test(current[0]), node, rest, [] { return nullptr; });
    return;
  }
  ValueRef iterable = evaluate(current[1]);
  doubt_bindings(node);
  assign(current[0], {one_at_a_time(values_, or_unknown(element(iterable)))});
  rest();
}

}  // namespace castlint
