#include <fmt/core.h>

#include "base/text.h"
#include "rules/promotion/history.h"

namespace castlint::rules::amp_misuse {
namespace {

void check_scaler(const Event& call, Context& context) {
  ValueRef scaler = call.receiver.value;
  ValueRef optimizer = one_of(call.name, {"step", "unscale_"}) ? call.arguments.value(0, "optimizer") : nullptr;
  if (optimizer == nullptr || !scaler->is(Kind::Instance) || !scaler->text.ends_with(".GradScaler") ||
      !optimizer->is(Kind::Instance) || !optimizer->text.starts_with("torch.optim."))
    return;
  // A scaler that may be switched off does nothing then.
  ValueRef enabled = scaler->origin->event->arguments.value("enabled");
  ValueRef parameters = optimizer->origin->event->arguments.value(0, "params");
  if ((enabled != nullptr && enabled->number() != 1.0) || parameters == nullptr || parameters->inner == nullptr) return;
  if (!parameters->inner->all(
          [](const Value& weight) { return weight.is(Kind::Tensor) && weight.facts.dtype == Dtype::Float16; }))
    return;
  Report& report =
      context.report(call.site, "this raises: GradScaler cannot unscale the gradients of float16 parameters");
  note_dtype(report, *parameters->inner->options()[0]);
  report.note(scaler->origin, "the scaler is made here")
      .help("keep the parameters in float32, and let autocast narrow the activations");
}

void check(const Event& event, Context& context) {
  if (!event.certain) return;
  if (event.kind == EventKind::Call) return check_scaler(event, context);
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
    .events = on({EventKind::Op, EventKind::Call}),
    .check = check,
    .summary = "A GradScaler over float16 parameters, or plain binary cross entropy under CUDA autocast.",
    .explanation =
        R"(Mixed precision keeps float32 parameters, and `GradScaler.step` raises for float16 gradients. `BCELoss` can overflow in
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
