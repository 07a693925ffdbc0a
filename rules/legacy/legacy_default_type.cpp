#include "rules/legacy/class_target.h"

namespace castlint::rules::legacy_default_type {
namespace {

void check(const Event& call, Context& context) {
  if (!call.calls("torch.set_default_tensor_type") || call.indirect) return;
  Report& report = context.report(call.site, "`torch.set_default_tensor_type` is deprecated");
  report.help(
      "use `torch.set_default_dtype`, and move tensors to the GPU explicitly: `torch.set_default_device` does not "
      "reach `torch.Tensor(...)` or other threads");
  // Setting a CPU type also undoes a CUDA one, which `set_default_dtype` does not.
  if (call.arguments.size() != 1 || call.arguments.positional() != 1 || context.world().defaults.cuda_tensor_type())
    return;
  Proposal proposal{{&call.node()}, true};
  const Argument& type = call.arguments[0];
  const std::optional<ClassTarget> target = class_target(call.site.at(*type.node), type.value, context, proposal);
  if (!target || target->cuda || !is_float(target->known)) return;
  proposal.rewrite.before = call_source("torch.set_default_tensor_type", {target->before});
  proposal.rewrite.after = call_source("torch.set_default_dtype", {target->dtype});
  report.help("use `torch.set_default_dtype`").propose(std::move(proposal));
}

}  // namespace

extern const Rule kRule{
    .code = "CL103",
    .name = "legacy-default-type",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .reads_dead_code = true,
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "A call of `torch.set_default_tensor_type`.",
    .explanation =
        R"(It is deprecated, and a CUDA type sends every new tensor to the GPU, which breaks a shuffling `DataLoader`.

A CPU type is the same as `torch.set_default_dtype`. A CUDA type has no exact successor, so a project that sets one gets
no fix.)",
    .bad = R"(import torch

torch.set_default_tensor_type(torch.DoubleTensor)
)",
    .good = R"(import torch

torch.set_default_dtype(torch.float64)
)",
};

}  // namespace castlint::rules::legacy_default_type
