#include "rules/training/players.h"

#include "base/text.h"

namespace castlint {

Players::Players(Steps steps) {
  std::vector<const Step*> scalings;
  std::set<uint32_t> updated;
  walk(steps, [&](const Step& step) {
    if (step.kind == StepKind::Scale) scalings.push_back(&step);
    if (step.kind == StepKind::Backward) link(step, scalings);
    if (step.kind == StepKind::Update) updated.insert(step.scaler->id);
  });
  walk(steps, [&](const Step& step) {
    const bool steps_and_updates = step.kind == StepKind::ScalerStep && updated.contains(step.scaler->id);
    if (step.scaler != nullptr &&
        (is_known_scaler(*step.scaler) || step.kind == StepKind::Unscale || steps_and_updates))
      scalers_.insert(step.scaler->id);
  });
  walk(steps, [&](const Step& step) {
    const bool takes_optimizer = one_of(step.kind, {StepKind::Unscale, StepKind::ScalerStep}) && is_scaler(step.scaler);
    const bool known = step.kind == StepKind::OptimizerStep && step.subject != nullptr &&
                       step.subject->is(Kind::Instance) && step.subject->cls == nullptr;
    if (step.subject != nullptr && (takes_optimizer || known || step.kind == StepKind::ZeroGrad))
      optimizers_.insert(step.subject->id);
    for (ValueRef held : {step.scaler, step.subject}) {
      if (!is_scaler(held) && !is_optimizer(held)) continue;
      for (; held != nullptr; held = held->is(Kind::Unknown) ? held->inner : nullptr) holders_.insert(held->id);
    }
  });
  std::set<const Step*> linked;
  for (const auto& [backward, scaling] : scalings_) linked.insert(scaling);
  stray_scaling_ = std::ranges::any_of(scalings, [&](const Step* scaling) {
    return !linked.contains(scaling) && (is_scaler(scaling->scaler) || scalers_.empty());
  });
}

void Players::link(const Step& backward, std::span<const Step* const> scalings) {
  // A loss is scaled shortly before its backward pass.
  for (const Step* scaling : scalings.last(std::min<size_t>(scalings.size(), 8))) {
    const auto is_scaled = [&](const Value& loss) {
      return scaling->call->result->find([&](const Value& scaled) { return scaled.id == loss.id; }) != nullptr;
    };
    if (backward.call->receiver.producer != scaling->call &&
        (backward.subject == nullptr || backward.subject->find(is_scaled) == nullptr))
      continue;
    scalings_[backward.call] = scaling;
    scalers_.insert(scaling->scaler->id);
  }
}

const Step* Players::scaling_of(const Step& backward) const {
  const auto found = scalings_.find(backward.call);
  return found != scalings_.end() ? found->second : nullptr;
}

bool Players::updates_weights(const Step& step) const {
  return step.kind == StepKind::ScalerStep ? is_scaler(step.scaler)
                                           : step.kind == StepKind::OptimizerStep && is_optimizer(step.subject);
}

bool Players::loses_track(const Step& step) const {
  if (step.kind == StepKind::Escape) return step.subject == nullptr || holders_.contains(step.subject->id);
  if (step.kind == StepKind::OptimizerStep)
    return step.subject != nullptr && !is_optimizer(step.subject) && holders_.contains(step.subject->id);
  if (step.scaler == nullptr || is_scaler(step.scaler)) return false;
  // One scaler may arrive by two ways that castlint cannot tell to be the same.
  const Node* receiver = step.call->receiver.node;
  return is_optimizer(step.subject) || holders_.contains(step.scaler->id) ||
         (receiver != nullptr && contains(lowercase(step.call->site.at(*receiver).text()), "scal"));
}

}  // namespace castlint
