// Which device an op's result lies on, and which operands it refuses for theirs.

#include "analyzer/models/models.h"
#include "analyzer/torch/backends.h"
#include "base/text.h"

namespace castlint::models {
namespace {

bool is_placed(const Facts& facts) {
  return facts.device != DeviceKind::Unknown || facts.device_certainty == Certainty::StandIn;
}

// A 0-dim tensor on the CPU goes wherever the others are.
bool stays(const Facts& facts) {
  return is_placed(facts) && (facts.device != DeviceKind::Cpu || facts.rank.dimensioned());
}

}  // namespace

bool are_apart(const Facts& a, const Facts& b) {
  if (a.device == DeviceKind::Cuda && b.device == DeviceKind::Cuda) return a.gpu >= 0 && b.gpu >= 0 && a.gpu != b.gpu;
  const auto away = [](const Facts& facts) {
    return facts.device == DeviceKind::Cuda || facts.device_certainty == Certainty::StandIn;
  };
  return (a.device == DeviceKind::Cpu && away(b)) || (b.device == DeviceKind::Cpu && away(a));
}

void copy_device(Facts& to, const Facts& from) {
  to.device = from.device;
  to.gpu = from.gpu;
  to.device_certainty = from.device_certainty;
  to.device_origin = from.device_origin;
}

ValueRef placed_tensor(Interpreter& ev, ValueRef value) {
  const auto placed = [&](const Value& option) { return option.is(Kind::Unknown) && is_placed(option.facts); };
  if (value->find(placed) == nullptr) return value;
  return ev.values().edit(value, [&](Value& option) {
    if (!placed(option)) return;
    option.kind = Kind::Tensor;
    option.facts.maybe_module = false;
    option.certainty = weakest(option.certainty, Certainty::Evidence);
    if (ev.store().find(option.id, kChanged) != kNoCell) copy_device(option.facts, {});
  });
}

void place_result(Event& event, Facts& result) {
  const OpInfo& op = *event.op;
  const bool mixes = mixes_devices(op);
  const Argument* chosen = nullptr;
  bool all_on_cpu = !event.operands.empty();
  for (const Arguments& given : {event.operands, event.arguments}) {
    for (const Argument& operand : given) {
      const Facts& facts = operand.value->facts;
      if (operand.value->is_number() || operand.value->is(Kind::Array) || (chosen != nullptr && mixes)) continue;
      const bool counts = operand.value->is(Kind::Tensor) && !facts.maybe_module;
      if (given.begin() == event.operands.begin()) all_on_cpu = all_on_cpu && facts.device == DeviceKind::Cpu;
      if (!counts || !stays(facts) || (mixes && &operand != &event.operands[0])) continue;
      if (chosen != nullptr && event.refusal == Refusal::None && are_apart(chosen->value->facts, facts)) {
        event.refusal = Refusal::Devices;
        std::tie(event.culprit, event.partner) =
            chosen->value->facts.device == DeviceKind::Cpu ? std::tie(*chosen, operand) : std::tie(operand, *chosen);
      }
      if (chosen == nullptr || (chosen->value->facts.device == DeviceKind::Unknown && facts.device == DeviceKind::Cuda))
        chosen = &operand;
    }
  }
  const bool first_is_tensor = !event.operands.empty() && event.operands[0].value->is(Kind::Tensor);
  copy_device(result, chosen != nullptr               ? chosen->value->facts
                      : all_on_cpu && first_is_tensor ? event.operands[0].value->facts
                                                      : Facts());
}

}  // namespace castlint::models
