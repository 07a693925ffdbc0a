// What takes tensors from one device only: NumPy and the libraries built on it, generators and distributions.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kPlace = "<place>";

}  // namespace

void require_host(Interpreter& ev, const Call& call, std::string_view name, bool numpy) {
  for (const Argument& given : call.arguments) {
    // An option may be a number, which a tensor of one element can stand for.
    const bool data =
        given.positional() || one_of(given.keyword, {"y_true", "y_pred", "y_score", "data", "x", "y", "X"});
    if (!data || (&given != &call.arguments[0] && !call.callee->text.starts_with("sklearn.") &&
                  !given.value->facts.rank.dimensioned()))
      continue;
    // pandas keeps a list of tensors as objects.
    if (call.callee->text.starts_with("pandas.") && given.value->find(Kind::Tensor) == nullptr) continue;
    if (!numpy) ev.values().note(given.value, Use::AsTensor);
    for_each_tensor(ev, given.value, [&](ValueRef tensor, Certainty certainty) {
      const bool away = tensor->facts.device == DeviceKind::Cuda;
      if (!away && !(numpy && tensor->facts.requires_grad && records_grad(ev))) return;
      Event& event =
          refuse(ev, call.site(), name, away ? Refusal::NotOnHost : Refusal::NeedsDetach, tensor, nullptr, certainty);
      if (given.value->find(Kind::Tensor) != nullptr) event.culprit.node = given.node;
    });
  }
}

ValueRef require_one_device(Interpreter& ev, const Call& call, bool gives_tensor) {
  ValueRef first = nullptr;
  bool refused = false;
  for (const Argument& given : call.arguments.spread() ? Arguments() : call.arguments) {
    if (&given == &call.arguments[0]) ev.values().note(given.value, Use::AsTensor);
    ValueRef tensor = placed_tensor(ev, given.value);
    if (!tensor->is(Kind::Tensor) || tensor->certainty == Certainty::Lost) continue;
    const bool on_host = tensor->facts.device == DeviceKind::Cpu;
    if (on_host && !tensor->facts.rank.dimensioned()) continue;
    if (on_host) ev.machine().mixes_unknown = true;
    if (first == nullptr || first->facts.device_origin == nullptr) first = tensor;
    if (refused || !are_apart(first->facts, tensor->facts)) continue;
    refuse(ev, call.site(), last_component(call.callee->text), Refusal::Devices, on_host ? tensor : first,
           on_host ? first : tensor);
    refused = true;
  }
  for (const Argument& given : call.arguments) mark_written(ev, given.value);
  Facts facts;
  if (first != nullptr && !refused) copy_device(facts, first->facts);
  return gives_tensor ? ev.values().tensor(facts) : ev.values().unknown();
}

ValueRef make_generator(Interpreter& ev, const Call& call, bool is_default) {
  ValueRef generator = library_object(ev, call);
  const Placement host{{.device = DeviceKind::Cpu, .rank = Rank::of(1), .device_origin = generator->origin}};
  ValueRef device = is_default                ? nullptr
                    : call.arguments.spread() ? ev.values().unknown()
                                              : call.arguments.value(0, "device");
  ev.store().field(generator->id, kPlace,
                   with_placement(ev, nullptr, device, host, generator->origin,
                                  [&](const Placement& placement) { return ev.values().tensor(placement.facts); }));
  return generator;
}

void check_generator(Interpreter& ev, const Call& call, ValueRef result) {
  ValueRef given = call.arguments.value("generator");
  if (given == nullptr || !given->is(Kind::Instance) || kept(ev, given, kPlace) == nullptr) return;
  ev.each(result, [&](ValueRef made) {
    return ev.each(kept(ev, given, kPlace), [&](ValueRef place) {
      const bool cuda = made->facts.device == DeviceKind::Cuda || place->facts.device == DeviceKind::Cuda;
      if (made->is(Kind::Tensor) && cuda && are_apart({.device = place->facts.device}, {.device = made->facts.device}))
        refuse(ev, call.site(), "generator", Refusal::Devices, place, made);
      return place;
    });
  });
}

ValueRef make_distribution(Interpreter& ev, const Call& call) {
  if (call.arguments.size() < 2 || call.arguments.spread()) return nullptr;
  ValueRef distribution = library_object(ev, call);
  ValueRef first = call.arguments[0].value;
  ValueRef second = call.arguments[1].value;
  // Numbers follow a tensor beside them, and two numbers stay on the CPU with no dimensions.
  Facts host{.rank = Rank::of(0)};
  place_on_default_device(ev, host, distribution->origin);
  const bool numbers = first->is_number() && second->is_number();
  ev.store().field(distribution->id, kPlace, numbers ? ev.values().tensor(host) : first->is_number() ? second : first);
  return distribution;
}

ValueRef distribution_method(Interpreter& ev, const Call& call, ValueRef distribution, std::string_view name) {
  ValueRef parameter = kept(ev, distribution, kPlace);
  if (parameter == nullptr || parameter->find(Kind::Tensor) == nullptr) return nullptr;
  if (name == "log_prob" && call.arguments.size() == 1) {
    ValueRef spread = tensor_operator(ev, Op::Subtract, {call.arguments[0], {parameter}}, call.site(), false);
    return ev.values().edit(spread, [](Value& option) { option.facts.dtype = Dtype::Unknown; });
  }
  if (name != "sample" && name != "rsample") return nullptr;
  return ev.each(parameter, [&](ValueRef option) {
    Facts facts{.device = option->facts.device,
                .gpu = option->facts.gpu,
                .rank = option->facts.rank,
                .device_origin = option->facts.device_origin};
    if (!call.arguments.empty()) facts.rank = Rank::at_least(std::max<size_t>(facts.rank.least, 1));
    return option->is(Kind::Tensor) ? ev.values().tensor(facts, ev.values().origin(call.site(), &call.event))
                                    : ev.values().unknown();
  });
}

}  // namespace castlint::models
