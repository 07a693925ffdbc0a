#include "rules/unused_suppression.h"

namespace castlint::rules::unused_suppression {

extern const Rule kRule{
    .code = "CL001",
    .name = "unused-suppression",
    .severity = Severity::Warning,
    .opt_in = true,
    .summary = "A suppression comment that suppresses nothing, or names no rule.",
    .explanation =
        R"(A comment is judged only when all the rules that it names are on, and its whole file could be read.)",
    .bad = R"(size = 3  # castlint: ignore[CL101]
)",
    .good = R"(size = 3
)",
    .example_settings = R"(extend-select = ["CL001"])",
};

}  // namespace castlint::rules::unused_suppression
