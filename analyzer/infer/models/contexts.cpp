// What `with` blocks, and decorators that act as one, do to autocast and the default device.
#include "analyzer/infer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

bool is_autocast(const Value& value) {
  return value.is(Kind::Instance) && value.text.starts_with("torch.") && value.text.ends_with(".autocast");
}

Autocast read_autocast(Evaluator& ev, const Value& context) {
  const Arguments& arguments = context.origin->event->arguments;
  const LegacyAmp* legacy = legacy_amp(context.text);
  Autocast state{.on = true, .origin = context.origin};
  if (ValueRef enabled = autocast_switch(context)) state.on = ev.truth(enabled);
  if (arguments.spread()) state.on = std::nullopt;
  ValueRef device = arguments.value(0, "device_type");
  if (legacy != nullptr) {
    state.device = device_kind(legacy->device);
  } else if (device != nullptr && device->is_constant(Kind::Str)) {
    state.device = device_kind(device->text);
  }
  ValueRef dtype = arguments.value(1, "dtype");
  if (dtype == nullptr || dtype->is(Kind::None)) {
    // Without a dtype of its own, the new form keeps that of an enclosing autocast.
    const Autocast& outer = ev.ambient().autocast;
    state.dtype = legacy == nullptr && outer.origin != nullptr ? outer.dtype
                  : state.device == DeviceKind::Cuda           ? Dtype::Float16
                  : state.device == DeviceKind::Cpu            ? Dtype::BFloat16
                                                               : Dtype::Unknown;
  } else if (dtype->is(Kind::Dtype)) {
    state.dtype = dtype->facts.dtype;
    if (state.dtype != Dtype::Unknown && !is_half(state.dtype) && state.on != false) state.on = std::nullopt;
  }
  return state;
}

}  // namespace

ValueRef autocast_switch(const Value& context) {
  return is_autocast(context)
             ? context.origin->event->arguments.value(legacy_amp(context.text) != nullptr ? 0 : 2, "enabled")
             : nullptr;
}

bool may_change_autocast(const Value& context) {
  const std::string name = lowercase(context.is(Kind::Function) ? context.closure->site.node->text()
                                     : context.opaque()         ? context.text
                                                                : "");
  return context.find(is_autocast) != nullptr || contains(name, "autocast") || contains(name, "custom_fwd");
}

ValueRef enter_context(Evaluator& ev, const Argument& context) {
  Ambient& ambient = ev.ambient();
  ValueRef value = ev.store().possible(context.value);
  if (is_autocast(*value)) {
    const Autocast state = read_autocast(ev, *value);
    // Each device type has a switch of its own.
    const bool other_device = ambient.autocast.on != false && state.device != ambient.autocast.device &&
                              std::min(state.device, ambient.autocast.device) != DeviceKind::Unknown;
    ambient.autocast = other_device ? Autocast{.on = std::nullopt} : state;
    return value;
  }
  if (value->find(Kind::Device) != nullptr) ambient.default_device_set = true;
  const std::string_view name = context.producer == nullptr ? "" : context.producer->node()[0].text();
  if (contains(lowercase(name), "raises")) ambient.expects_error = true;
  const bool harmless = value->all([](const Value& option) {
    return option.is(Kind::Device) || (option.is(Kind::Instance) && option.cls == nullptr && !is_autocast(option));
  });
  const bool of_torch =
      context.producer != nullptr && context.producer->callee->is(Kind::External) && !contains(name, "autocast");
  if (!harmless && !of_torch && !one_of(name, {"open", "tqdm", "safe_open", "progress_bar"})) {
    ambient.autocast = {.on = std::nullopt};
    ambient.default_device_set = true;
  }
  return value->facts.source == DtypeSource::Checkpoint ? value : ev.values().unknown();
}

}  // namespace castlint::models
