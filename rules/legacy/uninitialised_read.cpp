#include <fmt/core.h>

#include "rules/legacy/reading.h"

namespace castlint::rules::uninitialised_read {
namespace {

void check(const Event& op, Context& context) {
  if (op.unwritten == nullptr) return;
  const Facts& facts = op.unwritten->facts;
  // On a later pass of a loop, a write further down may come first.
  if (!is_size(form_of(facts.allocation->arguments)) ||
      (op.in_branch_of_loop && context.used(facts.storage, Use::Written)))
    return;
  const Site made = facts.allocation->site;
  context
      .report(made,
              fmt::format("{} is uninitialised memory, and is read before anything is written to it", quoted(made)))
      .note(op.site, "it is read here")
      .help("use `torch.zeros` for a starting value, or `torch.tensor` if the argument was meant as data");
}

}  // namespace

extern const Rule kRule{
    .code = "CL110",
    .name = "uninitialised-read",
    .severity = Severity::Error,
    .supersedes = "CL101 CL104",
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "The result of a legacy size constructor is read before any write.",
    .explanation =
        R"(`torch.FloatTensor(1)` is one element of whatever the allocator had, not the number 1 and not zero. It is
often zero in a small test, and NaN hours into a run. A tensor that is stored, or handed to code that castlint does not
follow, counts as written.)",
    .bad = R"(import torch

total = torch.FloatTensor(1)
total = total + 0.5
)",
    .good = R"(import torch

total = torch.zeros(1)
total = total + 0.5
)",
};

}  // namespace castlint::rules::uninitialised_read
