#include "rules/report.h"

namespace castlint::rules::implicit_reentrant {
namespace {

void check(const Event& call, Context& context) {
  const auto may_give_it = [](const Argument& given) { return given.stars == 2 || given.keyword == "use_reentrant"; };
  if (call.calls("torch.utils.checkpoint.checkpoint") && std::ranges::none_of(call.arguments, may_give_it) &&
      context.versions().torch.all_have({1, 11}))
    context.report(call.site, "`checkpoint` is not given `use_reentrant`")
        .help("give it `use_reentrant=False`, or `True` to keep what it does");
}

}  // namespace

extern const Rule kRule{
    .code = "CL607",
    .name = "implicit-reentrant",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR003",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`checkpoint` without `use_reentrant`.",
    .explanation =
        R"(PyTorch warns that the default will go. The reentrant form gives no gradients when no input requires one.)",
    .bad = R"(from torch.utils.checkpoint import checkpoint


def run(layer, x):
    return checkpoint(layer, x)
)",
    .good = R"(from torch.utils.checkpoint import checkpoint


def run(layer, x):
    return checkpoint(layer, x, use_reentrant=False)
)",
    .example_settings = R"(extend-select = ["CL607"])",
};

}  // namespace castlint::rules::implicit_reentrant
