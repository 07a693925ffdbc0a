#include "rules/promotion/history.h"

namespace castlint::rules::accidental_float64 {
namespace {

void check(const Event& op, Context& context) {
  const Value& result = *op.result;
  const bool widens = result.is(Kind::Tensor) && result.facts.dtype == Dtype::Float64 &&
                      result.facts.source == DtypeSource::Numpy && result.origin != nullptr &&
                      result.origin->event == &op;
  const auto single = [](const Argument& operand) {
    return operand.value->is(Kind::Tensor) && operand.value->facts.dtype == Dtype::Float32;
  };
  if (!widens || context.used(result.origin->id, Use::Settled) ||
      std::none_of(op.operands.begin(), op.operands.end(), single))
    return;
  context.report(op.site, "float64 from NumPy widens this float32 tensor")
      .note(creation_of(result), "float64 enters here")
      .help("call `.float()` on the tensor from NumPy, or make the array with `dtype=np.float32`");
}

}  // namespace

extern const Rule kRule{
    .code = "CL412",
    .name = "accidental-float64",
    .severity = Severity::Warning,
    .opt_in = true,
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "NumPy's float64 widens a float32 tensor, and no op refuses it.",
    .explanation =
        R"(The result takes twice the memory, and is many times slower on most GPUs. Some code wants the precision, so the rule is off
by default.)",
    .bad = R"(import numpy as np
import torch

noisy = torch.ones(4) + torch.from_numpy(np.random.rand(4))
)",
    .good = R"(import numpy as np
import torch

noisy = torch.ones(4) + torch.from_numpy(np.random.rand(4)).float()
)",
    .example_settings = R"(extend-select = ["CL412"])",
};

}  // namespace castlint::rules::accidental_float64
