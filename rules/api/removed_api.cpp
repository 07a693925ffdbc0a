#include "rules/api/retired.h"

namespace castlint::rules::removed_api {
namespace {

void check(const Event& event, Context& context) { check_retired(event, Retirement::Removed, context); }

}  // namespace

extern const Rule kRule{
    .code = "CL601",
    .name = "removed-api",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .aliases = "TOR001 TOR004",
    .events = on({EventKind::Call, EventKind::Import}),
    .check = check,
    .summary = "A function, method or module that the target release has removed.",
    .explanation =
        R"(It is reported when every release that the project allows lacks it. Code under a test of the version, or in a `try`, is
left alone.)",
    .bad = R"(import torch

values, vectors = torch.eye(2).symeig()
)",
    .good = R"(import torch

values, vectors = torch.linalg.eigh(torch.eye(2))
)",
};

}  // namespace castlint::rules::removed_api
