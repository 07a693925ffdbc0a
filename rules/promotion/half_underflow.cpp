#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "rules/promotion/dtype_fixes.h"

namespace castlint::rules::half_underflow {
namespace {

void check(const Event& use, Context& context) {
  const std::string_view name = use.op->base_name;
  const bool divides = one_of(name, {"div", "divide", "true_divide"}) && use.operands.size() == 2;
  if (use.operands.empty() || (!divides && !one_of(name, {"log", "log2", "log10", "rsqrt", "reciprocal"}))) return;
  const Value& guarded = *use.operands[divides ? 1 : 0].value;
  const Event* op = guarded.facts.epsilon;
  if (op == nullptr || op->computed != Dtype::Float16 || !op->certain()) return;
  for (const Argument& epsilon : op->arguments) {
    const double size = std::abs(epsilon.value->number().value_or(0));
    if (size == 0 || size >= kSmallestFloat16) continue;
    Report& report = context.report(
        op->site, fmt::format("{:g} is zero in float16, so it does not keep this value away from zero", size));
    report.note(use.site, divides ? "it is a divisor here" : fmt::format("it reaches `{}` here", name));
    note_dtype(report, guarded);
    std::optional<Proposal> proposal = bound_constant(*op, epsilon, "max", "tiny");
    if (proposal) {
      proposal->rewrite.context = "$x / ($x.abs() + $it)";
      proposal->rewrite.reference =
          fmt::format("($x.double() / ($x.double().abs() + {})).to($x.dtype)", proposal->rewrite.before);
    }
    report.help("compute this in float32, or take the epsilon from `torch.finfo(x.dtype).tiny`")
        .propose(std::move(proposal));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL405",
    .name = "half-underflow",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op}),
    .stand_ins = StandIns::Also,
    .check = check,
    .summary = "An epsilon in a divisor or logarithm that is zero in float16.",
    .explanation =
        R"(Anything below about 3e-8 rounds to zero in float16, so `+ 1e-8` and `clamp(min=1e-8)` guard nothing, and a zero gives NaN
or infinity. bfloat16 holds such values.)",
    .bad = R"(def normalise(x):
    x = x.half()
    return x / (x.abs() + 1e-8)
)",
    .good = R"(import torch


def normalise(x):
    x = x.half()
    return x / (x.abs() + max(1e-8, torch.finfo(x.dtype).tiny))
)",
};

}  // namespace castlint::rules::half_underflow
