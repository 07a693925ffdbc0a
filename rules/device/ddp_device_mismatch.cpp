#include <fmt/core.h>

#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint::rules::ddp_device_mismatch {
namespace {

void check(const Event& event, Context& context) {
  if (event.name != "ddp" || meeting_of(event, context).device != DeviceKind::Cpu) return;
  // Without a GPU, a backend that is not known is most likely nccl, which would have ended the run before this.
  if (context.machine().gpus == 0 && !event.receiver.value->is(Kind::Str)) return;
  ValueRef ids = event.consumer->arguments.value(1, "device_ids");
  if (ids == nullptr || !ids->all([](const Value& option) { return option.known && !option.items.empty(); })) return;
  Report& report = context.report(
      event.site,
      fmt::format("{}, this raises: `device_ids` is given for a module that is on the CPU", machine_text(context)));
  note_device(report, *event.operands[0].value);
  report.help("move the module to its GPU first, or leave `device_ids` out on the CPU");
}

}  // namespace

extern const Rule kRule{
    .code = "CL306",
    .name = "ddp-device-mismatch",
    .severity = Severity::Error,
    .supersedes = "CL301",
    .events = on({EventKind::Collective}),
    .per_machine = true,
    .check = check,
    .summary = "`DistributedDataParallel` is given `device_ids` for a module that is on the CPU.",
    .explanation = R"(DDP does not move the module. It raises unless the parameters are already on a GPU.)",
    .bad = R"(import torch
from torch.nn.parallel import DistributedDataParallel

model = DistributedDataParallel(torch.nn.Linear(4, 4), device_ids=[0]).cuda()
)",
    .good = R"(import torch
from torch.nn.parallel import DistributedDataParallel

model = DistributedDataParallel(torch.nn.Linear(4, 4).cuda(), device_ids=[0])
)",
};

}  // namespace castlint::rules::ddp_device_mismatch
