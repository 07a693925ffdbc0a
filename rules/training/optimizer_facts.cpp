#include "rules/training/optimizer_facts.h"

#include "analyzer/torch/libraries.h"

namespace castlint {

std::optional<double> AdaptiveOptimizer::setting(size_t position, std::string_view name, double otherwise) const {
  if (ValueRef given = making.arguments.value(position, name)) return given->number();
  // A group of parameters may have its own.
  ValueRef parameters = making.arguments.value(0, "params");
  const auto is_group = [](ValueRef item) {
    return item != nullptr && item->find([](const Value& one) { return !one.is(Kind::Tensor); }) != nullptr;
  };
  const bool grouped =
      parameters == nullptr || is_group(parameters->inner) || std::ranges::any_of(parameters->items, is_group);
  return making.arguments.spread() || grouped ? std::nullopt : std::optional(otherwise);
}

void for_each_adaptive(const Context& context, Dtype weights, FunctionRef<void(const AdaptiveOptimizer&)> visit) {
  walk(context.steps(), [&](const Step& step) {
    if (step.kind != StepKind::OptimizerStep || step.weights == nullptr || !step.sure || step.subject->cls != nullptr ||
        library_row(step.subject->text).detail != "adaptive")
      return;
    ValueRef weight = witness(step.weights, [&](const Value& one) {
      return one.facts.dtype == weights && one.facts.requires_grad && !one.facts.guessed();
    });
    const Origin* origin = step.subject->origin;
    if (weight != nullptr && origin != nullptr && origin->event != nullptr) visit({*origin->event, step, *weight});
  });
}

}  // namespace castlint
