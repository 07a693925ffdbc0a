// Which device an op's result lies on, and which operands it refuses for theirs.

#include "analyzer/models/tensors/promotion.h"
#include "base/text.h"

namespace castlint::models {
namespace {

bool is_placed(const Facts& facts) {
  return facts.device != DeviceKind::Unknown || facts.device_certainty == Certainty::StandIn;
}

// Whether the op runs only where this tensor is.
bool pins(const Facts& facts, Lies lies) {
  if (!is_placed(facts) || lies == Lies::Anywhere || lies == Lies::OnCpu) return false;
  return facts.device != DeviceKind::Cpu || lies == Lies::Together ||
         (lies == Lies::OrCpuScalar && facts.rank.dimensioned());
}

// A tensor on a GPU is not written to an `out=` on the CPU, and NumPy cannot compute with it.
void check_host_memory(Event& event, const Argument& placed) {
  if (placed.value->facts.device != DeviceKind::Cuda) return;
  const Argument* out = event.arguments.named("out");
  const auto is_array = [](const Argument& one) {
    return one.value->is(Kind::Array) && !one.value->assumed() && one.value->facts.rank.dimensioned();
  };
  if (out != nullptr && out->value->is(Kind::Tensor) && out->value->facts.device == DeviceKind::Cpu) {
    std::tie(event.refusal, event.culprit, event.partner) = std::tuple(Refusal::Devices, *out, placed);
  } else if (event.op->combine == Combine::Promote && std::ranges::any_of(event.operands, is_array)) {
    std::tie(event.refusal, event.culprit) = std::tuple(Refusal::NotOnHost, placed);
  }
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

bool is_placed_tensor(Interpreter& ev, const Value& unknown) {
  // What comes from a stand-in or a checkpoint may be a number, until it is used as only a tensor can be.
  const bool open =
      (is_on_stand_in(unknown) && unknown.facts.maybe_module) || unknown.facts.source == DtypeSource::Checkpoint;
  const bool unproved = open && !ev.values().used(unknown.id, Use::AsTensor);
  return unknown.is(Kind::Unknown) && is_placed(unknown.facts) && !unproved;
}

ValueRef placed_tensor(Interpreter& ev, ValueRef value) {
  const auto placed = [&](const Value& option) { return is_placed_tensor(ev, option); };
  if (value->find(placed) == nullptr) return value;
  return ev.values().edit(value, [&](Value& option) {
    if (!placed(option)) return;
    option.kind = Kind::Tensor;
    option.facts.maybe_module = false;
    option.certainty = weakest(option.certainty, Certainty::Evidence);
    if (ev.store().find(option.id, kChanged) != kNoCell) copy_device(option.facts, {});
  });
}

void place_result(Event& event, std::span<const Given> given, Facts& result) {
  const Argument* chosen = nullptr;
  const Argument* first = nullptr;
  bool all_on_cpu = true;
  for (const auto& [operand, slot] : given) {
    const Facts& facts = operand.value->facts;
    const Lies lies = event.op->lies(slot);
    if (operand.value->is_number() || operand.value->is(Kind::Array)) continue;
    const bool counts = operand.value->is(Kind::Tensor) && !facts.maybe_module;
    if (first == nullptr && counts) first = &operand;
    // Where the first may lie anywhere, the others are copied to it.
    if (slot == 0 && lies == Lies::Anywhere && event.op->lies(1) == lies)
      return copy_device(result, counts ? facts : Facts());
    all_on_cpu = all_on_cpu && (facts.device == DeviceKind::Cpu || (slot > 0 && lies == Lies::Anywhere));
    if (counts && lies == Lies::OnCpu && facts.device == DeviceKind::Cuda) {
      event.refusal = Refusal::NotOnHost;
      event.culprit = operand;
    }
    // Beside a number, the other bound of `clamp` is read as a number too.
    const auto is_number = [](const Argument& one) { return one.value->is_number(); };
    if (slot > 0 && !facts.rank.dimensioned() && one_of(event.op->base_name, {"clamp", "clip"}) &&
        std::ranges::any_of(event.arguments, is_number))
      continue;
    if (!counts || !pins(facts, lies)) continue;
    if (chosen != nullptr && event.refusal == Refusal::None && are_apart(chosen->value->facts, facts)) {
      event.refusal = Refusal::Devices;
      std::tie(event.culprit, event.partner) =
          chosen->value->facts.device == DeviceKind::Cpu ? std::tie(*chosen, operand) : std::tie(operand, *chosen);
    }
    if (chosen == nullptr || (chosen->value->facts.device == DeviceKind::Unknown && facts.device == DeviceKind::Cuda))
      chosen = &operand;
  }
  if (chosen != nullptr && event.refusal == Refusal::None) check_host_memory(event, *chosen);
  if (chosen == nullptr && all_on_cpu) chosen = first;
  copy_device(result, chosen != nullptr ? chosen->value->facts : Facts());
}

}  // namespace castlint::models
