#include <fmt/core.h>

#include "base/text.h"
#include "rules/report.h"

namespace castlint::rules::imprecise_formula {
namespace {

bool is_one(const Node& node) {
  return one_of(node.kind, {NodeKind::Integer, NodeKind::Float}) && one_of(node.text(), {"1", "1.", "1.0"});
}

// The function that should take the place of this call and what is around it; empty for none.
std::string_view better_for(const Event& call) {
  const Node& outer = *call.node().parent();
  if (call.calls("torch.exp"))
    return outer.is(NodeKind::Binary) && outer.op == Op::Subtract && is_one(outer[1]) ? "expm1" : "";
  if (!call.calls("torch.log") || call.arguments.size() != 1 || call.arguments[0].node == nullptr) return "";
  const Node& given = *call.arguments[0].node;
  if (given.is(NodeKind::Binary) && given.op == Op::Add && (is_one(given[0]) || is_one(given[1]))) return "log1p";
  const Event* sum = call.arguments[0].producer;
  const bool of_powers = sum != nullptr && sum->calls("torch.sum") && sum->arguments.find(1, "dim") != nullptr &&
                         sum->arguments[0].producer != nullptr && sum->arguments[0].producer->calls("torch.exp");
  return of_powers ? "logsumexp" : "";
}

void check(const Event& call, Context& context) {
  if (const std::string_view better = call.indirect ? "" : better_for(call); !better.empty())
    context.report(call.site, fmt::format("this loses precision that `torch.{}` keeps", better))
        .help(fmt::format("use `torch.{}`", better));
}

}  // namespace

extern const Rule kRule{
    .code = "CL609",
    .name = "imprecise-formula",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR106 TOR107 TOR108",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`log(1 + x)`, `exp(x) - 1` or `log(sum(exp(x)))`.",
    .explanation = R"(The first two round a small `x` away, and the third overflows for a large one.)",
    .bad = R"(import torch

y = torch.log(1 + torch.rand(2))
)",
    .good = R"(import torch

y = torch.log1p(torch.rand(2))
)",
    .example_settings = R"(extend-select = ["CL609"])",
};

}  // namespace castlint::rules::imprecise_formula
