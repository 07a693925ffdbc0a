#include "rules/training/scaler_protocol.h"

#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

// Each is a bit, so that several can be possible at once.
enum Phase : uint8_t {
  kUnseen = 1,
  kReady = 2,   // no gradients are waiting, or the scaler has been updated since it last saw any
  kScaled = 4,  // of gradients
  kPlain = 8,   // of gradients
  kUnscaled = 16,
  kStepped = 32,
};

struct Tracked {
  uint8_t phases = kUnseen;
  const Step* since = nullptr;

  bool within(uint8_t allowed) const { return (phases & ~allowed) == 0; }
  void join(const Tracked& other) { phases |= other.phases, since = since != nullptr ? since : other.since; }
};

struct ScalerState {
  Tracked gradients;
  bool any_plain = false;  // some weights may have gradients that were never scaled
  // By scaler and optimizer. Under optimizer 0 stands what the scaler has done with any.
  std::map<std::pair<uint32_t, uint32_t>, Tracked> stages;

  void join(const ScalerState& other) {
    gradients.join(other.gradients);
    any_plain = any_plain || other.any_plain;
    for (const auto& [key, stage] : other.stages) stages.try_emplace(key);
    for (auto& [key, stage] : stages) stage.join(other.stages.contains(key) ? other.stages.at(key) : Tracked());
  }
};

// The root's callers may have scaled it.
bool is_given_loss(const Step& backward) {
  const Node* loss = backward.call->receiver.node;
  if (backward.call->stack != nullptr || loss == nullptr || !loss->is(NodeKind::Name)) return false;
  const std::vector<const Node*> bindings = bindings_visible_at(*backward.call->site.module, *loss, loss->text());
  return bindings.size() == 1 && bindings[0]->parent()->is(NodeKind::Parameter);
}

class Protocol {
 public:
  Protocol(const Path& path, Steps steps, const Players& players, const Context& context,
           std::vector<ScalerFault>& faults)
      : replay_(path), first_varying_(first_varying(steps)), players_(players), context_(context), faults_(faults) {
    replay_.play(steps, [this](const Step& step, ScalerState& state, bool sure) { play(step, state, sure); });
  }

 private:
  void play(const Step& step, ScalerState& state, bool sure) {
    if (players_.loses_track(step)) return void(state = {.any_plain = state.any_plain});
    const Step* scaling = step.kind == StepKind::Backward && !step.framework ? players_.scaling_of(step) : &step;
    const Happens scales = scaling == nullptr || !players_.is_scaler(scaling->scaler)
                               ? Happens::No
                               : std::min(replay_.holds(scaling->enabled),
                                          is_chained(step, *scaling) ? Happens::Yes : replay_.runs(*scaling));
    sure_ = sure && scales != Happens::Perhaps;
    if (scales != Happens::Perhaps)
      return scales == Happens::Yes ? with_scaler(step, state) : without_scaler(step, state);
    ScalerState other = state;
    with_scaler(step, state);
    without_scaler(step, other);
    state.join(other);
  }

  static bool is_chained(const Step& step, const Step& scaling) {
    return &step == &scaling || step.call->receiver.producer == scaling.call;
  }

  void fault(Misstep misstep, const Step* culprit, const Step* cause) {
    const auto same = [&](const ScalerFault& known) { return known.misstep == misstep && known.culprit == culprit; };
    if (!sure_ || std::ranges::any_of(faults_, same)) return;
    const Step* scaling = cause->kind == StepKind::Backward ? players_.scaling_of(*cause) : nullptr;
    faults_.push_back({misstep, culprit, cause, scaling != nullptr ? scaling : cause});
  }

  void without_scaler(const Step& step, ScalerState& state) {
    const auto is_unscaled = [](const auto& entry) { return (entry.second.phases & kUnscaled) != 0; };
    const bool scaled =
        state.gradients.within(kScaled) && !state.any_plain && std::ranges::none_of(state.stages, is_unscaled);
    if (step.kind == StepKind::Backward) {
      const bool mixes = (state.gradients.phases & kScaled) != 0 || players_.has_stray_scaling() || is_given_loss(step);
      state.gradients = {mixes ? kUnseen : kPlain, &step};
      state.any_plain = true;
    } else if (step.kind == StepKind::Clip) {
      if (scaled) fault(Misstep::ClipsScaled, &step, state.gradients.since);
    } else if (step.kind == StepKind::OptimizerStep && players_.is_optimizer(step.subject)) {
      // An optimizer that a framework has prepared looks like any other.
      if (scaled && !state.gradients.since->framework) fault(Misstep::StepsScaled, &step, state.gradients.since);
      // A test of the program's own may stand in for the scaler's.
      if (const Step* unscaling = state.gradients.since;
          state.gradients.within(kUnscaled) && unscaling->kind == StepKind::Unscale && unscaling->subject != nullptr &&
          unscaling->subject->id == step.subject->id &&
          std::ranges::all_of(step.when, [&](Literal one) { return std::ranges::count(unscaling->when, one) > 0; }))
        fault(Misstep::StepsUnchecked, &step, unscaling);
      state.gradients = {kReady, &step};
    } else if (step.kind == StepKind::ZeroGrad || players_.updates_weights(step)) {
      state.gradients = {kReady, &step};
    }
  }

  void with_scaler(const Step& step, ScalerState& state) {
    switch (step.kind) {
      case StepKind::Backward: state.gradients = {kScaled, &step}; break;
      case StepKind::ReadScale: state.gradients = {}; break;
      case StepKind::Unscale:
      case StepKind::ScalerStep: unscale(step, state); break;
      case StepKind::Update:
        if (const Tracked any = state.stages[{step.scaler->id, 0}]; any.within(kReady) && step.call->arguments.empty())
          fault(Misstep::UpdatesNoStep, &step, any.since);
        [[fallthrough]];
      case StepKind::MakeScaler:
        state.stages.try_emplace({step.scaler->id, 0});
        for (auto& [key, stage] : state.stages) stage = key.first == step.scaler->id ? Tracked{kReady, &step} : stage;
        break;
      default: break;
    }
  }

  void unscale(const Step& step, ScalerState& state) {
    const Tracked gradients = std::exchange(state.gradients, {kUnscaled, &step});
    if (step.framework) return;
    if (gradients.within(kPlain)) fault(Misstep::NeverScaled, gradients.since, &step);
    const bool steps = step.kind == StepKind::ScalerStep;
    const Tracked next{steps ? kStepped : kUnscaled, &step};
    state.stages[{step.scaler->id, 0}] = next;
    // It may be another optimizer in each pass.
    if (step.subject == nullptr || step.subject->id >= first_varying_ || context_.used(step.subject->id, Use::Several))
      return;
    const Tracked stage = std::exchange(state.stages[{step.scaler->id, step.subject->id}], next);
    if (stage.within(kReady) && gradients.within(kUnscaled) && gradients.since->kind == StepKind::Unscale &&
        gradients.since->subject != nullptr && gradients.since->subject->id == step.subject->id)
      fault(Misstep::UpdatesEarly, stage.since, &step);
    if (stage.within(steps ? kStepped : kUnscaled | kStepped))
      fault(steps ? Misstep::StepsTwice : Misstep::UnscalesTwice, &step, stage.since);
  }

  Replay<ScalerState> replay_;
  uint32_t first_varying_;
  const Players& players_;
  const Context& context_;
  std::vector<ScalerFault>& faults_;
  bool sure_ = false;
};

// The steps of one pass of `body`, without those of the loops inside it.
void collect_pass(Steps body, std::vector<const Step*>& pass) {
  for (const Step& step : body) {
    pass.push_back(&step);
    if (step.kind != StepKind::Loop) collect_pass(step.body, pass);
  }
}

void find_remade(const Step& loop, std::vector<ScalerFault>& faults) {
  std::vector<const Step*> pass;
  collect_pass(loop.body, pass);
  walk(loop.body, [&](const Step& made) {
    if (made.kind != StepKind::MakeScaler || !made.sure) return;
    const auto first_use = std::ranges::find_if(pass, [&](const Step* step) {
      return one_of(step->kind, {StepKind::ScalerStep, StepKind::ReadScale}) && step->scaler->id == made.scaler->id;
    });
    // It may be made in the first pass alone.
    const auto is_own_test = [&](Literal literal) { return std::ranges::count((*first_use)->when, literal) == 0; };
    // A loop that also makes the optimizer is one of experiments.
    if (first_use != pass.end() && (*first_use)->subject != nullptr && (*first_use)->subject->id < loop.first_id &&
        std::ranges::none_of(made.when, is_own_test))
      faults.push_back({Misstep::MadeForEachStep, &made, *first_use, *first_use});
  });
}

}  // namespace

std::vector<ScalerFault> scaler_faults(Steps steps, const Players& players, const Context& context) {
  std::vector<ScalerFault> faults;
  std::vector<const Step*> wanted;
  walk(steps, [&](const Step& step) {
    if (step.kind == StepKind::Loop && has_step(step.body, StepKind::Backward)) find_remade(step, faults);
    if (players.is_scaler(step.scaler) || players.updates_weights(step) ||
        one_of(step.kind, {StepKind::Backward, StepKind::Clip}))
      wanted.push_back(&step);
  });
  for (const Path& path : paths_to(wanted, steps, context)) Protocol(path, steps, players, context, faults);
  return faults;
}

}  // namespace castlint
