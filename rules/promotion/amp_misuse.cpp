#include <fmt/core.h>

#include "base/text.h"
#include "rules/promotion/history.h"

namespace castlint::rules::amp_misuse {
namespace {

void check_scaler(const Event& step, Context& context) {
  if (step.name != "scaler") return;
  const Value& weight = *step.culprit.value;
  Report& report =
      context.report(step.site, fmt::format("this raises: GradScaler cannot unscale the gradients of {} parameters",
                                            name_of(weight.facts.dtype)));
  note_dtype(report, weight);
  report.note(step.partner.value->origin, "the scaler is made here")
      .help(weight.facts.dtype == Dtype::Float16
                ? "keep the parameters in float32, and let autocast narrow the activations"
                : "bfloat16 needs no scaler; or keep the parameters in float32");
}

void check(const Event& event, Context& context) {
  if (event.kind == EventKind::Library) return check_scaler(event, context);
  const Autocast& autocast = event.ambient.autocast;
  const auto on_host = [](const Argument& operand) { return operand.value->facts.device == DeviceKind::Cpu; };
  if (event.op->on_cuda != Autocasts::Refuses || autocast.on != true || autocast.device != DeviceKind::Cuda ||
      std::any_of(event.operands.begin(), event.operands.end(), on_host))
    return;
  context.report(event.site, fmt::format("this raises: CUDA autocast refuses `{}`", event.op->base_name))
      .note(autocast.origin, "autocast is on here")
      .help("use the form that takes logits: `BCEWithLogitsLoss`, or `binary_cross_entropy_with_logits`");
}

}  // namespace

extern const Rule kRule{
    .code = "CL408",
    .name = "amp-misuse",
    .severity = Severity::Error,
    .events = on({EventKind::Op, EventKind::Library}),
    .check = check,
    .summary = "A GradScaler over half-precision parameters, or plain binary cross entropy under CUDA autocast.",
    .explanation =
        R"(Mixed precision keeps float32 parameters, and `GradScaler.step` raises for float16 gradients, and on CUDA for
bfloat16 ones. Accelerate, Lightning, Fabric and `Trainer` add a scaler and autocast of their own for float16. `BCELoss` can overflow in
half precision, so CUDA autocast refuses it.)",
    .bad = R"(import torch


def loss(logits, target):
    with torch.autocast("cuda"):
        return torch.nn.functional.binary_cross_entropy(logits.sigmoid(), target)
)",
    .good = R"(import torch


def loss(logits, target):
    with torch.autocast("cuda"):
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, target)
)",
};

}  // namespace castlint::rules::amp_misuse
