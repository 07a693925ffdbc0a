#include <fmt/core.h>

#include "base/text.h"
#include "rules/report.h"

namespace castlint::rules::unapplied_skip_mark {
namespace {

// Whether a definition comes next.
bool stands_before_definition(Site mark) {
  const Node& statement = *mark.node->parent();
  const Node& block = *statement.parent();
  if (block.parent() != nullptr)
    return &statement != &block.back() && one_of((&statement + 1)->kind, {NodeKind::Function, NodeKind::Class});
  const Unit* unit = mark.unit();
  return block.size == 1 && unit != &mark.module->units().back() && unit[1].parent == unit->parent &&
         unit[1].kind != UnitKind::Statement;
}

void check(const Event& statement, Context& context) {
  const Value& mark = *statement.result;
  if (!mark.is(Kind::External) || !statement.general ||
      (!mark.text.starts_with("pytest.mark.") && !mark.text.starts_with("unittest.skip")))
    return;
  const uint32_t begin = statement.node().span.begin;
  const bool decorates = stands_before_definition(statement.site) && !statement.node().parenthesised();
  context.report(statement.site, fmt::format("on any machine, `{}` has no effect: it is built and dropped", mark.text))
      .help(decorates ? "put `@` before it"
                      : "use it as a decorator, assign it to `pytestmark`, or call `pytest.skip` or `self.skipTest`")
      .fix(decorates ? std::make_shared<Fix>(Fix{.edits = {{{begin, begin}, "@"}}, .no_numbers = "a missing `@`"})
                     : nullptr);
}

}  // namespace

extern const Rule kRule{
    .code = "CL307",
    .name = "unapplied-skip-mark",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .reads_dead_code = true,
    .events = on({EventKind::Discard}),
    .check = check,
    .summary = "A `pytest.mark` or `unittest.skip*` guard that is built as a statement and dropped.",
    .explanation =
        R"(Without its `@` the mark applies to nothing, so the test also runs on the machines that it was meant to skip.)",
    .bad = R"(import pytest
import torch

pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_kernel(): ...
)",
    .good = R"(import pytest
import torch


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_kernel(): ...
)",
};

}  // namespace castlint::rules::unapplied_skip_mark
