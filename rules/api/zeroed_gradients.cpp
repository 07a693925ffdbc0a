#include "rules/report.h"

namespace castlint::rules::zeroed_gradients {
namespace {

void check(const Event& call, Context& context) {
  const Argument* to_none = call.name == "zero_grad" ? call.arguments.find(0, "set_to_none") : nullptr;
  if (to_none != nullptr && to_none->node != nullptr && to_none->node->is(NodeKind::False))
    context.report(call.site, "this fills the gradients with zeros, where it could free them")
        .help("leave out `set_to_none=False`");
}

}  // namespace

extern const Rule kRule{
    .code = "CL612",
    .name = "zeroed-gradients",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR402",
    .events = on({EventKind::Call}),
    .check = check,
    .summary = "`zero_grad(set_to_none=False)`.",
    .explanation =
        R"(Freeing the gradients saves memory and a pass over them. An optimizer then skips a weight that gets none.)",
    .bad = R"(def reset(optimizer):
    optimizer.zero_grad(set_to_none=False)
)",
    .good = R"(def reset(optimizer):
    optimizer.zero_grad()
)",
    .example_settings = R"(extend-select = ["CL612"])",
};

}  // namespace castlint::rules::zeroed_gradients
