#include <fmt/core.h>

#include "base/text.h"
#include "rules/promotion/history.h"

namespace castlint::rules::unsupported_dtype {
namespace {

// The op table shows what the CPU lacks. These ops lack a half kernel on CUDA too, except float16 FFT.
bool lacks_kernel(const Event& op, const Facts& input) {
  const std::string_view name = op.op->base_name;
  if (!is_half(op.computed) || op.op->result_letter(op.computed) != '-') return false;
  if (op.op->name.starts_with("torch.fft.") || one_of(name, {"polar", "view_as_complex", "complex"}))
    return op.computed == Dtype::BFloat16 || input.device == DeviceKind::Cpu;
  return op.op->name.starts_with("torch.linalg.") ||
         one_of(name, {"numpy", "quantile", "inverse", "pinverse", "cholesky", "det", "logdet", "svd"});
}

std::optional<Proposal> widen_operand(const Event& op) {
  const Argument& input = op.operands[0];
  if (op.operands.size() != 1 || input.node == nullptr || !op.node().span.contains(input.node->span) ||
      one_of(op.op->returns, {Returns::Many, Returns::Stateful}))
    return std::nullopt;
  Proposal proposal{{input.node}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.before = rewrite.hole(*input.node, {.kinds = {"brain"}});
  rewrite.after = as_receiver(rewrite.before, op.site, *input.node) + ".float()";
  const std::string_view name = op.op->base_name;
  const std::string function =
      op.op->name.starts_with("Tensor.") ? fmt::format("torch.{}", name) : std::string(op.op->name);
  rewrite.context = name == "numpy" ? "torch.from_numpy($it.numpy())"
                                    : fmt::format("{}($it{}).real", function, name == "quantile" ? ", 0.5" : "");
  rewrite.reference =
      replace_all(rewrite.context, "$it", rewrite.before + ".double()") + (name == "matrix_rank" ? "" : ".float()");
  rewrite.assumes = {"dtype", "device"};
  return proposal;
}

void check(const Event& op, Context& context) {
  if (op.operands.empty()) return;
  const Value& input = *op.operands[0].value;
  if (!lacks_kernel(op, input.facts) || input.facts.guessed()) return;
  const std::string_view name = op.op->base_name;
  Report& report = context.report(
      op.site, name == "numpy" ? "this raises: NumPy has no bfloat16"
                               : fmt::format("`{}` raises: it has no kernel for {}", name, name_of(op.computed)));
  note_dtype(report, input);
  report.help("call `.float()` first").propose(widen_operand(op));
}

}  // namespace

extern const Rule kRule{
    .code = "CL407",
    .name = "unsupported-dtype",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "An op that has no kernel for a half dtype: `.numpy()` on bfloat16, FFT, or linear algebra.",
    .explanation =
        R"(NumPy has no bfloat16, and the FFT and LAPACK libraries behind PyTorch compute only in float32 and float64. float16 FFT
exists on CUDA, so it is reported only for a tensor that is known to be on the CPU.)",
    .bad = R"(def export(logits):
    return logits.bfloat16().cpu().numpy()
)",
    .good = R"(def export(logits):
    return logits.bfloat16().cpu().float().numpy()
)",
};

}  // namespace castlint::rules::unsupported_dtype
