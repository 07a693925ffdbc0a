#include <fmt/core.h>

#include "rules/promotion/history.h"

namespace castlint::rules::positions_in_half {
namespace {

void report_rounding(const Event& event, uint32_t largest, const Value& half, Context& context) {
  const DtypeInfo& dtype = info(half.facts.dtype);
  if (largest <= dtype.exact_integers) return;
  Report& report =
      context.report(event.site, fmt::format("positions up to {} are rounded in {}, which counts exactly only to {}",
                                             largest, dtype.name, dtype.exact_integers));
  note_dtype(report, half);
  report.note(event.ambient.autocast.origin, "autocast is on here")
      .help("compute positions in float32, outside autocast, and cast the result");
}

bool is_written_upcast(const Argument& operand) {
  return operand.producer != nullptr && operand.producer->name == "float";
}

void check(const Event& event, Context& context) {
  const bool counts = event.calls("torch.arange");
  if ((event.kind == EventKind::Call && !counts)) return;
  ValueRef half =
      witness(event.result, [](const Value& option) { return option.is(Kind::Tensor) && is_half(option.facts.dtype); });
  if (half == nullptr) return;
  if (counts) return report_rounding(event, half->facts.largest, *half, context);
  for (const Argument& operand : event.operands) {
    const Facts& facts = operand.value->facts;
    const bool narrowed = facts.largest > 0 && !facts.ids && !is_half(facts.dtype);
    if (narrowed && facts.largest > info(half->facts.dtype).exact_integers)
      return report_rounding(event, facts.largest, *half, context);
  }
  if (event.ambient.autocast.on == true && event.operands.size() == 2 &&
      std::all_of(event.operands.begin(), event.operands.end(), is_written_upcast)) {
    context
        .report(event.site,
                fmt::format("autocast undoes `.float()`, and computes this in {}", name_of(half->facts.dtype)))
        .note(event.ambient.autocast.origin, "autocast is on here")
        .help("put it under `torch.autocast(device_type, enabled=False)`");
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL406",
    .name = "positions-in-half",
    .severity = Severity::Warning,
    .events = on({EventKind::Op, EventKind::Call}),
    .calls = Calls::OfLibraries,
    .stand_ins = StandIns::Also,
    .check = check,
    .summary = "Positions or timesteps beyond what a half dtype counts exactly, or a `.float()` that autocast undoes.",
    .explanation =
        R"(Integers are exact up to 256 in bfloat16 and 2048 in float16. Beyond that, neighbouring positions become the same number:
`arange(4096)` has 769 distinct values in bfloat16. Autocast narrows the operands of a matrix product even after an
explicit `.float()`.)",
    .bad = R"(import torch

steps = torch.arange(4096, dtype=torch.bfloat16)
)",
    .good = R"(import torch

steps = torch.arange(4096, dtype=torch.float32)
)",
};

}  // namespace castlint::rules::positions_in_half
