#include <fmt/core.h>

#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint::rules::autocast_on_other_device {
namespace {

void check(const Event& call, Context& context) {
  if (!call.general || !call.result->is(Kind::Instance) || !call.result->text.ends_with(".autocast")) return;
  ValueRef elsewhere = nullptr;
  const Event* idle = nullptr;
  for (const Event* event : context.events()) {
    const Autocast& autocast = event->ambient.autocast;
    if (autocast.origin == nullptr || autocast.origin->event != &call || !event->reachable) continue;
    // Code that is not followed may compute on any device.
    const bool opaque = event->kind == EventKind::Call && !event->arguments.empty() &&
                        event->result->is(Kind::Unknown) && !event->callee->text.starts_with("builtins.");
    if (opaque || autocast.on != true || autocast.device == DeviceKind::Unknown) return;
    if (event->kind != EventKind::Op) continue;
    for (const Argument& operand : event->operands) {
      if (operand.value->is_number()) continue;
      const DeviceKind device = operand.value->facts.device;
      if (!one_of(device, {DeviceKind::Cpu, DeviceKind::Cuda}) || device == autocast.device) return;
      if (idle == nullptr && event->op->on_cuda == Autocasts::Lower)
        std::tie(idle, elsewhere) = std::pair(event, operand.value);
    }
  }
  if (idle == nullptr) return;
  const std::string_view device = device_name(elsewhere->facts.device);
  Report& report = context.report(
      call.site, fmt::format("on any machine, this autocast does nothing: its tensors are on {}", device));
  report.note(idle->site, "this op keeps its precision")
      .help(fmt::format("use the device type \"{}\", or move the tensors", device));
  note_device(report, *elsewhere);
}

}  // namespace

extern const Rule kRule{
    .code = "CL308",
    .name = "autocast-on-other-device",
    .severity = Severity::Warning,
    .events = on({EventKind::Call}),
    .check = check,
    .summary = "An autocast whose device type is not its tensors' on any machine.",
    .explanation =
        R"(Each device type has a switch of its own, and PyTorch gives no warning. CUDA autocast around tensors that fall back
to the CPU only where there is no GPU is not reported.)",
    .bad = R"(import torch

x = torch.ones(2, 2, device="cpu")
with torch.autocast("cuda", dtype=torch.bfloat16):
    y = x @ x
)",
    .good = R"(import torch

x = torch.ones(2, 2, device="cpu")
with torch.autocast("cpu", dtype=torch.bfloat16):
    y = x @ x
)",
};

}  // namespace castlint::rules::autocast_on_other_device
