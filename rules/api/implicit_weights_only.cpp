#include "rules/report.h"

namespace castlint::rules::implicit_weights_only {
namespace {

void check(const Event& call, Context& context) {
  const VersionRange& torch = context.versions().torch;
  const auto may_give_it = [](const Argument& given) { return given.stars == 2 || given.keyword == "weights_only"; };
  if (call.calls("torch.load") && std::ranges::none_of(call.arguments, may_give_it) &&
      !(torch.known() && torch.all_have({2, 6})))
    context.report(call.site, "before PyTorch 2.6, this runs any code that the file names")
        .help("give it `weights_only=True`, or `False` for a file that you trust");
}

}  // namespace

extern const Rule kRule{
    .code = "CL608",
    .name = "implicit-weights-only",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR102",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`torch.load` without `weights_only`.",
    .explanation = R"(It is not reported where the project requires PyTorch 2.6, which made `True` the default.)",
    .bad = R"(import torch

state = torch.load("weights.pt")
)",
    .good = R"(import torch

state = torch.load("weights.pt", weights_only=True)
)",
    .example_settings = R"(extend-select = ["CL608"])",
};

}  // namespace castlint::rules::implicit_weights_only
