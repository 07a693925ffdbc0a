#include <fmt/core.h>

#include <cmath>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/promotion/dtype_fixes.h"

namespace castlint::rules::half_overflow {
namespace {

bool overflows(const Argument& constant, Dtype dtype) {
  // Values just above the largest still round to it.
  const double limit = dtype == Dtype::Float16 ? 65520 : 0x1.FFp127;
  return one_of(constant.keyword, {"", "value", "fill_value", "other", "min", "max", "alpha", "input", "data"}) &&
         constant.value->all([&](const Value& option) {
           const double size = std::abs(option.number().value_or(0));
           return size >= limit && std::isfinite(size);
         });
}

// Where a caller writes the constant that a helper has only been given.
Site passed_at(const Event& op, const Argument& constant) {
  for (const CallStack* caller = op.stack; caller != nullptr && caller->event != nullptr; caller = caller->outer) {
    for (const Argument& given : caller->event->arguments) {
      if (given.value->id == constant.value->id && given.node != nullptr && is_literal(*given.node))
        return caller->call.at(*given.node);
    }
  }
  return {};
}

Report& report_overflow(const Event& event, const Argument& constant, const Value& tensor, Dtype dtype,
                        Context& context) {
  const double value = constant.value->options()[0]->number().value_or(0);
  const Site passed = passed_at(event, constant);
  Report& report = context.report(
      passed.node != nullptr ? passed : event.site,
      fmt::format("{:g} does not fit {}, whose largest value is {:g}", value, name_of(dtype), info(dtype).largest));
  if (passed.node != nullptr) report.note(event.site, "it is used here");
  note_dtype(report, tensor);
  return report.help("take the bound from `torch.finfo(x.dtype)`");
}

void check_factory(const Event& call, Context& context) {
  const bool full = call.calls("torch.full") || (call.name == "new_full" && call.callee->is(Kind::Method));
  const Argument* constant = full ? call.arguments.find(1, "fill_value")
                             : call.calls("torch.tensor") || call.name == "new_tensor" ? call.arguments.find(0, "data")
                                                                                       : nullptr;
  ValueRef made = constant == nullptr ? nullptr : witness(call.result, [](const Value& option) {
    return option.is(Kind::Tensor) && is_half(option.facts.dtype);
  });
  if (made != nullptr && overflows(*constant, made->facts.dtype))
    report_overflow(call, *constant, *made, made->facts.dtype, context);
}

void check(const Event& op, Context& context) {
  if (op.kind == EventKind::Call) return check_factory(op, context);
  const std::string_view name = op.op->base_name;
  const bool fills = one_of(name, {"masked_fill", "fill", "index_fill", "full_like", "where", "pad", "copy",
                                   "index_put", "__setitem__", "fill_diagonal"});
  if (!is_half(op.computed) || op.arguments.named("dtype") != nullptr ||
      (!fills && !one_of(name, {"add", "sub", "mul", "clamp", "clip", "clamp_min", "clamp_max"})))
    return;
  const auto tensor = std::find_if(op.operands.begin(), op.operands.end(),
                                   [&](const Argument& one) { return one.value->facts.dtype == op.computed; });
  for (const Argument& constant : op.arguments) {
    if (tensor == op.operands.end() || !overflows(constant, op.computed)) continue;
    // CUDA compares with the bound before it is narrowed.
    const bool clamps = one_of(name, {"clamp", "clip", "clamp_min", "clamp_max"});
    const DeviceKind device = tensor->value->facts.device;
    if (clamps && device == DeviceKind::Cuda) continue;
    Report& report = report_overflow(op, constant, *tensor->value, op.computed, context);
    // These do not raise, and give an infinity.
    if (one_of(name, {"add", "sub", "mul", "copy", "__setitem__"})) report.as_warning();
    if (clamps && device != DeviceKind::Cpu) report.as_warning();
    const bool negative = constant.value->number() < 0.0;
    std::optional<Proposal> proposal =
        constant.value->number() && name != "mul" && passed_at(op, constant).node == nullptr
            ? bound_constant(op, constant, negative ? "max" : "min", negative ? "min" : "max")
            : std::nullopt;
    if (!proposal) continue;
    Rewrite& rewrite = proposal->rewrite;
    rewrite.context = "$x.masked_fill($x > 0, $it)";
    rewrite.reference = fmt::format(
        "$x.double().masked_fill($x > 0, {}).clamp(torch.finfo($x.dtype).min, torch.finfo($x.dtype).max).to($x.dtype)",
        rewrite.before);
    report.propose(std::move(proposal));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL404",
    .name = "half-overflow",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op, EventKind::Call}),
    .stand_ins = StandIns::Also,
    .check = check,
    .summary = "A constant that does not fit the tensor's dtype.",
    .explanation =
        R"(float16 ends at 65504. `masked_fill`, `fill_`, `full` and, on the CPU, `clamp` raise for a larger constant. Arithmetic
and assignment give infinity, and then NaN, which is a warning.
`torch.finfo(torch.float32).min` does not fit bfloat16 either. Infinity itself is always accepted.

The fix keeps the constant where it fits, so float32 results do not change.)",
    .bad = R"(def hide(scores, blocked):
    scores = scores.half()
    return scores.masked_fill(blocked, -1e9)
)",
    .good = R"(import torch


def hide(scores, blocked):
    scores = scores.half()
    return scores.masked_fill(blocked, max(-1e9, torch.finfo(scores.dtype).min))
)",
};

}  // namespace castlint::rules::half_overflow
