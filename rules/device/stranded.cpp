#include "rules/device/stranded.h"

#include <fmt/core.h>

#include "analyzer/infer/frame.h"
#include "analyzer/torch/factories.h"
#include "base/text.h"
#include "rules/device/device_fixes.h"
#include "rules/promotion/history.h"

namespace castlint {
namespace {

// Whether a condition that is not known decides where this operand is.
bool is_conditional(const Event& op, const Value& operand) {
  // A default that takes the place of what a user leaves out is no choice of a device.
  const auto agrees = [&](const Value& option) {
    const Origin* placed = option.facts.device_origin;
    const bool given =
        placed == nullptr || placed->event == nullptr || option.facts.device_certainty == Certainty::StandIn;
    return option.facts.device == operand.facts.device ||
           (given && op.partner.value->facts.device_certainty == Certainty::StandIn);
  };
  const auto varies = [&](ValueRef whole) {
    return whole != nullptr && whole->find([&](const Value& option) { return option.id == operand.id; }) != nullptr &&
           !whole->all(agrees);
  };
  const auto is_or_holds = [&](const Argument& given) {
    return varies(given.value) || (!given.value->is(Kind::Union) && std::ranges::any_of(given.value->items, varies));
  };
  const Event* call = op.consumer;
  return std::ranges::any_of(op.arguments, is_or_holds) ||
         (call != nullptr && (varies(call->receiver.value) || std::ranges::any_of(call->arguments, is_or_holds)));
}

// Whether the call that placed a tensor was given one of several devices.
bool is_placed_by_choice(const Event* maker) {
  const auto on_cpu = [](const Value& option) {
    return option.facts.device == DeviceKind::Cpu || (option.is(Kind::Str) && option.text == "cpu");
  };
  return maker != nullptr && std::ranges::any_of(maker->arguments, [&](const Argument& given) {
           return (given.keyword == "device" || maker->name == "to") && given.value->find(on_cpu) != nullptr &&
                  !given.value->all(on_cpu);
         });
}

// `w = model.weight` follows a later `model.to(device)`, which moves the parameter in place.
bool has_moved_since(const Event& op, const Context& context) {
  ValueRef owner = op.culprit.value->inner;
  if (owner == nullptr || op.culprit.node == nullptr) return false;
  for (const Event* earlier : context.events()) {
    if (earlier == &op) break;
    if (one_of(earlier->name, {"to", "cuda"}) && earlier->receiver.value != nullptr &&
        earlier->receiver.value->id == owner->id)
      return true;
  }
  return false;
}

bool gives_module(const Event* call) {
  return call != nullptr && call->result != nullptr && call->result->find([](const Value& option) {
    return option.is(Kind::Instance) &&
           (option.cls != nullptr ? !option.cls->library_base.empty() || option.cls->has_unknown_base
                                  : option.text.starts_with("torch.nn."));
  }) != nullptr;
}

// The call that gave the program the whole model of which `maker` made a part.
const Event* whole_model(const Event* maker) {
  const Event* whole = maker;
  const auto widen = [&](const Event* call) {
    for (; gives_module(call);
         call = call->consumer != nullptr && call->consumer->receiver.producer != call ? call->consumer : nullptr)
      whole = call;
  };
  widen(maker);
  for (const CallStack* caller = maker->stack; caller != nullptr; caller = caller->outer) widen(caller->event);
  return whole;
}

// A factory that is given `device=x.device`, or `type_as(x)`, is not to blame for where `x` lies.
bool follows_another(const Origin& placed) {
  if (placed.event == nullptr || placed.previous == nullptr) return false;
  ValueRef target = placed.event->name == "to" ? placed.event->arguments.value(0, "device") : nullptr;
  if (target != nullptr && target->all([](const Value& one) { return one.is(Kind::Device) && one.inner != nullptr; }))
    return true;
  const Event* other = placed.previous->event;
  if (other == nullptr || other->result == nullptr || other->result->find(Kind::Tensor) == nullptr) return false;
  const Argument* device = placed.event->arguments.named("device");
  return placed.event->name == "type_as" || (device != nullptr && device->value->is(Kind::Device));
}

Stranded locate(const Event& event) {
  const Value& tensor = *event.culprit.value;
  const Origin* placed = tensor.facts.device_origin;
  if (event.name == "generator") return {Stranded::Generator, event.site};
  if (event.name == "optimizer") return {Stranded::OptimizerState, event.partner.value->facts.device_origin->site};
  if (placed == nullptr) return {Stranded::Moved, event.site};
  while (follows_another(*placed)) placed = placed->previous;
  const Event* maker = placed->event != nullptr && placed->event->kind == EventKind::Call ? placed->event : nullptr;
  if (tensor.facts.device != DeviceKind::Cpu ||
      (maker != nullptr && one_of(maker->name, {"cpu", "to", "type", "type_as"})))
    return {Stranded::Moved, placed->site, maker};
  if (placed->event == nullptr) return {Stranded::Batch, placed->site};
  const bool weight = tensor.facts.role != Role::Plain || gives_module(maker);
  if (tensor.facts.left_behind)
    return {weight ? Stranded::PlainContainer : Stranded::PlainAttribute, placed->site, maker};
  if (!weight || maker == nullptr) return {Stranded::Made, placed->site, maker};
  const Event* whole = whole_model(maker);
  if (gives_module(whole)) return {Stranded::Model, whole->site, whole};
  const auto is_object = [](const Argument& given) { return given.value->is(Kind::Instance); };
  return {std::ranges::any_of(whole->arguments, is_object) ? Stranded::Moved : Stranded::Made, whole->site, whole};
}

struct Wording {
  std::string_view fault;
  std::string_view help;
};
constexpr Wording kWordings[] = {
    {"{} stays on the CPU", "make it with the `device=` of the tensors that it meets, or move it with `.to(device)`"},
    {"the batches of {} are not moved from the CPU", "move each tensor of the batch, as in `x = x.to(device)`"},
    {"{} is never moved from the CPU", "move the module with `.to(device)`"},
    {"{} is a plain attribute, which stays on the CPU when its module is moved", "keep it with `register_buffer`"},
    {"{} is kept in a plain list or dict, and stays on the CPU when its module is moved",
     "keep layers in `nn.ModuleList` or `nn.ModuleDict`"},
    {"{} moves the parameters and leaves the optimizer's state on the CPU",
     "move the model before the optimizer is made or its state is loaded"},
    {"the generator of {} is on another device than its result", "make it with `torch.Generator(device)`"},
    {"{} puts a tensor on another device", "keep both on one device"},
};

std::string device_text(const Facts& facts) {
  const Node* placed = facts.device_origin != nullptr ? first_step(facts.device_origin)->site.node : nullptr;
  if (is_named_by_user(facts)) return "the device that the user names";
  if (facts.device == DeviceKind::Unknown)
    return placed != nullptr && placed->is(NodeKind::Parameter) ? fmt::format("the device of `{}`", placed->text())
                                                                : "the device of the weights";
  return facts.gpu >= 0 ? fmt::format("cuda:{}", facts.gpu) : std::string(device_name(facts.device));
}

}  // namespace

bool is_named_by_user(const Facts& facts) {
  const Origin* first = facts.device == DeviceKind::Unknown ? first_step(facts.device_origin) : nullptr;
  return first != nullptr && (first->event != nullptr || (first->site.node->is(NodeKind::Parameter) &&
                                                          contains(first->site.node->text(), "device")));
}

bool has_own_move(Site method) {
  const Module& module = *method.module;
  const int32_t owner = method.unit()->parent;
  return owner >= 0 && std::ranges::any_of(module.body(&module.units()[owner]).units(), [&](const Unit* member) {
           return member->name == "to" && module.read(*member).mentions.has("self");
         });
}

std::optional<Stranded> stranded_by(const Event& event, const Context& context) {
  if (event.refusal != Refusal::Devices || context.machine().gpus == 0) return std::nullopt;
  if (event.op != nullptr && event.op->base_name == "__getitem__" &&
      context.versions().torch.all_before(kIndexStaysSince))
    return std::nullopt;
  for (ValueRef tensor : {event.culprit.value, event.partner.value}) {
    if (context.used(tensor->id, Use::Replaced) || (tensor->origin != nullptr && is_placeholder(*creation_of(*tensor))))
      return std::nullopt;
  }
  const Origin* placed = event.culprit.value->facts.device_origin;
  if (placed != nullptr && (is_placeholder(*placed) || context.used(placed->id, Use::MovedIfNeeded)))
    return std::nullopt;
  // A tensor that a flag leaves on the CPU, beside one that is always on the GPU, only shows that the flag is needed.
  if (is_conditional(event, *event.culprit.value)) return std::nullopt;
  Stranded stranded = locate(event);
  if (is_placed_by_choice(stranded.maker) || has_moved_since(event, context)) return std::nullopt;
  // Whoever made the root's object may have called that method before this one.
  if (stranded.cause == Stranded::Model && event.in_root().unit()->parent >= 0 && has_own_move(stranded.site))
    return std::nullopt;
  if (const Facts& other = event.partner.value->facts;
      is_named_by_user(other) && is_placed_by_choice(other.device_origin->event))
    return std::nullopt;
  // A loop's first pass may well replace an empty tensor, and callers test for one that they are given.
  const bool handed_on = stranded.site.unit() != event.site.unit() && stranded.site.unit()->name != "__init__";
  if (stranded.cause == Stranded::Made && (event.in_branch_of_loop || handed_on) && is_empty(stranded.maker))
    return std::nullopt;
  // Likewise for a flag that would move a tensor away from what was put on the CPU on purpose.
  if (stranded.cause == Stranded::Moved && event.culprit.value->facts.device == DeviceKind::Cpu &&
      event.culprit.value->facts.role != Role::Plain && is_conditional(event, *event.partner.value))
    return std::nullopt;
  stranded.by_stand_in = event.partner.value->facts.device == DeviceKind::Unknown;
  return stranded;
}

Report& report_stranded(const Stranded& stranded, const Event& event, Context& context) {
  const Wording& wording = kWordings[stranded.cause];
  const std::string fault = fmt::format(fmt::runtime(wording.fault), quoted(stranded.site));
  const std::string partner = device_text(event.partner.value->facts);
  const std::string_view name = event.op != nullptr ? event.op->base_name : event.name;
  Report& report = context.report(
      stranded.site, stranded.cause == Stranded::Generator || stranded.cause == Stranded::OptimizerState
                         ? fmt::format("{}, {}, which raises", machine_text(context), fault)
                         : fmt::format("{}{}, and meets a tensor on {}, which raises",
                                       stranded.by_stand_in ? "" : machine_text(context) + ", ", fault, partner));
  report.note(event.site,
              contains(name, " ") ? fmt::format("{} raises here", name) : fmt::format("`{}` raises here", name));
  if (stranded.cause == Stranded::Generator || stranded.cause == Stranded::OptimizerState)
    report.note(event.culprit.value->facts.device_origin, "it is placed here");
  // A helper makes it wherever its caller says.
  if (const Origin* placed = event.culprit.value->facts.device_origin;
      stranded.cause == Stranded::Made && placed->previous != nullptr && placed->previous->event == nullptr)
    report.note(placed->previous, "the CPU is chosen here");
  report.note(event.partner.value->facts.device_origin, fmt::format("the other is placed on {} here", partner));
  report.help(std::string(wording.help)).propose(bring_along(stranded, event, context));
  return report;
}

}  // namespace castlint
