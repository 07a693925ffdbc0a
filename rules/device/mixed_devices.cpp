#include <fmt/core.h>

#include "rules/device/stranded.h"

namespace castlint::rules::mixed_devices {
namespace {

void check(const Event& event, Context& context) {
  const std::optional<Stranded> stranded = stranded_by(event, context);
  if (stranded && !one_of(stranded->cause, {Stranded::PlainContainer, Stranded::OptimizerState}) &&
      !stranded->by_stand_in)
    report_stranded(*stranded, event, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL309",
    .name = "mixed-devices",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL311",
    .events = on({EventKind::Op, EventKind::Library}),
    .per_machine = true,
    .check = check,
    .summary = "Tensors on different devices meet in one op, layer or model.",
    .explanation =
        R"(The op raises "Expected all tensors to be on the same device". Code that is tested without a GPU often has this
fault, since everything is then on the CPU. The finding stands on the line to change: where the model is built, the batch is
taken or the tensor is made. Every operand counts, such as a recurrent layer's state, the weights of a loss and a generator,
and so do two different GPUs. A 0-dim CPU tensor in arithmetic, a CPU index and the source of `copy_` are allowed.)",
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
