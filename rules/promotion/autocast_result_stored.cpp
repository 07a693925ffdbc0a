#include <fmt/core.h>

#include "rules/promotion/history.h"
#include "rules/surroundings.h"

namespace castlint::rules::autocast_result_stored {
namespace {

// The op that made this very tensor, if autocast runs it in half precision.
const Event* lowered_maker(const Value& tensor, const Event& store, const Context& context) {
  for (const Event* op : context.events()) {
    if (op == &store) break;
    if (op->kind == EventKind::Op && op->op->on_cuda == Autocasts::Lower && op->result->id == tensor.id) return op;
  }
  return nullptr;
}

void check(const Event& store, Context& context) {
  if (context.scenario().half == Dtype::Unknown || store.op->returns != Returns::Self ||
      store.op->combine != Combine::Strict || store.op->on_cuda != Autocasts::No || store.operands.size() != 2 ||
      store.ambient.autocast.on != false || store.refusal != Refusal::None)
    return;
  const Value& target = *store.operands[0].value;
  const Origin* input = target.origin != nullptr && is_assumed_half(target) ? creation_of(target) : nullptr;
  if (input == nullptr || !input->site.node->is(NodeKind::Parameter) || store.site.module->mentions("autocast")) return;
  const Event* maker = lowered_maker(*store.operands[1].value, store, context);
  if (maker == nullptr || lowered_maker(target, store, context) != nullptr) return;
  Report& report = context.report(
      store.site,
      fmt::format("under autocast this raises for a float32 `{}`: what is written is half, and must have the "
                  "dtype of its target",
                  input->site.node->text()));
  report.note(maker->site, fmt::format("autocast runs `{}` in half precision", maker->op->base_name))
      .note(input, "the target has the dtype of this")
      .help("cast what is written to the dtype of the target");
}

}  // namespace

extern const Rule kRule{
    .code = "CL423",
    .name = "autocast-result-stored",
    .severity = Severity::Warning,
    .events = on({EventKind::Op}),
    .stand_ins = StandIns::Only,
    .check = check,
    .summary =
        "A layer's result is written by index into a tensor that has the dtype of the input, which fails under "
        "autocast.",
    .explanation =
        R"(Autocast makes the result of a matrix product half, and leaves a float32 input as it is. Assignment through an index or a mask,
`index_add_` and `scatter_` refuse the mix. Routing to experts has this fault often. It is reported with `assume-half`.)",
    .bad = R"(import torch


class Routed(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.expert = torch.nn.Linear(8, 8)

    def forward(self, x):
        out = torch.zeros_like(x)
        chosen = x.sum(-1) > 0
        out[chosen] = self.expert(x[chosen])
        return out
)",
    .good = R"(import torch


class Routed(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.expert = torch.nn.Linear(8, 8)

    def forward(self, x):
        out = torch.zeros_like(x)
        chosen = x.sum(-1) > 0
        out[chosen] = self.expert(x[chosen]).to(out.dtype)
        return out
)",
    .example_settings = R"(assume-half = ["bf16"])",
};

}  // namespace castlint::rules::autocast_result_stored
