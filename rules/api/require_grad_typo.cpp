#include "rules/report.h"

namespace castlint::rules::require_grad_typo {
namespace {

void check(const Event& store, Context& context) {
  if (!store.node().is(NodeKind::Attribute) || store.name != "require_grad" ||
      store.receiver.value->find(Kind::Instance) != nullptr)
    return;
  const uint32_t end = store.node().span.end;
  context.report(store.site, "`require_grad` is no attribute of a tensor, so this freezes and unfreezes nothing")
      .help("write `requires_grad`")
      .fix(std::make_shared<Fix>(Fix{.edits = {{{end - 5, end - 5}, "s"}}, .no_numbers = "a misspelt name"}));
}

}  // namespace

extern const Rule kRule{
    .code = "CL606",
    .name = "require-grad-typo",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .opt_in = true,
    .reads_dead_code = true,
    .aliases = "TOR002",
    .events = on({EventKind::Store}),
    .check = check,
    .summary = "`require_grad` for `requires_grad`.",
    .explanation = R"(A tensor takes any new attribute, so the assignment raises nothing.)",
    .bad = R"(def freeze(model):
    for weight in model.parameters():
        weight.require_grad = False
)",
    .good = R"(def freeze(model):
    for weight in model.parameters():
        weight.requires_grad = False
)",
    .example_settings = R"(extend-select = ["CL606"])",
};

}  // namespace castlint::rules::require_grad_typo
