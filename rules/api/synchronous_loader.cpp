#include "rules/report.h"

namespace castlint::rules::synchronous_loader {
namespace {

void check(const Event& call, Context& context) {
  if (!call.calls("torch.utils.data.DataLoader") || call.arguments.spread()) return;
  const Argument* workers = call.arguments.find(5, "num_workers");
  if (workers == nullptr ||
      (workers->node != nullptr && workers->node->is(NodeKind::Integer) && workers->value->number() == 0.0))
    context.report(call.site, "this loader has no workers, so training waits for each batch")
        .help("give it `num_workers`");
}

}  // namespace

extern const Rule kRule{
    .code = "CL611",
    .name = "synchronous-loader",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR401",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "A `DataLoader` without workers.",
    .explanation = R"(Data that is already in memory needs none, which is why the rule is opt-in.)",
    .bad = R"(from torch.utils.data import DataLoader

loader = DataLoader(range(8))
)",
    .good = R"(from torch.utils.data import DataLoader

loader = DataLoader(range(8), num_workers=2)
)",
    .example_settings = R"(extend-select = ["CL611"])",
};

}  // namespace castlint::rules::synchronous_loader
