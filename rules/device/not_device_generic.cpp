#include <fmt/core.h>

#include "analyzer/torch/factories.h"
#include "rules/device/stranded.h"

namespace castlint::rules::not_device_generic {
namespace {

bool is_made_by_default(const Event* maker) {
  return maker != nullptr && maker->kind == EventKind::Call && maker->callee->is(Kind::External) &&
         maker->arguments.named("device") == nullptr && torch_factory(maker->callee->text) != nullptr;
}

// A program that runs its model on the CPU has settled the question. A test has not.
void withdraw(const Event& op, Context& context) {
  if (contains(context.world().module.path().substr(context.world().project.root().size()), "/test")) return;
  const auto clear = [&](ValueRef tensor) {
    const Origin* placed = tensor->facts.device_origin;
    if (placed != nullptr && is_made_by_default(placed->event)) context.report(placed->site, "").withdraws = true;
  };
  for (const Argument& operand : op.operands) clear(operand.value);
  for (const Argument& given : op.arguments) {
    clear(given.value);
    std::ranges::for_each(given.value->items, clear);
  }
}

void check(const Event& event, Context& context) {
  if (event.ambient.host_model) return withdraw(event, context);
  const std::optional<Stranded> stranded = stranded_by(event, context);
  // Only a tensor that is on the CPU by default: one that was put there is the author's choice.
  if (!stranded || !stranded->by_stand_in || !one_of(stranded->cause, {Stranded::Made, Stranded::PlainAttribute}) ||
      !is_made_by_default(stranded->maker) || stranded->site.unit()->name.starts_with("test"))
    return;
  report_stranded(*stranded, event, context).rests_on(Certainty::StandIn);
}

}  // namespace

extern const Rule kRule{
    .code = "CL311",
    .name = "not-device-generic",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "A module that works only while it is on the CPU.",
    .explanation =
        R"(A method makes a tensor without `device=`, and combines it with the module's weights or with what they computed. That
raises as soon as a user moves the module, whether or not the project itself does. A model that the project's own
programs run on the CPU is not reported.)",
    .bad = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8))
)",
    .good = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8, device=x.device))
)",
};

}  // namespace castlint::rules::not_device_generic
