#include <fmt/core.h>

#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint::rules::gloo_for_gpu_training {
namespace {

void check(const Event& event, Context& context) {
  const Meeting meeting = meeting_of(event, context);
  if (event.name != "ddp" || meeting.device != DeviceKind::Cuda || meeting.backend != "gloo" ||
      event.consumer->arguments.named("process_group") != nullptr)
    return;
  Report& report =
      context.report(event.site, fmt::format("{}, a CUDA model is trained over gloo", machine_text(context)));
  note_meeting(report, event);
  report.help("use nccl where it is available");
}

}  // namespace

extern const Rule kRule{
    .code = "CL310",
    .name = "gloo-for-gpu-training",
    .severity = Severity::Warning,
    .opt_in = true,
    .events = on({EventKind::Collective}),
    .per_machine = true,
    .check = check,
    .summary = "A CUDA model is trained over a default gloo group.",
    .explanation =
        R"(This is legal, and the usual set-up on Windows. gloo copies every gradient through the host, so it is slower than
nccl.)",
    .bad = R"(import torch

torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4).cuda())
)",
    .good = R"(import torch

torch.distributed.init_process_group("nccl")
torch.cuda.set_device(torch.distributed.get_node_local_rank())
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4).cuda())
)",
    .example_settings = R"(extend-select = ["CL310"])",
};

}  // namespace castlint::rules::gloo_for_gpu_training
