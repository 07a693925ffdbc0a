#include "rules/api/retired.h"

namespace castlint::rules::discouraged_api {
namespace {

void check(const Event& event, Context& context) { check_retired(event, Retirement::Discouraged, context); }

}  // namespace

extern const Rule kRule{
    .code = "CL604",
    .name = "discouraged-api",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR101 TOR103",
    .events = on({EventKind::Call, EventKind::Import}),
    .check = check,
    .summary = "A function that only PyTorch's documentation calls deprecated.",
    .explanation =
        R"(`torch.norm`, `torch.svd` and a few more run without a warning, and no release is named for their removal.)",
    .bad = R"(import torch

size = torch.norm(torch.ones(2))
)",
    .good = R"(import torch

size = torch.linalg.vector_norm(torch.ones(2))
)",
    .example_settings = R"(extend-select = ["CL604"])",
};

}  // namespace castlint::rules::discouraged_api
