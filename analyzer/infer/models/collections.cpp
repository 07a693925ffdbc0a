// Lists, tuples, sets and dicts: the built-ins that make and walk them, and their methods.
#include "analyzer/infer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

ValueRef any_element(Evaluator& ev, ValueRef iterable) {
  ValueRef any = ev.element(iterable);
  return any != nullptr ? any : ev.values().unknown();
}

// The items of an iterable, laid out as a Tuple.
ValueRef listed(Evaluator& ev, ValueRef iterable, bool in_order) {
  Values& values = ev.values();
  if (iterable == nullptr) return values.tuple({});
  const auto known = in_order && !iterable->assumed ? ev.items(iterable) : std::nullopt;
  return known ? values.tuple({known->begin(), known->end()}) : values.sequence(Kind::Tuple, ev.element(iterable));
}

ValueRef make_dict(Evaluator& ev, const Call& call) {
  Values& values = ev.values();
  ValueRef dict =
      ev.container(Kind::Dict, values.make({.kind = Kind::Entries, .known = true}), values.origin(call.site()));
  collection_method(ev, call, dict, "update");
  return dict;
}

ValueRef map(Evaluator& ev, const Call& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.positional() < 2 || arguments[0].node == nullptr) return nullptr;
  const Site site = call.site().at(*arguments[0].node);
  // `q, k, v = map(split, (q, k, v))` keeps its three apart.
  const auto known = arguments.size() == 2 ? ev.items(arguments[1].value) : std::nullopt;
  if (known && known->size() <= 4 && arguments[0].value->is(Kind::Function)) {
    std::vector<ValueRef> results;
    for (ValueRef item : *known) results.push_back(ev.call_indirectly(site, arguments[0].value, {item}));
    return ev.values().sequence(Kind::Iterator, ev.values().any_item(*ev.values().tuple(results)));
  }
  std::vector<ValueRef> elements;
  for (const Argument& iterable : arguments.after(1)) elements.push_back(any_element(ev, iterable.value));
  return ev.values().sequence(Kind::Iterator, ev.call_indirectly(site, arguments[0].value, elements));
}

ValueRef dict_method(Evaluator& ev, const Call& call, ValueRef dict, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef held = ev.content(dict);
  if (name == "update") {
    for (const Argument& given : arguments) {
      if (given.keyword.empty()) {
        update_dict(ev, dict, given.value, call.site());
      } else {
        const bool written = given.node != nullptr && call.event.node().span.contains(given.node->span);
        const Origin* key = written ? values.origin(call.site().at(*given.node->parent())) : nullptr;
        ev.set_item(dict, {values.string(given.keyword, key)}, given, call.site());
      }
    }
    return values.none();
  }
  if (name == "copy") return ev.container(Kind::Dict, held, dict->origin);
  if (one_of(name, {"keys", "values", "items"})) {
    ValueRef key = any_element(ev, dict);
    ValueRef value = ev.subscript(dict, values.unknown(), call.site());
    return values.sequence(Kind::Iterator, name == "keys"     ? key
                                           : name == "values" ? value
                                                              : values.tuple({key, value}));
  }
  if (!one_of(name, {"get", "pop"}) || arguments.positional() == 0) return nullptr;
  ValueRef fallback = arguments.positional() > 1 ? arguments[1].value : name == "get" ? values.none() : nullptr;
  const std::optional<bool> present = ev.truth(ev.compare(Op::In, arguments[0], {dict}, call.site()));
  ValueRef found = present == false ? nullptr : ev.subscript(dict, arguments[0].value, call.site());
  if (name == "pop" && present != false) {
    Value rest = *held;
    std::vector<ValueRef> entries;
    for (size_t i = 0; i < held->items.size(); i += 2) {
      if (equal_constants(*held->items[i], *arguments[0].value) != true)
        entries.insert(entries.end(), {held->items[i], held->items[i + 1]});
    }
    rest.id = 0;
    rest.known = held->known && present == true;
    rest.items = values.arena().copy(entries);
    ev.set_content(dict, values.make(rest));
  }
  if (present) return *present ? found : fallback;
  return fallback == nullptr || found->is(Kind::Unknown) ? found : values.open(values.join(found, fallback));
}

}  // namespace

void update_dict(Evaluator& ev, ValueRef dict, ValueRef source, Site site) {
  Values& values = ev.values();
  ValueRef held = ev.content(source);
  for (size_t i = 0; held->is(Kind::Entries) && i < held->items.size(); i += 2)
    ev.set_item(dict, {held->items[i]}, {held->items[i + 1]}, site);
  if (held->is_constant(Kind::Entries)) return;
  ValueRef other = held->is(Kind::Entries) ? held->inner : ev.subscript(source, values.unknown(), site);
  if (one_of(held->kind, {Kind::Tuple, Kind::Iterator}))
    other = ev.subscript(any_element(ev, source), values.integer(1), site);
  ev.set_item(dict, {values.unknown()}, {other != nullptr ? other : values.unknown()}, site);
}

ValueRef call_collection_builtin(Evaluator& ev, const Call& call, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef first = arguments.spread() ? values.unknown() : arguments.value(0);
  const auto made_here = [&] { return values.origin(call.site(), &call.event); };
  if (name == "list" || name == "sorted")
    return ev.container(Kind::List, listed(ev, first, name == "list"), made_here());
  if (name == "tuple") return values.edit(listed(ev, first, true), [&](Value& tuple) { tuple.origin = made_here(); });
  if (name == "set" || name == "frozenset") return ev.container(Kind::Set, listed(ev, first, false), made_here());
  if (name == "dict") return make_dict(ev, call);
  if (name == "map") return map(ev, call);
  if (first == nullptr) return nullptr;
  if (name == "bytearray")
    return values.make({.kind = Kind::Range, .origin = made_here()});  // some other sequence of ints
  if (name == "range") {
    for (const Argument& bound : arguments) values.note(bound.value, Use::AsInt);
    return values.make({.kind = Kind::Range, .origin = made_here()});
  }
  if (name == "len") {
    values.note(first, Use::AsSequence);
    const auto known = first->assumed ? std::nullopt : ev.items(first);
    if (known) return values.integer(static_cast<int64_t>(known->size()));
    if (first->is(Kind::Size) && first->facts.rank.exact) return values.assume(values.integer(first->facts.rank.least));
    const auto count = [&] { return values.make({.kind = Kind::Int, .origin = made_here()}); };
    return first->opaque() ? ev.derived(first->id, name, 0, count) : count();
  }
  if (name == "iter" || name == "reversed") return values.sequence(Kind::Iterator, any_element(ev, first));
  if (name == "filter") return values.sequence(Kind::Iterator, values.unknown());
  if (name == "next") return arguments.size() == 1 ? any_element(ev, first) : values.unknown();
  if (name == "enumerate")
    return values.sequence(Kind::Iterator, values.tuple({values.make(Kind::Int), any_element(ev, first)}));
  if (name != "zip") return nullptr;
  std::vector<ValueRef> row;
  for (const Argument& iterable : arguments) {
    if (iterable.positional()) row.push_back(any_element(ev, iterable.value));
  }
  return values.sequence(Kind::Iterator,
                         arguments.spread() ? values.sequence(Kind::Tuple, values.unknown()) : values.tuple(row));
}

ValueRef collection_method(Evaluator& ev, const Call& call, ValueRef owner, std::string_view name) {
  Values& values = ev.values();
  const bool listlike = owner->is(Kind::List) || owner->is(Kind::Set);
  if (!listlike && ev.content(owner)->is(Kind::Entries)) return dict_method(ev, call, owner, name);
  if (one_of(name, {"index", "count"})) return values.make(Kind::Int);
  if (!listlike && (owner->is(Kind::Tuple) || !ev.content(owner)->is(Kind::Tuple))) return nullptr;
  if (name == "copy") return ev.container(owner->kind, ev.content(owner), owner->origin);
  const size_t given = call.arguments.positional();
  ValueRef last = given > 0 ? call.arguments[given - 1].value : nullptr;
  if (one_of(name, {"append", "add"}) && last != nullptr) {
    ev.append(owner, last);
    return values.none();
  }
  if (!one_of(name, {"extend", "insert", "pop", "sort", "reverse", "remove", "clear"}) || call.arguments.spread())
    return nullptr;
  ValueRef added = last == nullptr ? nullptr : name == "extend" ? ev.element(last) : name == "insert" ? last : nullptr;
  ValueRef taken =
      name == "pop" ? ev.subscript(owner, last != nullptr ? last : values.integer(-1), call.site()) : values.none();
  ev.add_items(owner, added);
  return taken;
}

}  // namespace castlint::models
