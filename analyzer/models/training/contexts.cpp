// What `with` blocks, and decorators that act as one, do to autocast, autograd and the defaults.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

// Contexts whose `ambient` is known: all of it where a generator yields, or only what a library sets.
constexpr std::string_view kOwnContext = "contextlib.contextmanager";
constexpr std::string_view kSettingContext = "<context>";

void apply(Ambient& ambient, const Ambient& set) {
  if (set.autocast.origin != nullptr) {
    Autocast state = set.autocast;
    // Each device type has a switch of its own.
    const bool other_device = ambient.autocast.on != false && state.device != ambient.autocast.device &&
                              std::min(state.device, ambient.autocast.device) != DeviceKind::Unknown;
    ambient.autocast = other_device ? Autocast{.on = std::nullopt} : state;
  }
  if (set.device) ambient.device = set.device;
  if (set.dtype != Dtype::Unknown)
    std::tie(ambient.dtype, ambient.dtype_origin) = std::tie(set.dtype, set.dtype_origin);
}

Autocast read_autocast(Interpreter& ev, const LegacyAmp* legacy, const Value& device, const Value& dtype,
                       std::optional<bool> on) {
  Autocast state{.on = on};
  if (legacy != nullptr || device.is_constant(Kind::Str))
    state.device = device_kind(legacy != nullptr ? legacy->device : device.text);
  if (dtype.is(Kind::None)) {
    // Without a dtype of its own, the new form keeps that of an enclosing autocast.
    const Autocast& outer = ev.ambient().autocast;
    state.dtype = legacy == nullptr && outer.origin != nullptr ? outer.dtype
                  : state.device == DeviceKind::Cuda           ? Dtype::Float16
                  : state.device == DeviceKind::Cpu            ? Dtype::BFloat16
                                                               : Dtype::Unknown;
  } else if (dtype.is(Kind::Dtype)) {
    state.dtype = dtype.facts.dtype;
    if (state.dtype != Dtype::Unknown && !is_half(state.dtype) && state.on != false) state.on = std::nullopt;
  }
  return state;
}

// Whether a context that is not seen into can be told to leave tensors alone.
bool is_neutral(const Argument& context, const Value& option) {
  const LibraryRow row = option.is(Kind::External) ? library_row(option.text) : row_of(option);
  if (row.behaviour == Behaviour::ChangesContext) return false;
  if (one_of(option.kind, {Kind::External, Kind::Str, Kind::Iterator, Kind::Range, Kind::List, Kind::Tuple}) ||
      (option.is(Kind::Instance) && option.cls == nullptr))
    return true;
  ValueRef maker = context.producer != nullptr ? context.producer->callee : nullptr;
  return maker != nullptr && maker->is(Kind::External) &&
         library_row(maker->text).behaviour != Behaviour::ChangesContext;
}

}  // namespace

ValueRef setting_context(Interpreter& ev, const Ambient& ambient) {
  return ev.values().make(
      {.kind = Kind::Instance, .known = true, .text = kSettingContext, .ambient = ev.values().arena().make(ambient)});
}

ValueRef own_context(Interpreter& ev, ValueRef yielded, const Ambient& ambient) {
  return ev.values().make({.kind = Kind::Instance,
                           .known = true,
                           .text = kOwnContext,
                           .inner = yielded,
                           .ambient = ev.values().arena().make(ambient)});
}

ValueRef make_autocast(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const LegacyAmp* legacy = legacy_amp(call.callee->text);
  const auto given = [&](size_t position, std::string_view name, ValueRef otherwise) {
    ValueRef value = arguments.value(position, name);
    return value != nullptr ? value : arguments.spread() ? values.unknown() : otherwise;
  };
  ValueRef caches = given(3, "cache_enabled", legacy != nullptr ? values.boolean(true) : values.none());
  ValueRef devices = legacy != nullptr ? values.none() : given(0, "device_type", values.none());
  ValueRef switched = given(legacy != nullptr ? 0 : 2, "enabled", values.boolean(true));
  return ev.each(devices, [&](ValueRef device) {
    // Where the CPU is only the fallback, the switch is mostly off for the same reason.
    const bool fallback = devices->is(Kind::Union) && device->text == "cpu" && !switched->known;
    return ev.each(given(1, "dtype", values.none()), [&](ValueRef dtype) {
      return ev.each(ev.decided(switched), [&](ValueRef enabled) {
        return values.edit(library_object(ev, call), [&](Value& context) {
          const std::optional<bool> on = ev.truth(enabled);
          Ambient set{read_autocast(ev, legacy, *device, *dtype, fallback && on == true ? std::nullopt : on)};
          set.autocast.origin = context.origin;
          set.autocast.caches = caches->is(Kind::None) ? ev.ambient().autocast.caches : ev.truth(caches);
          context.ambient = values.arena().make(set);
        });
      });
    });
  });
}

ValueRef make_grad_mode(Interpreter& ev, const Call& call, std::string_view detail) {
  ValueRef given = call.arguments.value(0, "mode");
  if (given != nullptr && given->is(Kind::Function)) return given;
  Ambient set;
  if (given == nullptr) set.grad = detail == "on";
  // `set_grad_enabled` also acts at once, for all that follows.
  if (detail.empty())
    ev.ambient().grad = std::nullopt,
    ev.store().write(ev.store().field(ev.process(), kGradSwitched), ev.values().none());
  return ev.values().edit(library_object(ev, call),
                          [&](Value& context) { context.ambient = ev.values().arena().make(set); });
}

bool is_autocast(const Value& context) { return context.ambient != nullptr && context.ambient->autocast.on == true; }

bool may_be_autocast(const Value& context) {
  return context.find([](const Value& option) {
    return option.ambient != nullptr && option.ambient->autocast.origin != nullptr;
  }) != nullptr;
}

ValueRef casting_context(std::span<const ValueRef> decorators) {
  const auto found = std::ranges::find_if(decorators, [](ValueRef one) { return may_be_autocast(*one); });
  return found != decorators.end() ? *found : decorators[0];
}

bool is_own_context(const Value& context) {
  return context.find([](const Value& option) { return option.text == kOwnContext && option.ambient != nullptr; }) !=
         nullptr;
}

bool swallows_errors(const Value& context) { return row_of(context).detail == "swallows"; }

bool decorates_as_context(const Argument& decorator) {
  // A decorator from a library that is not in the table may do what a context does.
  return decorator.value->find([&](const Value& option) {
    return option.ambient != nullptr || (option.opaque() && !is_neutral(decorator, option)) ||
           (option.is(Kind::External) && library_row(option.text).behaviour == Behaviour::GradMode);
  }) != nullptr;
}

ValueRef enter_context(Interpreter& ev, const Argument& context, Site site) {
  Ambient& ambient = ev.ambient();
  ValueRef value = ev.store().possible(context.value);
  // unittest's `assertRaises` and its kin, on a class that may not be seen.
  if (row_of(*value).detail == "expects-error" ||
      (context.producer != nullptr && context.producer->name.starts_with("assertRaises")))
    ambient.expects_error = true;
  // Where a part of PyTorch is patched, what raises is not known.
  ValueRef patched = context.producer != nullptr && context.producer->callee->text.starts_with("unittest.mock.patch")
                         ? context.producer->arguments.value(0)
                         : nullptr;
  if (patched != nullptr && patched->text.starts_with("torch")) ambient.expects_error = true;
  const Ambient outer = ambient;
  std::optional<Ambient> inside;
  ValueRef entered = ev.each(value, [&](ValueRef option) {
    ambient = outer;
    ValueRef given =
        option->is(Kind::Instance) || option->facts.source == DtypeSource::Checkpoint ? option : ev.values().unknown();
    if (option->text == kOwnContext && option->ambient != nullptr) {
      // One that was made in another place knows nothing of what is set here.
      ambient = context.producer != nullptr ? *option->ambient : Ambient::unknown();
      given = option->inner;
    } else if (option->ambient != nullptr) {
      apply(ambient, *option->ambient);
      if (row_of(*option).behaviour == Behaviour::GradMode) ambient.grad = option->ambient->grad;
    } else if (option->is(Kind::Device)) {
      ambient.device = option->facts.device;
    } else if (ValueRef enter = option->is(Kind::Instance) ? ev.method(option, "__enter__") : nullptr) {
      given = ev.call_indirectly(site, enter, {});
    } else if (!is_neutral(context, *option)) {
      ambient = Ambient::unknown();
      given = ev.values().unknown();
    } else if (option->is(Kind::External)) {
      ambient.grad = std::nullopt;
    }
    ambient.expects_error = ambient.expects_error || outer.expects_error;
    if (inside && !(inside->autocast == ambient.autocast)) {
      const bool off = inside->autocast.on == false && ambient.autocast.on == false;
      ambient.autocast = off ? Autocast() : Autocast{.on = std::nullopt};
    }
    if (inside && inside->device != ambient.device) ambient.device = DeviceKind::Unknown;
    if (inside && inside->grad != ambient.grad) ambient.grad = std::nullopt;
    if (inside && inside->dtype != ambient.dtype)
      ambient.dtype = Dtype::Unknown, ambient.dtype_origin = ev.values().origin(site);
    inside = ambient;
    return given;
  });
  return entered;
}

void leave_context(Interpreter& ev, ValueRef context, Site site) {
  if (ValueRef exit = context->is(Kind::Instance) ? ev.method(context, "__exit__") : nullptr)
    ev.call_indirectly(site, exit, std::vector<ValueRef>(3, ev.values().none()));
}

bool records_grad(Interpreter& ev) {
  return ev.ambient().grad == true && ev.store().read(ev.process(), kGradSwitched) == nullptr;
}

}  // namespace castlint::models
