#include "rules/api/retired.h"

namespace castlint::rules::private_api {
namespace {

void check(const Event& event, Context& context) { check_retired(event, Retirement::Private, context); }

}  // namespace

extern const Rule kRule{
    .code = "CL605",
    .name = "private-api",
    .severity = Severity::Warning,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR104 TOR105",
    .events = on({EventKind::Call, EventKind::Import}),
    .check = check,
    .summary = "A private name for something that has a public one.",
    .explanation = R"(Private modules may move in any release.)",
    .bad = R"(from torch.utils.data._utils.collate import default_collate
)",
    .good = R"(from torch.utils.data import default_collate
)",
    .example_settings = R"(extend-select = ["CL605"])",
};

}  // namespace castlint::rules::private_api
