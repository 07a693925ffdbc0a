#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "rules/promotion/dtype_fixes.h"

namespace castlint::rules::integer_wraps_or_truncates {
namespace {

// uint8 is also the dtype of masks in older code, and of packed bits, where wrapping cannot happen or is meant.
bool holds_levels(const Value& tensor) {
  if (!tensor.is(Kind::Tensor) || tensor.facts.dtype != Dtype::UInt8 || tensor.facts.guessed() ||
      tensor.facts.rank.scalar())
    return false;
  const Event* made = tensor.origin != nullptr ? tensor.origin->event : nullptr;
  if (made == nullptr || made->kind != EventKind::Call) return made == nullptr;
  const auto is_mask = [](const Value& source) { return source.facts.dtype == Dtype::Bool; };
  const std::string_view name = made->name.empty() ? last_component(made->callee->text) : made->name;
  if (made->receiver.node != nullptr && made->receiver.node->is(NodeKind::Compare)) return false;
  return !contains(name, "ones") && !contains(name, "zeros") && !one_of(name, {"eye", "byte"}) &&
         (made->receiver.value == nullptr || made->receiver.value->find(is_mask) == nullptr);
}

void check_wrap(const Event& op, Context& context) {
  const std::string_view name = op.op->base_name;
  const Argument& first = op.operands[0];
  const Value& other = *op.operands[op.operands.size() - 1].value;
  const bool subtracts = one_of(name, {"sub", "subtract"}) && op.operands.size() == 2 &&
                         (holds_levels(other) || other.number() == 128.0 || other.number() == 127.0);
  const bool squares = name == "square" || (name == "pow" && other.number() >= 2.0);
  // The square of a difference is mended with the difference.
  const bool of_difference =
      first.node != nullptr && first.node->is(NodeKind::Binary) && first.node->op == Op::Subtract;
  if ((!subtracts && (!squares || of_difference)) || !holds_levels(*first.value)) return;
  // The larger of two is chosen, before or afterwards, or only equality matters.
  const Node& user = *op.node().parent();
  const std::string_view use = user.is(NodeKind::Call)        ? user[0].text()
                               : user.is(NodeKind::Attribute) ? user.text()
                                                              : "";
  if (one_of(use, {"where", "any", "bool", "nonzero", "count_nonzero"}) ||
      (first.producer != nullptr && one_of(first.producer->name, {"max", "maximum", "clamp", "clamp_min"})))
    return;
  // Elsewhere the result may have to stay an image.
  const bool measures = one_of(use, {"float", "double", "mean", "sum", "pow", "square"}) ||
                        (user.is(NodeKind::Binary) && one_of(user.op, {Op::Power, Op::Divide}));
  Report& report = context.report(op.site, subtracts ? "a negative difference wraps around in uint8: 3 - 5 is 254"
                                                     : "a square above 255 wraps around in uint8: 16 ** 2 is 0");
  note_dtype(report, *first.value);
  std::optional<Proposal> proposal =
      measures && op.op->returns != Returns::Self ? cast_operand(op, first, Dtype::Float32) : std::nullopt;
  if (proposal) {
    Rewrite& rewrite = proposal->rewrite;
    rewrite.context = subtracts ? "$it - torch.full((), 200, dtype=torch.uint8)" : "($it + 16) ** 2";
    rewrite.reference = replace_all(rewrite.context, "$it", fmt::format("({}).to(torch.float32)", rewrite.before));
  }
  report.help("cast to float first").propose(std::move(proposal));
}

void check_fraction(const Event& op, Context& context) {
  const Value& target = *op.operands[0].value;
  if (!one_of(op.op->base_name,
              {"__setitem__", "copy", "fill", "masked_fill", "index_fill", "scatter", "full_like", "pad"}) ||
      target.facts.guessed() || op.result->facts.dtype != target.facts.dtype)
    return;
  for (const Argument& given : op.arguments) {
    const double number = given.value->number().value_or(0);
    if (!std::isfinite(number) || number == std::trunc(number)) continue;
    Report& report = context.report(op.site, fmt::format("{:g} becomes {} in this {} tensor", number,
                                                         static_cast<int64_t>(number), name_of(target.facts.dtype)));
    note_dtype(report, target);
    report.help("give the tensor a float dtype where it is made");
  }
}

void check(const Event& op, Context& context) {
  if (op.operands.empty() || op.refusal != Refusal::None ||
      category(op.operands[0].value->facts.dtype) != Category::Integer)
    return;
  check_fraction(op, context);
  if (op.computed == Dtype::UInt8) check_wrap(op, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL419",
    .name = "integer-wraps-or-truncates",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op}),
    .check = check,
    .summary = "uint8 images that are subtracted or squared, or a fraction that is written into an integer tensor.",
    .explanation =
        R"(uint8 arithmetic wraps around at 0 and 255, so a squared error of images comes out far too small. A tensor from `zeros_like` or
`full_like` takes the integer dtype of its model, and 0.9 becomes 0 in it. uint8 masks are left alone.)",
    .bad = R"(import torch


def smooth(labels):
    return torch.full_like(labels.long(), 0.1)
)",
    .good = R"(import torch


def smooth(labels):
    return torch.full_like(labels.long(), 0.1, dtype=torch.float32)
)",
};

}  // namespace castlint::rules::integer_wraps_or_truncates
