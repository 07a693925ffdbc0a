#include <fmt/core.h>

#include "analyzer/torch/backends.h"
#include "base/text.h"
#include "rules/device/placement.h"
#include "rules/promotion/history.h"

namespace castlint::rules::mixed_devices {
namespace {

// Whether a condition that is not known decides where this operand is.
bool is_conditional(const Event& op, const Value& operand) {
  const auto varies = [&](ValueRef whole) {
    return whole != nullptr && whole->find([&](const Value& option) { return option.id == operand.id; }) != nullptr &&
           !whole->all([&](const Value& option) { return option.facts.device == operand.facts.device; });
  };
  return (op.consumer != nullptr && varies(op.consumer->receiver.value)) ||
         std::ranges::any_of(op.arguments, [&](const Argument& given) { return varies(given.value); });
}

void check(const Event& op, Context& context) {
  if (!is_provided_for(op, context) || context.machine().gpus == 0 || !op.name.empty() || mixes_devices(*op.op)) return;
  ValueRef host = nullptr;
  ValueRef gpu = nullptr;
  for (const Arguments& given : {op.operands, op.arguments}) {
    for (const Argument& operand : given) {
      const Value& tensor = *operand.value;
      if (!tensor.is(Kind::Tensor) || tensor.facts.maybe_module || context.used(tensor.id, Use::Replaced)) continue;
      if (tensor.origin != nullptr && is_placeholder(*creation_of(tensor))) continue;
      // A tensor that a flag leaves on the CPU, beside one that is always on the GPU, only shows that the flag is
      // needed.
      if (tensor.facts.device == DeviceKind::Cpu && tensor.facts.rank.dimensioned() && !is_conditional(op, tensor))
        host = &tensor;
      if (tensor.facts.device == DeviceKind::Cuda) gpu = &tensor;
    }
  }
  if (host == nullptr || gpu == nullptr) return;
  Report& report = context.report(op.site, fmt::format("{}, `{}` raises: it is given a CPU tensor and a CUDA tensor",
                                                       machine_text(context), op.op->base_name));
  note_device(report, *host);
  note_device(report, *gpu);
  report.help("make the CPU tensor with `device=` of the other; a module's constant belongs in `register_buffer`");
}

}  // namespace

extern const Rule kRule{
    .code = "CL309",
    .name = "mixed-devices",
    .severity = Severity::Error,
    .events = on({EventKind::Op}),
    .per_machine = true,
    .check = check,
    .summary = "A CPU tensor with dimensions and a CUDA tensor meet in one op.",
    .explanation =
        R"(The op raises "Expected all tensors to be on the same device". Code that is tested without a GPU often has this
fault, since both tensors are then on the CPU. A 0-dim CPU tensor, an index and the source of `copy_` are allowed.)",
    .bad = R"(import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
y = torch.ones(4, device=device) + torch.arange(4)
)",
    .good = R"(import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
y = torch.ones(4, device=device) + torch.arange(4, device=device)
)",
};

}  // namespace castlint::rules::mixed_devices
