#include <fmt/core.h>

#include "analyzer/torch/backends.h"
#include "rules/device/placement.h"

namespace castlint::rules::cuda_on_gloo {
namespace {

bool is_cuda_on_gloo(const Event& event, const Context& context) {
  if (event.kind != EventKind::Collective || !event.reachable) return false;
  const Meeting meeting = meeting_of(event, context);
  return meeting.device == DeviceKind::Cuda && meeting.backend == "gloo";
}

bool fails(const Event& event) {
  const Collective* collective = find_collective(event.name);
  return event.name == "mesh" || (collective != nullptr && !collective->gloo_takes_cuda);
}

void check(const Event& event, Context& context) {
  if (!is_cuda_on_gloo(event, context)) return;
  const auto is_error = [&](const Event* other) { return is_cuda_on_gloo(*other, context) && fails(*other); };
  const bool declared = event.name == "device_type" && std::ranges::none_of(context.events(), is_error);
  if (!declared && !fails(event)) return;
  const std::string fault = declared || event.name == "mesh"
                                ? "the device type is cuda"
                                : fmt::format("`{}` is given a CUDA tensor, which gloo cannot take there", event.name);
  Report& report =
      context.report(event.site, fmt::format("{}, the backend is gloo and {}", machine_text(context), fault));
  note_meeting(report, event);
  report.help(declared || event.name == "mesh" ? "choose the backend from the device type: nccl for cuda"
                                               : "use nccl, or copy the tensor to the CPU first");
  if (declared) report.as_warning();
}

}  // namespace

extern const Rule kRule{
    .code = "CL302",
    .name = "cuda-on-gloo",
    .severity = Severity::Error,
    .events = on({EventKind::Collective}),
    .per_machine = true,
    .check = check,
    .summary = "A \"cuda\" mesh, or a CUDA send, receive or coalesced call, on gloo.",
    .explanation =
        R"(gloo carries CUDA tensors for `all_reduce`, `broadcast` and most other collectives, and those are not reported. It
hands the device pointer of a send or receive to its transport unchecked, and the coalesced calls that a mesh relies
on fail too. Where none of these is seen, a variable or attribute named `device_type` that is "cuda" beside a
default gloo group gives a warning.

The usual cause is two hardware guards, one for the backend and one for the device, that disagree on some machine.)",
    .bad = R"(import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh

dist.init_process_group("nccl" if torch.cuda.device_count() > 1 else "gloo")
mesh = init_device_mesh("cuda" if torch.cuda.is_available() else "cpu", (1,))
)",
    .good = R"(import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh

device_type = "cuda" if torch.cuda.is_available() else "cpu"
dist.init_process_group("nccl" if device_type == "cuda" else "gloo")
mesh = init_device_mesh(device_type, (1,))
)",
};

}  // namespace castlint::rules::cuda_on_gloo
