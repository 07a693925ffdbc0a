#include "rules/promotion/history.h"
#include "rules/registry.h"
#include "rules/surroundings.h"

namespace castlint::rules::not_dtype_generic {
namespace {

void check(const Event& event, Context& context) {
  if (context.scenario().half == Dtype::Unknown) return;
  if (event.kind == EventKind::Return) return find_rule("CL402")->check(event, context);
  if (event.refusal != Refusal::MixedDtypes || !is_half(event.partner.value->facts.dtype) ||
      is_half(event.culprit.value->facts.dtype))
    return;
  for (const Origin* step = event.culprit.value->origin; step != nullptr; step = step->previous) {
    if (context.used(step->id, Use::CastIfNeeded)) return;
  }
  // A cast that depends on the dtypes was written with them in mind, and a new parameter is cast by whoever adds it.
  const Origin* made = creation_of(*event.culprit.value);
  const Event* user = made != nullptr && made->event != nullptr ? made->event->consumer : nullptr;
  if (made == nullptr || (user != nullptr && user->calls("torch.nn.Parameter")) ||
      (event.culprit.value->facts.source == DtypeSource::Explicit &&
       is_under_test_of(made->site, "dtype fp32 float32 sparse")))
    return;
  find_rule("CL401")->check(event, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL413",
    .name = "not-dtype-generic",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op, EventKind::Return}),
    .stand_ins = StandIns::Only,
    .check = check,
    .summary = "Code that works only in float32, in a library whose users cast it to half precision.",
    .explanation =
        R"(A tensor that is float32 by default, or by an upcast that is never undone, meets the weights or what they computed. That raises
in a matrix product, and elsewhere silently widens the result. These are the faults of CL401 and CL402, where no caller in
the project shows the half precision and `assume-half` supplies it.)",
    .bad = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8, device=x.device))
)",
    .good = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8, device=x.device, dtype=x.dtype))
)",
    .example_settings = R"(assume-half = ["bf16"])",
};

}  // namespace castlint::rules::not_dtype_generic
