#include "base/text.h"
#include "rules/training/training_fixes.h"

namespace castlint::rules::scaler_out_of_order {
namespace {

struct Wording {
  std::string_view message;
  std::string_view cause;
  std::string_view help;
};

Wording wording_of(const ScalerFault& fault) {
  constexpr std::string_view kUpdate = "call the scaler's `update()` after the last step of each batch";
  switch (fault.misstep) {
    case Misstep::ClipsScaled:
      return {"this clips gradients that are still scaled, so the limit is thousands of times tighter than written",
              "the loss is scaled here",
              fault.cause->framework
                  ? "clip with the framework's own method, such as `accelerator.clip_grad_norm_`, which unscales first"
                  : "call the scaler's `unscale_(optimizer)` first"};
    case Misstep::StepsScaled:
      return {"this steps on gradients that are still scaled, and thousands of times too large",
              "the loss is scaled here", "step with the scaler's `step(optimizer)`, and then call its `update()`"};
    case Misstep::StepsUnchecked:
      return {"this steps even when the gradients have overflowed, which a scaler lets happen to find its scale",
              "they are unscaled here", "step with the scaler's `step(optimizer)`, which skips those batches"};
    case Misstep::NeverScaled:
      return {"this loss is not scaled, but a scaler unscales its gradients, which raises or makes them far too small",
              "they are unscaled here", "call `backward` on the scaler's `scale(loss)`"};
    case Misstep::UnscalesTwice:
      if (fault.cause->kind == StepKind::ScalerStep)
        return {"this raises: `unscale_` comes after `step`, with no `update` in between", "the step is here", kUpdate};
      return {"this raises: `unscale_` has already been called for this optimizer since the last `update`",
              "it is called here",
              "unscale once for each step; with gradient accumulation, only for the batch that steps"};
    case Misstep::StepsTwice:
      return {"this raises: `step` has already been called for this optimizer since the last `update`",
              "it is called here", kUpdate};
    case Misstep::UpdatesNoStep:
      return {"this raises: the scaler has had no `step` or `unscale_` to learn from", "none comes after this",
              "call `update()` only after the scaler's `step(optimizer)`"};
    case Misstep::UpdatesEarly:
      return {"this makes the scaler forget that it has unscaled the gradients, so it divides them again",
              "it does so here", kUpdate};
    case Misstep::MadeForEachStep: break;
  }
  return {
      "this makes a new scaler for each step, so its scale never adapts, and every step that overflows at first is "
      "skipped",
      "it steps here", "make one scaler, before the loop"};
}

void report(const ScalerFault& fault, Steps steps, Context& context) {
  const Event& call = *fault.culprit->call;
  // A framework makes its scaler, and the project may never switch that on.
  bool doubtful = (fault.cause->framework && !fault.cause->enabled.empty()) || fault.misstep == Misstep::StepsUnchecked;
  if (fault.misstep == Misstep::MadeForEachStep) doubtful = call.arguments.named("init_scale") != nullptr;
  if (fault.misstep == Misstep::NeverScaled) {
    if (call.receiver.node != nullptr && contains(lowercase(call.site.at(*call.receiver.node).text()), "scale")) return;
    // The caller may have scaled a loss that is not seen being computed.
    doubtful = !context.used(fault.culprit->subject, Use::Cast) && !fault.culprit->subject->is(Kind::Tensor);
  }
  if (call.ambient.expects_error || fault.cause->call->ambient.expects_error) return;
  const Wording wording = wording_of(fault);
  Report& made = context.report(call.site, std::string(wording.message));
  made.note(fault.cause->call->site, std::string(wording.cause))
      .help(std::string(wording.help))
      .fix(scaler_fix(fault, steps));
  if (is_known_scaler(*fault.scaling->scaler) && !(doubtful && fault.misstep == Misstep::NeverScaled))
    made.standing = Standing::Witnessed;
  if (doubtful) made.as_warning();
}

void check(const Event& /*end*/, Context& context) {
  for_each_run(context, [&](Steps steps) {
    const Players players(steps);
    if (!players.has_scaler()) return;
    const std::vector<ScalerFault> faults = scaler_faults(steps, players, context);
    // Where a caller shows what the scaler and the loss are, that outweighs the function seen alone.
    const bool scaler_is_off = !has_step(steps, StepKind::Scale) && !has_step(steps, StepKind::ScalerStep) &&
                               has_step(steps, StepKind::MakeScaler);
    walk(steps, [&](const Step& step) {
      const bool scaled = step.kind == StepKind::Backward && players.scaling_of(step) != nullptr;
      if (scaled || (scaler_is_off && step.kind >= StepKind::Backward))
        context.report(step.call->site, "").withdraws = Standing::Alone;
    });
    // Without an update, the first call that raises hides the others.
    bool raised = false;
    for (const ScalerFault& fault : faults) {
      const bool raises = one_of(fault.misstep, {Misstep::UnscalesTwice, Misstep::StepsTwice});
      const bool follows = fault.misstep == Misstep::UpdatesNoStep &&
                           std::ranges::count(faults, Misstep::StepsScaled, &ScalerFault::misstep) > 0;
      if (!follows && !(raises && std::exchange(raised, true))) report(fault, steps, context);
    }
  });
}

}  // namespace

extern const Rule kRule{
    .code = "CL415",
    .name = "scaler-out-of-order",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Training}),
    .check = check,
    .summary =
        "A GradScaler that is called out of order, or gradients that are clipped or stepped on while they are scaled.",
    .explanation =
        R"(One scaler serves the whole run. Each step is `scale(loss).backward()`, at most one `unscale_` before any clipping, `step`, and
`update`. Some departures raise; the others train on gradients that are 65,536 times too large or too small, or skip
every step. A disabled scaler scales nothing. Under Accelerate and Fabric the framework owns the scaler, and only its own
method unscales before it clips; that is a warning where the precision is left to the user.)",
    .bad = R"(import torch


def step(model, loss, optimizer, scaler):
    scaler.scale(loss).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    scaler.step(optimizer)
    scaler.update()
)",
    .good = R"(import torch


def step(model, loss, optimizer, scaler):
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    scaler.step(optimizer)
    scaler.update()
)",
};

}  // namespace castlint::rules::scaler_out_of_order
