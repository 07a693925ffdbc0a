#include "rules/api/retired.h"

namespace castlint::rules::deprecated_api {
namespace {

void check(const Event& event, Context& context) { check_retired(event, Retirement::Deprecated, context); }

}  // namespace

extern const Rule kRule{
    .code = "CL602",
    .name = "deprecated-api",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .reads_dead_code = true,
    .aliases = "TOR101 TOR103 TOR202",
    .events = on({EventKind::Call, EventKind::Import}),
    .check = check,
    .summary = "A function or method that warns of its removal.",
    .explanation =
        R"(It is reported once every release that the project allows has its replacement. The fix for `torch.range` keeps the dtype.)",
    .bad = R"(import torch

steps = torch.range(0, 4)
)",
    .good = R"(import torch

steps = torch.arange(0, 5, dtype=torch.get_default_dtype())
)",
};

}  // namespace castlint::rules::deprecated_api
