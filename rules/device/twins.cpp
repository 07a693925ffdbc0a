#include "rules/device/twins.h"

#include <fmt/core.h>

#include "base/text.h"
#include "rules/device/cpu_by_default.h"
#include "rules/device/stranded.h"
#include "rules/promotion/history.h"
#include "rules/surroundings.h"

namespace castlint {
namespace {

bool follows_users(const Value& one) { return one.facts.device_certainty == Certainty::StandIn; }

// Where the event's own function makes an option of `value` on the CPU, without having chosen that; else null.
const Origin* left_on_host(ValueRef value, const Event& event, const Context& context) {
  ValueRef tensor = witness(value, [&](const Value& one) {
    const Origin* placed = one.facts.device_origin;
    return one.is(Kind::Tensor) && one.facts.device == DeviceKind::Cpu &&
           (event.kind == EventKind::Collective || one.facts.rank.dimensioned()) && placed != nullptr &&
           placed->site.unit() == event.site.unit() && is_made_by_default(placed->event) && !is_placeholder(*placed) &&
           !is_empty(placed->event) && !placed->event->calls("torch.from_numpy") &&
           !is_under_test_of(placed->site, "cuda cpu device gpu backend gloo isinstance is_tensor proxy onnx") &&
           (event.kind == EventKind::Collective ||
            is_under_test_of(placed->site, "none") == (event.kind == EventKind::Call));
  });
  const Origin* placed = tensor != nullptr ? tensor->facts.device_origin : nullptr;
  return placed != nullptr && !is_cpu_code(context) && !is_ever_moved(placed->site, context) ? placed : nullptr;
}

// Of a collective its payload, and of a return its result.
ValueRef handed_on(const Event& event) {
  return event.kind == EventKind::Collective ? event.operands[0].value
         : event.stack == nullptr            ? event.result
                                             : nullptr;
}

Report& report_twin(const Origin& made, std::string_view fault, Context& context) {
  return context.report(made.site, fmt::format("{} stays on the CPU, and {}", quoted(made.site), fault))
      .help("make it with the `device=` of the input");
}

void check_exit(const Event& event, Context& context) {
  const Origin* made = left_on_host(handed_on(event), event, context);
  // A backend that is known is held against the tensor itself.
  if (made == nullptr || (event.kind == EventKind::Collective && event.receiver.value->is_constant(Kind::Str))) return;
  const auto twin = std::ranges::find_if(context.events(), [&](const Event* other) {
    return other->kind == event.kind && other->site.unit() == event.site.unit() &&
           other->receiver.value == event.receiver.value && witness(handed_on(*other), [](const Value& one) {
             return one.is(Kind::Tensor) && follows_users(one) && !is_named_by_user(one.facts);
           });
  });
  const bool returned = event.kind == EventKind::Return;
  // What an application's callers do with a result is seen in their own runs.
  if (twin == context.events().end() || (returned && context.world().is_application())) return;
  report_twin(*made,
              returned ? "is returned where other paths follow the device of the input"
                       : fmt::format("nccl refuses it in `{}`", event.name),
              context)
      .note(event.site, returned ? "it is returned here" : "it is sent here")
      .note((*twin)->site, "this one lies where the function's input does");
}

// What is filled with a size, or made from a list, may hold lengths, which packing takes only on the CPU.
bool holds_lengths(const Event& maker) {
  ValueRef fill = maker.calls("torch.full") ? maker.arguments.value(1, "fill_value") : nullptr;
  const Node& user = *maker.node().parent();
  return (fill != nullptr && !fill->known) || maker.calls("torch.tensor") || maker.callee->is(Kind::LegacyType) ||
         (user.is(NodeKind::Binary) && user.op == Op::Multiply);
}

// A layer that is not known, but is given the input too.
void check_layer(const Event& call, Context& context) {
  if (call.stack != nullptr || call.site.unit()->name != "forward" || !call.callee->all(Kind::Unknown) ||
      !call.site.text().starts_with("self."))
    return;
  for (const Argument& given : call.arguments) {
    ValueRef twin = given.value->find([](const Value& one) {
      return follows_users(one) && one.facts.device_origin->site.node->is(NodeKind::Parameter);
    });
    const auto is_input = [&](const Argument& other) { return &other != &given && other.value->find(follows_users); };
    const Origin* made = twin != nullptr ? left_on_host(given.value, call, context) : nullptr;
    if (made == nullptr || std::ranges::none_of(call.arguments, is_input) || holds_lengths(*made->event)) continue;
    report_twin(*made, "is given to a layer beside tensors that follow the input", context)
        .note(twin->facts.device_origin, "it stands in for this")
        .note(call.site, "the layer is called here");
  }
}

}  // namespace

void check_twins(const Event& event, Context& context) {
  if (context.scenario().stand_ins) (event.kind == EventKind::Call ? check_layer : check_exit)(event, context);
}

}  // namespace castlint
