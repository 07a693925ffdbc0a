#include "base/text.h"
#include "rules/training/players.h"

namespace castlint::rules::float16_without_scaler {
namespace {

bool casts_to_float16(const Value& context) {
  if (context.ambient == nullptr || context.ambient->autocast.on != true) return false;
  const Autocast& autocast = context.ambient->autocast;
  // That is the default on every device but the CPU.
  const Event* made = autocast.origin != nullptr ? autocast.origin->event : nullptr;
  const bool by_default = made != nullptr && made->callee->is(Kind::External) && made->name == "autocast" &&
                          !made->arguments.spread() && made->arguments.find(1, "dtype") == nullptr &&
                          autocast.device == DeviceKind::Unknown;
  return autocast.dtype == Dtype::Float16 || (autocast.dtype == Dtype::Unknown && by_default);
}

// Nobody keeps what a test or a benchmark has learnt.
bool only_measures(Site site) {
  const std::string_view path = site.module->source().path();
  return site.unit()->name.starts_with("test") || contains(path.substr(path.rfind('/') + 1), "bench");
}

// Whether the backward pass is reached whenever the block casts, and not just in a branch for another precision.
bool goes_with(const Step& backward, const Step& block, uint32_t first_varying) {
  ValueRef casting = witness(block.subject, casts_to_float16);
  const Guard guard =
      block.subject->guard(std::ranges::find(block.subject->options(), casting) - block.subject->options().begin());
  return std::ranges::all_of(backward.when, [&](Literal literal) {
    return static_cast<uint32_t>(std::abs(literal)) >= first_varying || guard.has(literal) ||
           std::ranges::count(block.when, literal) > 0;
  });
}

// A library's wrapper of a scaler is given the loss and then the optimizer.
bool hands_over_step(Steps steps, const Players& players, const Context& context) {
  bool found = false;
  bool after_loss = false;
  walk(steps, [&](const Step& step) {
    ValueRef given = step.kind == StepKind::Escape ? step.subject : nullptr;
    found = found || (after_loss && players.is_optimizer(given));
    after_loss = given != nullptr && context.used(given, Use::Cast);
  });
  return found;
}

void check_run(Steps steps, Context& context) {
  const Players players(steps);
  if (has_step(steps, StepKind::Scale) || has_step(steps, StepKind::ScalerStep) ||
      hands_over_step(steps, players, context))
    return;
  const uint32_t varying = first_varying(steps);
  const Step* block = nullptr;
  const Step* backward = nullptr;
  walk(steps, [&](const Step& step) {
    if (step.kind == StepKind::Block && step.sure && witness(step.subject, casts_to_float16) != nullptr) {
      const auto records = [](const Step& inner) {
        return inner.kind != StepKind::Forward || inner.call->ambient.grad != false;
      };
      if (std::ranges::any_of(step.body, records)) block = &step;
    } else if (step.kind == StepKind::Backward && block != nullptr && !step.framework && step.sure) {
      if (context.used(step.subject, Use::Cast) && goes_with(step, *block, varying)) backward = &step;
    } else if (backward != nullptr && step.kind == StepKind::OptimizerStep && players.is_optimizer(step.subject)) {
      if (only_measures(block->call->site)) return;
      context.report(block->call->site, "training in float16 with no GradScaler flushes gradients below 3e-8 to zero")
          .note(std::exchange(backward, nullptr)->call->site, "this loss is not scaled")
          .help("scale the loss with a `torch.amp.GradScaler`, or use bfloat16");
    }
  });
}

void check(const Event& /*end*/, Context& context) {
  for_each_run(context, [&](Steps steps) { check_run(steps, context); });
}

}  // namespace

extern const Rule kRule{
    .code = "CL416",
    .name = "float16-without-scaler",
    .severity = Severity::Warning,
    .events = on({EventKind::Training}),
    .check = check,
    .summary = "Training through float16 autocast, with no scaler of the program's or of a framework.",
    .explanation =
        R"(The backward pass of a float16 op is in float16 too, where small gradients lose their digits or become zero. CUDA autocast
uses float16 unless it is told otherwise. bfloat16 has the range of float32, and needs no scaler. A loss that is multiplied
by a large or unknown factor is taken to be scaled by the program, and tests and benchmarks are left alone.)",
    .bad = R"(import torch


def step(model, batch, optimizer):
    optimizer.zero_grad()
    with torch.autocast("cuda"):
        loss = model(batch)
    loss.backward()
    optimizer.step()
)",
    .good = R"(import torch


def step(model, batch, optimizer):
    optimizer.zero_grad()
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = model(batch)
    loss.backward()
    optimizer.step()
)",
};

}  // namespace castlint::rules::float16_without_scaler
