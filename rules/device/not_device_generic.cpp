#include <fmt/core.h>

#include "analyzer/torch/factories.h"
#include "rules/device/device_fixes.h"
#include "rules/surroundings.h"

namespace castlint::rules::not_device_generic {
namespace {

bool is_made_by_default(const Event* maker) {
  if (maker == nullptr || maker->kind != EventKind::Call || maker->arguments.named("device") != nullptr ||
      maker->arguments.named("generator") != nullptr)
    return false;
  if (maker->consumer != nullptr && (maker->consumer->calls("torch.nn.Parameter") ||
                                     (maker->chained() != nullptr && maker->chained()->name == "to" &&
                                      contains(maker->site.at(maker->chained()->node()).text(), "device"))))
    return false;
  return (maker->callee->is(Kind::LegacyType) && !maker->arguments.empty()) ||
         (maker->callee->is(Kind::External) && torch_factory(maker->callee->text) != nullptr);
}

bool lies_under(const Module& module, std::string_view folders, const Context& context) {
  const std::string_view path =
      std::string_view(module.path()).substr(std::min(module.path().size(), context.world().project.root().size()));
  return std::ranges::any_of(words(folders), [&](std::string_view folder) { return contains(path, folder); });
}

// Tests, datasets and exports are given what lies on the CPU.
bool is_cpu_code(const Context& context) {
  return lies_under(context.world().module, "/test /dataset /export onnx", context);
}

// TorchScript code has an empty tensor as a default where other code has None, and tests its size.
bool is_default_argument(Site site) {
  const Node* outer = site.node->parent();
  return (outer->is(NodeKind::Tuple) ? outer->parent() : outer)->is(NodeKind::Parameter);
}

void withdraw(ValueRef tensor, Standing most, Context& context) {
  const Origin* placed = tensor->facts.device_origin;
  if (placed == nullptr || !is_made_by_default(placed->event)) return;
  // A library is not only for the devices that its tests and examples use.
  constexpr std::string_view kUsers = "/test /example /benchmark /tutorial /docs/";
  if (!lies_under(context.world().module, kUsers, context) || lies_under(*placed->site.module, kUsers, context))
    context.report(placed->site, "").withdraws = most;
}

// A program that runs its model on the CPU has settled the question, and so has a caller that passes CPU tensors.
void check_callers(const Event& op, Context& context) {
  if (op.stack == nullptr && !op.ambient.host_model) return;
  const auto is_passed = [&](const Argument& given) {
    const Origin* placed = given.value->facts.device_origin;
    return given.value->facts.device == DeviceKind::Cpu && placed != nullptr && placed->site.unit() != op.site.unit();
  };
  const bool called_on_cpu = std::ranges::any_of(op.operands, is_passed) ||
                             std::ranges::any_of(op.arguments, is_passed) ||
                             (op.stack != nullptr && std::ranges::any_of(op.stack->event->arguments, is_passed));
  for (const Arguments& some : {op.operands, op.arguments}) {
    for (const Argument& given : some) {
      if (called_on_cpu && !is_passed(given)) withdraw(given.value, Standing::Alone, context);
      if (!op.ambient.host_model) continue;
      withdraw(given.value, Standing::Called, context);
      for (ValueRef item : given.value->items) withdraw(item, Standing::Called, context);
    }
  }
}

// What another function returns only on some path may never get here, unless it is the default for a missing argument.
bool is_far_fetched(const Stranded& stranded, const Event& op) {
  if (stranded.cause != Stranded::Made || is_under_test_of(stranded.site, "none")) return false;
  // A list that a plain function turns into a tensor is mostly one of a transform's settings.
  const Node* data = stranded.maker->arguments.empty() ? nullptr : stranded.maker->arguments[0].node;
  if (stranded.site.unit() == op.site.unit())
    return op.site.unit()->parent < 0 && data != nullptr && data->is(NodeKind::Name) &&
           is_under_test_of(stranded.site, fmt::format("isinstance({0}, type({0})", lowercase(data->text())));
  // Nor does a conversion of whatever is no tensor yet, or a result for no input.
  bool converts = is_under_test_of(stranded.site, "isinstance is_tensor numel");
  for (const CallStack* caller = stranded.maker->stack; caller != nullptr; caller = caller->outer)
    converts = converts || is_under_test_of(caller->call, "isinstance is_tensor");
  const auto is_one_option = [&](const Argument& given) {
    const auto on_cpu = [](const Value& one) { return one.is(Kind::None) || one.facts.device == DeviceKind::Cpu; };
    return given.value != nullptr && !given.value->all(on_cpu) &&
           given.value->find([&](const Value& one) { return one.id == op.culprit.value->id; }) != nullptr;
  };
  return converts || std::ranges::any_of(op.arguments, is_one_option) ||
         (op.consumer != nullptr && is_one_option(op.consumer->receiver));
}

// A class with a `to` of its own moves the tensors that its other methods have made.
bool is_moved_by_class(const Stranded& stranded, const Event& op) {
  const Module& module = *op.site.module;
  const int32_t owner = op.site.unit()->parent;
  return owner >= 0 && stranded.site.unit() != op.site.unit() &&
         std::ranges::any_of(module.body(&module.units()[owner]).units(), [](const Unit* member) {
           return member->name == "to" && !member->stores.hashes().empty();
         });
}

void check_export(const Event& event, Context& context) {
  const Origin* placed = event.culprit.value->facts.device_origin;
  // Callers mostly move what they hand to such a function, but nobody moves what a module computes.
  if (event.culprit.value->facts.device_certainty != Certainty::StandIn || placed == nullptr ||
      placed->site.node->is(NodeKind::Parameter) || event.stack != nullptr || is_cpu_code(context) ||
      is_under_test_of(event.site, "cuda cpu device gpu"))
    return;
  context.report(event.site, "`numpy` raises unless this tensor is on the CPU, and nothing puts it there")
      .note(placed, "it has the device of this")
      .help("call `.cpu()` first")
      .propose(bring_to_host(event));
}

void check(const Event& event, Context& context) {
  if (event.kind == EventKind::Library)
    return event.refusal == Refusal::NotOnHost ? check_export(event, context) : void();
  check_callers(event, context);
  if (event.ambient.host_model) return;
  const std::optional<Stranded> stranded = stranded_by(event, context);
  // Only a tensor that is on the CPU by default: one that was put there is the author's choice.
  if (!stranded || !stranded->by_stand_in || !one_of(stranded->cause, {Stranded::Made, Stranded::PlainAttribute}) ||
      event.culprit.value->facts.role != Role::Plain || !is_made_by_default(stranded->maker) ||
      is_far_fetched(*stranded, event) || is_moved_by_class(*stranded, event) || is_default_argument(stranded->site) ||
      stranded->site.unit()->name.starts_with("test") || (context.scenario().stand_ins && is_cpu_code(context)))
    return;
  // Modules are built on the CPU, and an example is no library.
  const CallStack* first = outermost(event.stack);
  if (one_of((first != nullptr ? first->call : event.site).unit()->name, {"__init__", "reset_parameters"}) ||
      lies_under(*stranded->site.module, "/example", context) ||
      context.used(event.culprit.value->facts.device_origin->id, Use::MovedIfNeeded))
    return;
  const Origin* other = event.partner.value->facts.device_origin;
  const bool of_weights = other == nullptr || !other->site.node->is(NodeKind::Parameter);
  report_stranded(*stranded, event, context).rests_on(Certainty::StandIn).standing =
      of_weights || event.stack != nullptr ? Standing::Called : Standing::Alone;
}

}  // namespace

extern const Rule kRule{
    .code = "CL311",
    .name = "not-device-generic",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op, EventKind::Library}),
    .stand_ins = StandIns::Also,
    .check = check,
    .summary = "Library code that works only on the CPU.",
    .explanation =
        R"(A function makes a tensor without `device=`, and combines it with a tensor that it was given, with a module's weights or
with what they computed. That raises for a user on a GPU, whether or not the project itself uses one. So does `numpy()` on
what a module computes. Code that the project's own programs run on the CPU is not reported, unless they are only its tests
and examples.)",
    .bad = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8))
)",
    .good = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8, device=x.device))
)",
};

}  // namespace castlint::rules::not_device_generic
