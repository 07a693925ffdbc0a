#include <fmt/core.h>

#include "rules/promotion/history.h"
#include "rules/training/optimizer_facts.h"

namespace castlint::rules::half_master_weights {
namespace {

void check(const Event& /*end*/, Context& context) {
  for_each_adaptive(context, Dtype::BFloat16, [&](const AdaptiveOptimizer& optimizer) {
    constexpr double kOrdinaryWeight = 0.05;
    const double rate = optimizer.setting(1, "lr", 1e-3).value_or(1);
    const double frozen_above = rate * 2 * info(Dtype::BFloat16).exact_integers;
    if (rate <= 0 || frozen_above > kOrdinaryWeight) return;
    Report& report =
        context.report(optimizer.making.site,
                       fmt::format("a step of {:g} is lost on every bfloat16 weight above {:.1g}", rate, frozen_above));
    note_dtype(report, optimizer.weight);
    report.help("keep the weights in float32 and use autocast, or take an optimizer that rounds stochastically");
  });
}

}  // namespace

extern const Rule kRule{
    .code = "CL420",
    .name = "half-master-weights",
    .severity = Severity::Warning,
    .opt_in = true,
    .events = on({EventKind::Training}),
    .check = check,
    .summary = "bfloat16 weights that are trained with a learning rate which their resolution mostly swallows.",
    .explanation =
        R"(Adam and its kin move each weight by about the learning rate, and bfloat16 rounds away a change of less than 1/512 of the
weight. It is reported when weights of 0.05 cannot move. Some projects accept that to save memory, so the rule is opt-in.)",
    .bad = R"(import torch

model = torch.nn.Linear(8, 8).bfloat16()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
model(torch.ones(8, dtype=torch.bfloat16)).sum().backward()
optimizer.step()
)",
    .good = R"(import torch

model = torch.nn.Linear(8, 8)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
model(torch.ones(8)).sum().backward()
optimizer.step()
)",
    .example_settings = R"(extend-select = ["CL420"])",
};

}  // namespace castlint::rules::half_master_weights
