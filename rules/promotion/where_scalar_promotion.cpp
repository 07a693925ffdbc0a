#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "rules/promotion/history.h"

namespace castlint::rules::where_scalar_promotion {
namespace {

std::optional<Proposal> fill_like(const Event& op, const Argument& scalar, const Argument& tensor) {
  if (scalar.node == nullptr || tensor.node == nullptr || !is_pure(*tensor.node)) return std::nullopt;
  Proposal proposal{{scalar.node}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.holes.push_back(
      {"x", {.kinds = {"activation"}, .pure = true}, nullptr, std::string(op.site.at(*tensor.node).text())});
  rewrite.before = hole(rewrite, op.site, *scalar.node, "fraction");
  rewrite.after = fmt::format("torch.full_like($x, {})", rewrite.before);
  // What the old releases refuse, newer ones compute, and that is what was meant.
  rewrite.context = "torch.where($x > 0, $x, $it)";
  rewrite.assumes = {"device"};
  return proposal;
}

void check(const Event& op, Context& context) {
  if (op.op->name != "torch.where" || op.operands.size() != 2 ||
      !context.versions().torch.all_before(kWherePromotesSince) || context.versions().torch_is_hearsay)
    return;
  const bool first = op.operands[0].value->is(Kind::Float);
  const Argument& scalar = op.operands[first ? 0 : 1];
  const Argument& tensor = op.operands[first ? 1 : 0];
  const bool is_tensor = tensor.value->is(Kind::Tensor) || tensor.value->is(Kind::Unknown);
  if (!scalar.value->is(Kind::Float) || !is_tensor || tensor.value->facts.dtype == Dtype::Float64) return;
  context
      .report(op.site,
              "before PyTorch 1.12, `torch.where` takes a Python float for float64, and raises beside any other dtype")
      .help("pass a tensor, or use `masked_fill`")
      .propose(fill_like(op, scalar, tensor));
}

}  // namespace

extern const Rule kRule{
    .code = "CL410",
    .name = "where-scalar-promotion",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op}),
    .stand_ins = StandIns::Also,
    .check = check,
    .summary = "`torch.where` with a Python float, when the project's PyTorch is older than 1.12.",
    .explanation =
        R"(Those releases do not promote in `where`. The release comes from the `torch-version` setting, or else from the project's
pins when they allow nothing from 1.12 on.)",
    .bad = R"(import torch


def lowest(values, keep):
    return torch.where(keep, values, float("inf")).min()
)",
    .good = R"(import torch


def lowest(values, keep):
    return torch.where(keep, values, torch.full_like(values, float("inf"))).min()
)",
    .example_settings = R"(torch-version = "1.10")",
};

}  // namespace castlint::rules::where_scalar_promotion
