#include <fmt/core.h>

#include "base/text.h"
#include "rules/report.h"

namespace castlint::rules::aliased_submodule {
namespace {

void check(const Event& import, Context& context) {
  const Node& alias = import.node();
  if (alias.parent()->is(NodeKind::Import) && alias.op == Op::As && alias[0].text() == last_component(alias.text()) &&
      one_of(alias.text(), {"torchvision.datasets", "torchvision.models", "torchvision.transforms"}))
    context.report(import.site, "this alias repeats the name of the module")
        .help(fmt::format("write `from torchvision import {}`", alias[0].text()));
}

}  // namespace

extern const Rule kRule{
    .code = "CL610",
    .name = "aliased-submodule",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR203",
    .events = on({EventKind::Import}),
    .check = check,
    .summary = "`import torchvision.models as models`.",
    .explanation = R"(torchvision's own documentation writes `from torchvision import models`.)",
    .bad = R"(import torchvision.models as models
)",
    .good = R"(from torchvision import models
)",
    .example_settings = R"(extend-select = ["CL610"])",
};

}  // namespace castlint::rules::aliased_submodule
