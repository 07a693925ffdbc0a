// What an op shows of the elements of its operands: whether anything wrote them, and whether they are tiny or huge.
#include <cmath>

#include "analyzer/models/tensors/promotion.h"
#include "base/text.h"

namespace castlint::models {

void track_memory(Values& values, Event& event, Facts& result) {
  const OpInfo& op = *event.op;
  const bool overwrites =
      op.returns == Returns::Self && !one_of(op.base_name, {"add", "sub", "mul", "div", "addcmul", "addcdiv", "pow"});
  const bool selects = one_of(op.base_name, {"where", "cat", "stack", "concat"}) || overwrites ||
                       std::any_of(op.parameters.begin(), op.parameters.end(),
                                   [](const OpParameter& one) { return one_of(one.name, {"index", "mask"}); });
  for (const Argument& operand : event.operands) {
    const Facts& facts = operand.value->facts;
    const bool first = &operand == &event.operands[0];
    if (facts.storage == 0 || values.used(facts.storage, Use::Written) || op.returns == Returns::Like) continue;
    if (first && one_of(op.returns, {Returns::View, Returns::Many})) {
      result.storage = facts.storage;
      result.allocation = facts.allocation;
    } else if (first && overwrites) {
      if (!values.used(facts.storage, Use::Read)) values.note(facts.storage, Use::Filled);
    } else if (!selects) {
      values.note(facts.storage, Use::Read);
      event.unwritten = operand.value;
    } else {
      values.note(facts.storage, Use::Written);  // it may be read only in part, so it is no longer followed
    }
  }
}

void follow_precision(Interpreter& ev, Event& event, Facts& result, const Value& input) {
  const OpInfo& op = *event.op;
  const std::string_view name = op.base_name;
  bool extreme = false;
  for (const Argument& given : event.arguments) {
    const double size = std::abs(given.value->number().value_or(1));
    if (size > 0 && size < kSmallestFloat16 && one_of(name, {"add", "clamp", "clamp_min", "clip"}))
      result.epsilon = &event;
    extreme = extreme || size < kSmallestFloat16 || size > info(Dtype::Float16).largest;
  }
  if (op.returns == Returns::View || name == "sqrt") result.epsilon = input.facts.epsilon;
  const bool all_scalars = name == "where" && std::all_of(event.operands.begin(), event.operands.end(),
                                                          [](const Argument& one) { return one.value->is_number(); });
  if ((extreme && is_half(event.computed)) || all_scalars) event.neighbours = ev.tensors_in_scope();
  const bool ends_here = event.refusal == Refusal::MixedDtypes || result.rank.scalar() || !is_float(result.dtype) ||
                         is_half(result.dtype) || op.returns == Returns::Flag;
  for (const Argument& operand : event.operands) {
    if (ends_here && operand.value->is(Kind::Tensor) && !is_half(operand.value->facts.dtype))
      ev.values().settle_history(*operand.value);
  }
}

}  // namespace castlint::models
