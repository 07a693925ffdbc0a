#include "rules/report.h"

namespace castlint::rules::unscoped_library {
namespace {

void check(const Event& call, Context& context) {
  if (call.calls("torch.library.Library"))
    context.report(call.site, "what this library registers stays until it is collected")
        .help("in a test, use `torch.library._scoped_library`");
}

}  // namespace

extern const Rule kRule{
    .code = "CL613",
    .name = "unscoped-library",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR901",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`torch.library.Library`, for test files.",
    .explanation = R"(Select it only for tests: elsewhere, registrations are meant to last.)",
    .bad = R"(import torch

library = torch.library.Library("mine", "DEF")
)",
    .good = R"(import torch

with torch.library._scoped_library("mine", "DEF") as library:
    pass
)",
    .example_settings = R"(extend-select = ["CL613"])",
};

}  // namespace castlint::rules::unscoped_library
