#include "rules/device/cpu_by_default.h"

#include "analyzer/torch/factories.h"
#include "analyzer/torch/libraries.h"
#include "base/text.h"

namespace castlint {
namespace {

void withdraw(ValueRef tensor, Standing most, Context& context) {
  const Origin* placed = tensor->facts.device_origin;
  if (placed == nullptr || !is_made_by_default(placed->event)) return;
  // A library is not only for the devices that its tests and examples use.
  constexpr std::string_view kUsers = "/test /example /benchmark /tutorial /docs/";
  if (!lies_under(context.world().module, kUsers, context) || lies_under(*placed->site.module, kUsers, context))
    context.report(placed->site, "").withdraws = most;
}

}  // namespace

bool is_made_by_default(const Event* maker) {
  if (maker == nullptr || maker->kind != EventKind::Call || maker->arguments.named("device") != nullptr ||
      maker->arguments.named("generator") != nullptr ||
      std::ranges::any_of(maker->arguments, [](const Argument& given) { return given.stars == 2; }))
    return false;
  const Event* last = maker;
  while (last->chained() != nullptr) last = last->chained();
  if (maker->consumer != nullptr && ((last->consumer != nullptr && last->consumer->calls("torch.nn.Parameter")) ||
                                     (maker->chained() != nullptr && maker->chained()->name == "to" &&
                                      contains(maker->site.at(maker->chained()->node()).text(), "device"))))
    return false;
  return (maker->callee->is(Kind::LegacyType) && !maker->arguments.empty()) ||
         (maker->callee->is(Kind::External) && (torch_factory(maker->callee->text) != nullptr ||
                                                library_row(maker->callee->text).behaviour == Behaviour::Distribution));
}

bool lies_under(const Module& module, std::string_view folders, const Context& context) {
  const std::string_view path = context.world().project.path_within(module);
  return std::ranges::any_of(words(folders), [&](std::string_view folder) { return contains(path, folder); });
}

bool is_cpu_code(const Context& context) {
  return lies_under(context.world().module, "/test /dataset /data/transforms /export onnx", context);
}

bool may_be_given_host_tensors(const Event& op, const Context& context) {
  if (!context.world().is_application()) return false;
  const auto follows_device = [](Site site) {
    const Unit& function = *site.unit();
    const auto reads = [](const Node& node) {
      return node.is(NodeKind::Attribute) && node.text() == "device" && node[0].is(NodeKind::Name) &&
             node[0].text() != "self";
    };
    const auto is_forward = [](const Unit* member) { return member->name == "forward"; };
    return std::ranges::any_of(site.module->tree(function).nodes, reads) ||
           (function.parent >= 0 &&
            std::ranges::any_of(site.module->body(&site.module->units()[function.parent]).units(), is_forward));
  };
  return !follows_device(op.site) && !follows_device(op.in_root());
}

bool is_building(const Event& op) {
  const Site root = op.in_root();
  const Unit& method = *root.unit();
  if (one_of(method.name, {"__init__", "reset_parameters"})) return true;
  const auto calls_it = [&](const Unit* member) {
    return member->name == "__init__" && root.module->read(*member).mentions.has(method.name);
  };
  return method.parent >= 0 && method.name != "forward" &&
         std::ranges::any_of(root.module->body(&root.module->units()[method.parent]).units(), calls_it);
}

bool is_ever_moved(Site made, const Context& context) {
  const auto is_ours = [&](const Value& one) {
    const Origin* placed = one.is(Kind::Instance) ? one.origin : one.facts.device_origin;
    return placed != nullptr && placed->site.node == made.node;
  };
  return std::ranges::any_of(context.events(), [&](const Event* call) {
    return call->kind == EventKind::Call && one_of(call->name, {"to", "cuda", "type_as"}) &&
           call->receiver.value->find(is_ours) != nullptr;
  });
}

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

}  // namespace castlint
