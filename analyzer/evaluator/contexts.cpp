// `with` blocks: the contexts of libraries, and the project's own classes and generators.

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"

namespace castlint {

void Evaluator::with_statement(const Node& node, size_t item) {
  if (item + 1 == node.size) return block(node.back());
  const Ambient outer = ambient_;
  const Mark mark = store_.mark();
  const Cell first_new = store_.cell_count();
  const Argument context = argument(node[item][0]);
  try_each_context(node, item, context);
  // A generator is run up to its `yield` and no further, so what it changed may or may not be put back afterwards.
  std::vector<Write> changed;
  if (models::is_own_context(*context.value)) changed = store_.capture(mark).writes;
  std::erase_if(changed, [&](const Write& made) { return made.cell >= first_new; });
  ValueRef entered = models::enter_context(*this, context, here(node[item][0]));
  if (node[item][1]) assign(node[item][1], {entered});
  const bool swallows = models::swallows_errors(*context.value) || (ambient_.expects_error && !outer.expects_error);
  const auto rest = [&] { with_statement(node, item + 1); };
  const auto body = [&] { return in_block(here(node[item][0]), context.value, rest), nullptr; };
  const auto interrupted = [&] {
    for_each_binding(node.back(), [this](const Node& target) { bind(target, values_.unknown()); });
    return nullptr;
  };
  swallows ? branch(test_value(values_.unknown()), node, body, interrupted) : body();
  ambient_ = outer;
  if (!flow_.live) return;
  for (const Write& made : changed) store_.write(made.cell, values_.open(store_.raw(made.cell)));
  models::leave_context(*this, context.value, here(node[item][0]));
}

// A context that may be one of several, such as `autocast(enabled=flag)`, leaves dtypes unknown. So the block is first
// run under each autocast that it may be, only for its events.
void Evaluator::try_each_context(const Node& node, size_t item, const Argument& context) {
  ValueRef whole = store_.possible(context.value);
  if (!whole->is(Kind::Union) || !flow_.reachable || detours_ > 0 || is_hurried()) return;
  for (size_t index = 0; index < whole->items.size(); ++index) {
    if (!models::is_autocast(*whole->items[index]) || whole->guards[index].dropped()) continue;
    const Ambient outer = ambient_;
    const Sample sample(*this);
    for_events_only([&] {
      for (const Literal literal : whole->guards[index].literals()) store_.suppose(literal);
      models::enter_context(*this, {whole->items[index]}, here(node[item][0]));
      with_statement(node, item + 1);
    });
    ambient_ = outer;
  }
}

void Evaluator::for_events_only(FunctionRef<void()> action) {
  Exits discarded{store_.mark()};
  Loop no_loop{discarded, discarded};
  Exits* returns = std::exchange(frame_->returns, &discarded);
  Loop* loop = std::exchange(frame_->loop, frame_->loop != nullptr ? &no_loop : nullptr);
  const Flow before = flow_;
  const size_t steps = journal_.steps.size();
  action();
  journal_.steps.resize(steps);
  store_.rewind(discarded.mark);
  flow_ = before;
  frame_->returns = returns;
  frame_->loop = loop;
}

ValueRef Evaluator::yield(const Node& node) {
  ValueRef value = node[0] ? evaluate(node[0]) : values_.none();
  if (frame_->function != nullptr && frame_->function->makes_context && !frame_->general) {
    frame_->at_yield = frame_->at_yield == nullptr || *frame_->at_yield == ambient_
                           ? values_.arena().make(ambient_)
                           : values_.arena().make(Ambient::unknown());
    leave_by(*frame_->returns, value);
    return values_.unknown();
  }
  ValueRef given = node.op == Op::From ? element(value) : value;
  frame_->yielded = values_.join(frame_->yielded, given);
  models::mark_written(*this, value);
  return values_.unknown();
}

}  // namespace castlint
