#include <fmt/core.h>

#include "rules/promotion/history.h"

namespace castlint::rules::destructive_cast {
namespace {

bool named_as_ids(const Node* node) {
  return node != nullptr && (node->text().ends_with("input_ids") || node->text().ends_with("token_ids"));
}

// Code that asks has a path of its own for complex tensors.
bool asks_for_complex(const Event& op) {
  bool asks = op.site.unit()->mentions.has("is_complex");
  for (const CallStack* caller = op.stack; caller != nullptr; caller = caller->outer)
    asks = asks || caller->call.unit()->mentions.has("is_complex");
  return asks;
}

void check(const Event& op, Context& context) {
  if (op.op->name != "Tensor.to") return;
  const Value& source = *op.operands[0].value;
  const Dtype from = source.facts.dtype;
  const Dtype to = op.result->facts.dtype;
  if (category(from) == Category::Complex && is_float(to) && !source.facts.guessed() && !asks_for_complex(op)) {
    Report& report =
        context.report(op.site, fmt::format("casting {} to {} drops the imaginary part", name_of(from), name_of(to)));
    note_dtype(report, source);
    report.help("take `.real` or `.abs()` if that is meant, or use `torch.view_as_real`");
  }
  if (!is_half(to) || is_float(from)) return;
  const bool drawn = source.facts.ids && source.facts.largest > info(to).exact_integers;
  if (!drawn && !named_as_ids(op.operands[0].node)) return;
  context
      .report(op.site,
              fmt::format("ids above {} change when they are cast to {}", info(to).exact_integers, name_of(to)))
      .note(drawn ? source.origin : nullptr, "they are drawn here")
      .help("keep ids and indices as integers; move them with `.to(device)` alone");
}

}  // namespace

extern const Rule kRule{
    .code = "CL411",
    .name = "destructive-cast",
    .severity = Severity::Warning,
    .events = on({EventKind::Op}),
    .stand_ins = StandIns::Also,
    .check = check,
    .summary = "A complex tensor cast to a real dtype, or token ids cast to half precision.",
    .explanation =
        R"(The first drops the imaginary part with only a warning. The second rounds every id above 2048 in float16, or 256 in
bfloat16, to another id. Ids are known by their names, `input_ids` and `token_ids`, or by the bound that they are drawn with.)",
    .bad = R"(import torch


def prepare(input_ids):
    return input_ids.to("cuda", torch.float16)
)",
    .good = R"(def prepare(input_ids):
    return input_ids.to("cuda")
)",
};

}  // namespace castlint::rules::destructive_cast
