#include <fmt/core.h>

#include "rules/device/stranded.h"

namespace castlint::rules::left_behind {
namespace {

// `self.scale = nn.Parameter(...).to(device)` stores a plain tensor, unless the call has nothing to do.
void check_store(const Event& store, Context& context) {
  const Value& held = *store.result;
  const Origin* moved = held.facts.device_origin;
  if (!store.node().is(NodeKind::Attribute) || !held.is(Kind::Tensor) || held.facts.role != Role::Plain ||
      held.facts.device != DeviceKind::Cuda || moved == nullptr || moved->event == nullptr ||
      context.machine().gpus == 0)
    return;
  const Event* wrapped = moved->event->receiver.producer;
  if (wrapped == nullptr || !wrapped->calls("torch.nn.Parameter") || !wrapped->result->facts.requires_grad ||
      wrapped->result->facts.device != DeviceKind::Cpu || !store.node().parent()->span.contains(moved->site.node->span))
    return;
  context
      .report(
          moved->site,
          fmt::format(
              "{}, this is no parameter: moving one gives a plain tensor, which the module neither trains nor saves",
              machine_text(context)))
      .help("move the tensor inside `nn.Parameter(...)`, or move the whole module");
}

void check(const Event& event, Context& context) {
  if (event.kind == EventKind::Store) return check_store(event, context);
  const std::optional<Stranded> stranded = stranded_by(event, context);
  if (stranded && one_of(stranded->cause, {Stranded::PlainContainer, Stranded::OptimizerState}) &&
      !stranded->by_stand_in)
    report_stranded(*stranded, event, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL313",
    .name = "left-behind",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op, EventKind::Library, EventKind::Store}),
    .per_machine = true,
    .check = check,
    .summary =
        "What a module's `.to()` misses: layers in a plain list or dict, a moved parameter, an optimizer's state.",
    .explanation =
        R"(A module knows only the layers and parameters that are its attributes, or lie in `nn.ModuleList` and its kin. Moving a
parameter by itself gives a plain tensor. An optimizer's state stays where the parameters were when it was made or loaded.)",
    .bad = R"(import torch

model = torch.nn.Module()
model.layers = [torch.nn.Linear(4, 4)]
model.cuda()
model.layers[0](torch.ones(4, device="cuda"))
)",
    .good = R"(import torch

model = torch.nn.Module()
model.layers = torch.nn.ModuleList([torch.nn.Linear(4, 4)])
model.cuda()
model.layers[0](torch.ones(4, device="cuda"))
)",
};

}  // namespace castlint::rules::left_behind
