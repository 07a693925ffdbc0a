#include <fmt/core.h>

#include "base/text.h"
#include "rules/promotion/history.h"
#include "rules/surroundings.h"

namespace castlint::rules::kernel_not_in_release {
namespace {

// What the op table allows on CUDA, and these releases refused.
struct Gap {
  std::string_view ops;
  Dtype dtype;
  Version from;
  Version until;
};
constexpr Gap kGaps[] = {
    {"sort argsort msort", Dtype::Bool, {1, 9}, {2, 6}},
    {"triu tril", Dtype::BFloat16, {1, 9}, {2, 1}},
};

void check(const Event& op, Context& context) {
  const VersionRange& torch = context.versions().torch;
  if (!torch.below || context.versions().torch_is_hearsay || op.operands.empty()) return;
  const Value& tensor = *op.operands[0].value;
  for (const Gap& gap : kGaps) {
    if (tensor.facts.dtype != gap.dtype || tensor.facts.guessed() ||
        one_of(tensor.facts.device, {DeviceKind::Cpu, DeviceKind::Meta}) || !torch.all_have(gap.from) ||
        !torch.all_before(gap.until) || std::ranges::count(words(gap.ops), op.op->base_name) == 0 ||
        is_under_test_of(op.site, "cuda cpu device version") || is_in_try(op.site))
      continue;
    Report& report = context.report(
        op.site, fmt::format("on CUDA, `{}` raises for {} before PyTorch {}, and the project allows no later release",
                             op.op->base_name, name_of(gap.dtype), gap.until.text()));
    note_dtype(report, tensor);
    report.help("cast it to a wider dtype first");
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL422",
    .name = "kernel-not-in-release",
    .severity = Severity::Warning,
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "An op is given a dtype for which the pinned PyTorch has no CUDA kernel.",
    .explanation =
        R"(CUDA could not sort bool tensors before PyTorch 2.6, nor take a triangle of a bfloat16 one before 2.1. The CPU could, so tests
without a GPU pass. A tensor that is known to be on the CPU is not reported. The releases are taken from PyTorch's pull
requests, and have not been run on a GPU.)",
    .bad = R"(import torch


def padding_last(lengths: torch.Tensor):
    return torch.argsort(lengths == 0)
)",
    .good = R"(import torch


def padding_last(lengths: torch.Tensor):
    return torch.argsort((lengths == 0).to(torch.uint8))
)",
    .example_settings = R"(torch-version = "2.4")",
};

}  // namespace castlint::rules::kernel_not_in_release
