// Optimizers, their state, and the scalers of their gradients.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kState = "<state>";  // a tensor that lies where its state does

void start_state(Interpreter& ev, ValueRef optimizer, const Call& call) {
  ValueRef module = kept(ev, optimizer, kTrained);
  if (module == nullptr || !module->is(Kind::Instance)) return;
  const Origin* here = ev.values().origin(call.site(), &call.event);
  keep(ev, optimizer, kState,
       ev.values().edit(any_parameter(ev, module), [&](Value& state) { state.facts.device_origin = here; }));
}

void check_state(Interpreter& ev, ValueRef optimizer, Site site) {
  ValueRef module = kept(ev, optimizer, kTrained);
  ValueRef held = kept(ev, optimizer, kState);
  // Code that looks into the state may have moved it.
  if (module == nullptr || held == nullptr || !module->is(Kind::Instance) ||
      ev.store().find(optimizer->id, "state") != kNoCell)
    return;
  // Where both the state and the weights lie by a choice of device, it may be one choice.
  const auto may_lie_on = [](ValueRef tensor, DeviceKind device) {
    return tensor->find([=](const Value& one) { return one.facts.device == device; }) != nullptr;
  };
  if (may_lie_on(held, DeviceKind::Cuda) && may_lie_on(any_parameter(ev, module), DeviceKind::Cpu)) return;
  ev.each(held, [&](ValueRef state) {
    return ev.each(any_parameter(ev, module), [&](ValueRef weight) {
      if (state->facts.device == DeviceKind::Cpu && weight->facts.device == DeviceKind::Cuda)
        refuse(ev, site, "optimizer", Refusal::Devices, state, weight);
      return weight;
    });
  });
}

void unscale_if_enabled(Interpreter& ev, ValueRef scaler, ValueRef optimizer, Site site) {
  ValueRef enabled = kept(ev, scaler, kEnabled);
  if (enabled == nullptr || optimizer == nullptr) return;
  ev.each(enabled, [&](ValueRef option) {
    if (ev.truth(option) == true) unscale(ev, optimizer, site, scaler->origin);
    return option;
  });
}

}  // namespace

ValueRef make_optimizer(Interpreter& ev, const Call& call, std::string_view detail) {
  ValueRef optimizer = library_object(ev, call);
  for_each_tensor(ev, call.arguments.value(0, "params"), [&](ValueRef parameter, Certainty /*certainty*/) {
    mark_written(ev, parameter);
    if (parameter->inner != nullptr && kept(ev, optimizer, kTrained) == nullptr)
      ev.store().field(optimizer->id, kTrained, parameter->inner);
  });
  if (detail == "eager-state") start_state(ev, optimizer, call);
  return optimizer;
}

ValueRef optimizer_method(Interpreter& ev, const Call& call, ValueRef optimizer, std::string_view name) {
  if (name == "zero_grad") return ev.values().none();
  if (name != "step" && name != "load_state_dict") return nullptr;
  if (name == "step") {
    check_state(ev, optimizer, call.site());
    if (ValueRef scaler = kept(ev, optimizer, kScaler)) unscale_if_enabled(ev, scaler, optimizer, call.site());
    if (ValueRef closure = call.arguments.value(0, "closure")) ev.call_indirectly(call.site(), closure, {});
  }
  const bool stateless = row_of(*optimizer).detail == "stateless" && optimizer->origin != nullptr &&
                         optimizer->origin->event->arguments.named("momentum") == nullptr;
  if (!stateless && (name != "step" || kept(ev, optimizer, kState) == nullptr)) start_state(ev, optimizer, call);
  return ev.values().unknown();
}

ValueRef make_scaler(Interpreter& ev, const Call& call) {
  ValueRef scaler = library_object(ev, call);
  ValueRef enabled = call.arguments.value("enabled");
  const bool unseen = call.arguments.spread() || call.arguments.positional() > 4;
  ev.store().field(scaler->id, kEnabled,
                   enabled != nullptr ? enabled
                   : unseen           ? ev.values().unknown()
                                      : ev.values().boolean(true));
  return scaler;
}

ValueRef scaler_method(Interpreter& ev, const Call& call, ValueRef scaler, std::string_view name) {
  if (ValueRef loss = name == "scale" ? call.arguments.value(0, "outputs") : nullptr)
    return ev.values().edit(loss, [](Value& scaled) {
      if (one_of(scaled.kind, {Kind::Unknown, Kind::Tensor, Kind::Union})) scaled.id = 0;
    });
  if (name == "is_enabled") return kept(ev, scaler, kEnabled);
  ValueRef optimizer = one_of(name, {"step", "unscale_"}) ? call.arguments.value(0, "optimizer") : nullptr;
  if (optimizer == nullptr) return nullptr;
  unscale_if_enabled(ev, scaler, optimizer, call.site());
  if (name == "step") check_state(ev, optimizer, call.site());
  return ev.values().unknown();
}

void add_scaler(Interpreter& ev, ValueRef owner, ValueRef enabled, const Origin* cause) {
  ValueRef scaler = ev.values().make({.kind = Kind::Instance, .origin = cause});
  ev.store().field(scaler->id, kEnabled, enabled);
  ev.store().write(ev.store().field(owner->id, kScaler), scaler);
}

void share_scaler(Interpreter& ev, ValueRef framework, ValueRef user) {
  keep(ev, user, kScaler, kept(ev, framework, kScaler));
}

void unscale(Interpreter& ev, ValueRef owner, Site site, const Origin* cause) {
  ValueRef module = is_module(*owner) ? owner : kept(ev, owner, kTrained);
  if (module == nullptr || !module->is(Kind::Instance) || ev.machine().gpus == 0) return;
  ev.each(any_parameter(ev, module), [&](ValueRef weight) {
    const Facts& facts = weight->facts;
    // The CPU has a kernel for bfloat16.
    const bool refused =
        facts.dtype == Dtype::Float16 || (facts.dtype == Dtype::BFloat16 && facts.device == DeviceKind::Cuda);
    if (refused && facts.requires_grad)
      refuse(ev, site, "scaler", Refusal::Dtype, weight, ev.values().make({.origin = cause}));
    return weight;
  });
}

}  // namespace castlint::models
