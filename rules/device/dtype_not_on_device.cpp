#include <fmt/core.h>

#include "rules/promotion/history.h"
#include "rules/surroundings.h"

namespace castlint::rules::dtype_not_on_device {
namespace {

void check(const Event& event, const Value& made, Context& context) {
  const Origin* placed = made.facts.device_origin;
  if (!made.is(Kind::Tensor) || made.facts.dtype != Dtype::Float64 || made.facts.guessed()) return;
  const bool here = (placed != nullptr && placed->site.node == event.site.node) ||
                    (made.origin != nullptr && made.origin->site.node == event.site.node);
  if (!here) return;
  for (const Origin* typed = made.origin; typed != nullptr; typed = typed->previous) {
    if (is_under_test_of(typed->site, "mps")) return;
  }
  if (event.condition != 0 && event.stack != nullptr && is_under_test_of(event.site, "mps")) return;
  Report& report = context.report(event.site, "on Apple's GPUs this raises: MPS has no float64");
  note_dtype(report, made);
  report.note(placed != nullptr ? placed->previous : nullptr, "MPS is chosen here")
      .help("cast it to float32 before it is moved");
}

void check_options(const Event& call, Context& context) {
  for (size_t index = 0; index < call.result->options().size(); ++index) {
    const Value& made = *call.result->options()[index];
    if (made.facts.device == DeviceKind::Mps && !call.result->guard(index).dropped()) check(call, made, context);
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL317",
    .name = "dtype-not-on-device",
    .severity = Severity::Error,
    .events = on({EventKind::Call}),
    .check = check_options,
    .summary = "A float64 tensor is made on, or moved to, MPS.",
    .explanation =
        R"(Apple's GPUs have no float64, which is what NumPy makes by default. `.to(device).float()` casts too late.)",
    .bad = R"(import numpy as np
import torch

rewards = torch.from_numpy(np.zeros(4)).to("mps").float()
)",
    .good = R"(import numpy as np
import torch

rewards = torch.from_numpy(np.zeros(4)).float().to("mps")
)",
};

}  // namespace castlint::rules::dtype_not_on_device
