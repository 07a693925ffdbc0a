// The objects that libraries make, and the tensors that they are given.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {

ValueRef library_object(Interpreter& ev, const Call& call) {
  return ev.values().make({.kind = Kind::Instance,
                           .known = true,
                           .text = call.callee->text,
                           .origin = ev.values().origin(call.site(), &call.event)});
}

ValueRef kept(Interpreter& ev, ValueRef object, std::string_view name) {
  ValueRef value = ev.store().read(object->id, name);
  return value != nullptr && value->is(Kind::None) ? nullptr : value;
}

void keep(Interpreter& ev, ValueRef object, std::string_view name, ValueRef value) {
  Store& store = ev.store();
  if (value != nullptr || store.find(object->id, name) != kNoCell)
    store.write(store.field(object->id, name, ev.values().none()), value != nullptr ? value : ev.values().none());
}

void for_each_tensor(Interpreter& ev, ValueRef value, FunctionRef<void(ValueRef, Certainty)> visit, Certainty certainty,
                     int depth) {
  if (value == nullptr || depth > 3) return;
  value = ev.store().possible(value);
  for (size_t index = 0; index < value->options().size(); ++index) {
    ValueRef option = value->options()[index];
    const Certainty own =
        weakest(certainty, lost_if(value->guard(index).dropped() || option->certainty == Certainty::Lost));
    if (ValueRef tensor = placed_tensor(ev, option); tensor->is(Kind::Tensor)) {
      if (!tensor->facts.maybe_module) visit(tensor, own);
    } else if (one_of(option->kind, {Kind::Tuple, Kind::List, Kind::Dict, Kind::Iterator})) {
      ValueRef held = ev.content(option);
      for (ValueRef item : held->items) for_each_tensor(ev, item, visit, own, depth + 1);
      for_each_tensor(ev, held->inner, visit, own, depth + 1);
    }
  }
}

ValueRef map_tensors(Interpreter& ev, ValueRef value, FunctionRef<ValueRef(ValueRef)> change, int depth) {
  if (value == nullptr) return nullptr;
  Values& values = ev.values();
  return ev.each(value, [&](ValueRef option) {
    if (option->is(Kind::Tensor) || (option->is(Kind::Unknown) && option->facts.device_origin != nullptr))
      return change(option);
    // The library may reach into a record too.
    if (option->is(Kind::Instance) && !is_module(*option)) return values.unknown();
    if (!one_of(option->kind, {Kind::Tuple, Kind::List, Kind::Dict})) return option;
    if (depth > 3) return values.unknown();
    ValueRef held = values.edit(ev.content(option), [&](Value& copy) {
      copy.id = 0;
      copy.items =
          values.arena().map(copy.items, [&](ValueRef item) { return map_tensors(ev, item, change, depth + 1); });
      copy.inner = map_tensors(ev, copy.inner, change, depth + 1);
    });
    return option->is(Kind::Tuple) ? held : ev.container(option->kind, held, option->origin);
  });
}

Event& refuse(Interpreter& ev, Site site, std::string_view name, Refusal why, ValueRef culprit, ValueRef partner,
              Certainty certainty) {
  Event& event = ev.make_event(EventKind::Library, site);
  event.name = name;
  event.refusal = why;
  event.culprit = {culprit};
  event.partner = {partner};
  // Containers forget guards, but a tensor lies where it was put only under the condition that it was put under.
  const Literal made = condition_of(culprit->facts.device_origin);
  event.certainty = weakest(event.certainty, weakest(certainty, lost_if(made != 0 && ev.store().supposed(made) < 0)));
  if (why == Refusal::Devices || why == Refusal::NotOnHost) ev.machine().meetings = true;
  ev.emit(event);
  return event;
}

ValueRef device_value(Interpreter& ev, DeviceKind kind, const Origin* origin) {
  const bool cpu = kind == DeviceKind::Cpu;
  return ev.values().make({.kind = Kind::Device,
                           .known = cpu,
                           .facts = {.device = kind, .device_origin = origin},
                           .text = cpu ? "cpu" : ""});
}

ValueRef dtype_value(Interpreter& ev, Dtype dtype, const Origin* origin) {
  return ev.values().make(
      {.kind = Kind::Dtype, .facts = {.dtype = dtype, .source = DtypeSource::Explicit}, .origin = origin});
}

}  // namespace castlint::models
