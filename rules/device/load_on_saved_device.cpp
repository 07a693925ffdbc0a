#include <fmt/core.h>

#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint::rules::load_on_saved_device {
namespace {

void check(const Event& call, Context& context) {
  ValueRef loaded = call.name == "load_state_dict" ? call.arguments.value(0) : nullptr;
  const Event* load = loaded != nullptr && loaded->origin != nullptr ? loaded->origin->event : nullptr;
  if (load == nullptr || !load->calls("torch.load") || load->arguments.find(1, "map_location") != nullptr ||
      load->arguments.spread() || context.machine().gpus != 0 || !is_provided_for(context))
    return;
  for (const Node* node = &load->node(); node->parent() != nullptr; node = node->parent()) {
    if (node->parent()->is(NodeKind::Try) && node == &(*node->parent())[0]) return;  // a handler may load it again
  }
  // What the same run has saved was saved on this machine.
  if (std::ranges::any_of(context.events(), [](const Event* other) { return other->calls("torch.save"); })) return;
  for (const HardwareGuard* guard : context.machine().guards) {
    const std::string_view chosen = guard->taken != nullptr ? guard->test.at(*guard->taken).text() : "";
    if ((guard->hardware & kAvailability) == 0 || !contains(chosen, "cpu") ||
        guard->taken->span.contains(load->node().span))
      continue;
    context
        .report(
            load->site,
            "with no GPU, this raises for weights that were saved from one, though the code provides for that machine")
        .note(guard->test, "this guard allows for no GPU")
        .note(call.site, "the weights are used here")
        .help("give it `map_location=\"cpu\"`");
    return;
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL314",
    .name = "load-on-saved-device",
    .severity = Severity::Warning,
    .events = on({EventKind::Call}),
    .per_machine = true,
    .check = check,
    .summary = "`torch.load` with no `map_location` feeds a model, in code that falls back to the CPU.",
    .explanation =
        R"(Tensors are loaded onto the device that they were saved from, so the fallback fails for any checkpoint from a GPU. A
program that also saves is not reported, since it may load only its own files.)",
    .bad = R"(import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Linear(4, 2).to(device)
model.load_state_dict(torch.load("weights.pt"))
)",
    .good = R"(import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Linear(4, 2).to(device)
model.load_state_dict(torch.load("weights.pt", map_location="cpu"))
)",
};

}  // namespace castlint::rules::load_on_saved_device
