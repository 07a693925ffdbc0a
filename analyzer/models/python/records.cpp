// Copies of objects, and named tuples.

#include <unordered_map>

#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

class Copier {
 public:
  Copier(Interpreter& ev, bool deep) : ev_(ev), deep_(deep) {}

  ValueRef copy(ValueRef value, int depth) {
    if (value == nullptr || (depth > 0 && !deep_)) return value;
    if (depth > 24) return ev_.values().unknown();
    Values& values = ev_.values();
    if (value->is(Kind::Union)) {
      Value whole = *value;
      whole.id = 0;
      whole.items = values.arena().map(value->items, [&](ValueRef item) { return copy(item, depth); });
      return values.make(whole);
    }
    const bool mutable_kind = one_of(
        value->kind, {Kind::List, Kind::Set, Kind::Dict, Kind::Instance, Kind::Tensor, Kind::Array, Kind::Unknown});
    if (!mutable_kind && !one_of(value->kind, {Kind::Tuple, Kind::Entries})) return value;
    if (const auto known = copies_.find(value->id); known != copies_.end() && !value->is(Kind::Tensor))
      return known->second;
    if (value->cls != nullptr &&
        (ev_.method(value, "__deepcopy__") != nullptr || ev_.method(value, "__copy__") != nullptr))
      return values.unknown();
    // What a list or a dict holds belongs to it even in a shallow copy.
    const int inside = depth + 1;
    ValueRef made = values.edit(value, [&](Value& twin) {
      twin.id = 0;
      twin.facts.storage = 0;
      if (!mutable_kind)
        twin.items = values.arena().map(value->items, [&](ValueRef item) { return copy(item, inside); });
      if (!mutable_kind) twin.inner = copy(value->inner, inside);
    });
    // Views of one tensor differ in their facts, but what is stored on it is copied once.
    if (!copies_.insert_or_assign(value->id, made).second) return made;
    for (const Store::Field& field : ev_.store().fields(value->id)) {
      if (ValueRef held = ev_.store().raw(field.cell)) ev_.store().field(made->id, field.name, copy(held, inside));
    }
    return made;
  }

 private:
  Interpreter& ev_;
  bool deep_;
  std::unordered_map<uint32_t, ValueRef> copies_;
};

}  // namespace

ValueRef copy_of(Interpreter& ev, ValueRef value, bool deep) {
  mark_written(ev, value);
  return Copier(ev, deep).copy(value, 0);
}

ValueRef make_named_tuple(Interpreter& ev, const Call& call, ValueRef field_names) {
  if (field_names == nullptr || call.arguments.spread()) return nullptr;
  std::vector<std::string_view> names;
  if (field_names->is_constant(Kind::Str))
    names = words(ev.values().arena().keep(replace_all(field_names->text, ",", " ")));
  for (ValueRef name : ev.items(field_names).value_or(std::span<const ValueRef>())) names.push_back(name->text);
  if (names.size() != call.arguments.size()) return nullptr;
  ValueRef record = ev.values().make({.kind = Kind::Instance, .known = true, .text = "typing.NamedTuple"});
  std::vector<ValueRef> in_order;
  for (const std::string_view name : names) {
    in_order.push_back(ev.or_unknown(call.arguments.value(in_order.size(), name)));
    ev.set_attribute(record, name, in_order.back());
  }
  ev.set_content(record, ev.values().tuple(in_order));
  return record;
}

}  // namespace castlint::models
