#include <fmt/core.h>

#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint::rules::ranks_share_a_gpu {
namespace {

// Any of these words, anywhere in the project, may give each rank a GPU of its own.
bool may_choose_gpu(const Project& project) {
  Footprint::lose_track();
  return std::ranges::any_of(project.modules(), [](const auto& module) {
    return module->mentions("set_device") || module->mentions("set_device_index") ||
           contains(module->source().text(), "_VISIBLE_DEVICES");
  });
}

void check(const Event& event, Context& context) {
  const Value& payload = *event.operands[0].value;
  const Origin* started = event.receiver.value->origin;
  if (meeting_of(event, context).backend != "nccl" || !payload.is(Kind::Tensor) || payload.facts.gpu != kCurrentGpu ||
      started == nullptr)
    return;
  const auto settles_it = [](const Event* call) {
    if (!call->calls("torch.distributed.init_process_group")) return false;
    ValueRef size = call->arguments.value(3, "world_size");
    return call->arguments.named("device_id") != nullptr || (size != nullptr && size->number() == 1.0);
  };
  const auto starts = [](const Event* call) { return call->calls("torch.distributed.init_process_group"); };
  if (std::ranges::none_of(context.events(), starts) || std::ranges::any_of(context.events(), settles_it) ||
      may_choose_gpu(context.world().project))
    return;
  context
      .report(started->site,
              "every rank of a machine uses its first GPU, which nccl refuses: nothing sets the current device")
      .note(payload.facts.device_origin, "this names CUDA with no index")
      .note(event.site, "the ranks meet here")
      .help("call `torch.cuda.set_device(local_rank)` first");
}

}  // namespace

extern const Rule kRule{
    .code = "CL316",
    .name = "ranks-share-a-gpu",
    .severity = Severity::Warning,
    .events = on({EventKind::Collective}),
    .per_machine = true,
    .check = check,
    .summary = "nccl with plain \"cuda\", in a project that never sets the current device.",
    .explanation =
        R"(Plain "cuda" is GPU 0 in every process, and nccl raises "Duplicate GPU detected". The code is right only with one rank
to a machine, or under a launcher that shows each rank one GPU.)",
    .bad = R"(import torch
import torch.distributed as dist

dist.init_process_group("nccl")
dist.all_reduce(torch.ones(1, device="cuda"))
)",
    .good = R"(import os

import torch
import torch.distributed as dist

dist.init_process_group("nccl")
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.all_reduce(torch.ones(1, device="cuda"))
)",
};

}  // namespace castlint::rules::ranks_share_a_gpu
