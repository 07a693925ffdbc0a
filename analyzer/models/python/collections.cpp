// Lists, tuples, sets and dicts: the built-ins that make and walk them, and their methods.
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

ValueRef any_element(Interpreter& ev, ValueRef iterable, Site site) {
  return ev.or_unknown(ev.element(iterated(ev, iterable, site)));
}

// The items of an iterable, laid out as a Tuple.
ValueRef listed(Interpreter& ev, ValueRef iterable, bool in_order) {
  Values& values = ev.values();
  if (iterable == nullptr) return values.tuple({});
  const auto known = in_order && !iterable->assumed() ? ev.items(iterable) : std::nullopt;
  return known ? values.tuple({known->begin(), known->end()}) : values.sequence(Kind::Tuple, ev.element(iterable));
}

ValueRef make_dict(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  ValueRef dict =
      ev.container(Kind::Dict, values.make({.kind = Kind::Entries, .known = true}), values.origin(call.site()));
  collection_method(ev, call, dict, "update");
  return dict;
}

ValueRef map(Interpreter& ev, const Call& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.positional() < 2 || arguments[0].node == nullptr) return nullptr;
  const Site site = call.site().at(*arguments[0].node);
  // `q, k, v = map(split, (q, k, v))` keeps its three apart.
  const auto known = arguments.size() == 2 ? ev.items(arguments[1].value) : std::nullopt;
  if (known && known->size() <= limits::kUnrolled) {
    std::vector<ValueRef> results;
    for (ValueRef item : *known) results.push_back(ev.call_indirectly(site, arguments[0].value, {item}));
    return iterator_over(ev, ev.values().tuple(results));
  }
  std::vector<ValueRef> elements;
  for (const Argument& iterable : arguments.after(1)) elements.push_back(any_element(ev, iterable.value, call.site()));
  return ev.values().sequence(Kind::Iterator, ev.call_indirectly(site, arguments[0].value, elements));
}

ValueRef view_of_dict(Interpreter& ev, ValueRef dict, std::string_view name) {
  Values& values = ev.values();
  ValueRef held = ev.content(dict);
  const auto entry = [&](ValueRef key, ValueRef value) {
    ValueRef part = name == "keys" ? key : name == "values" ? value : values.tuple({key, value});
    return dict->assumed() ? values.assume(part) : part;
  };
  std::vector<ValueRef> entries;
  for (size_t i = 0; i < held->items.size(); i += 2) entries.push_back(entry(held->items[i], held->items[i + 1]));
  if (held->known)
    return iterator_over(ev, values.edit(values.tuple(entries), [&](Value& all) { all.certainty = dict->certainty; }));
  if (held->inner != nullptr) entries.push_back(entry(values.unknown(), held->inner));
  ValueRef any = values.any_item(*values.tuple(entries));
  if (name == "items" && !entries.empty()) {
    // A key and its value share a guard, so that a test of the key chooses the value.
    std::vector<Option> keys;
    std::vector<Option> parts;
    Guard not_earlier;
    for (size_t i = 0; i < held->items.size(); i += 2) {
      const Literal chosen = values.new_turn();
      Guard guard = not_earlier;
      guard.add(chosen);
      not_earlier.add(-chosen);
      keys.push_back({held->items[i], guard});
      parts.push_back({held->items[i + 1], guard});
    }
    if (held->inner != nullptr) {
      keys.push_back({values.unknown(), not_earlier});
      const bool mixed = held->inner->is(Kind::Union) && common_tensor(ev, *held->inner) == nullptr;
      parts.push_back({mixed ? values.doubt(held->inner) : held->inner, not_earlier});
    }
    // Several constant keys may be blended into one, which unties them from their values.
    ValueRef part = values.unite(parts);
    const bool untied = held->items.size() > 2 && part->is(Kind::Union) && common_tensor(ev, *part) == nullptr;
    any = entry(values.unite(keys), untied ? values.doubt(part) : part);
  }
  return values.sequence(Kind::Iterator, any);
}

// `zip` and `enumerate` of sequences whose items are all known; else null.
ValueRef zip_known(Interpreter& ev, Arguments iterables, bool counted) {
  std::vector<std::span<const ValueRef>> columns;
  Certainty certainty = Certainty::Proved;
  for (const Argument& iterable : iterables) {
    const auto known = iterable.positional() ? ev.items(iterable.value) : std::nullopt;
    if (!known) return nullptr;
    columns.push_back(*known);
    certainty = weakest(certainty, iterable.value->certainty);
  }
  std::vector<ValueRef> rows(std::ranges::min(columns, {}, [](const auto& column) { return column.size(); }).size());
  for (size_t index = 0; index < rows.size(); ++index) {
    std::vector<ValueRef> row;
    if (counted) row.push_back(ev.values().integer(static_cast<int64_t>(index)));
    for (const auto& column : columns)
      row.push_back(certainty == Certainty::Proved ? column[index] : ev.values().assume(column[index]));
    rows[index] = ev.values().tuple(row);
  }
  return iterator_over(ev, ev.values().edit(ev.values().tuple(rows), [=](Value& all) { all.certainty = certainty; }));
}

ValueRef dict_method(Interpreter& ev, const Call& call, ValueRef dict, std::string_view name) {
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
  if (one_of(name, {"keys", "values", "items"})) return view_of_dict(ev, dict, name);
  if (name == "setdefault" && arguments.positional() > 0 && !arguments.spread()) {
    const std::optional<bool> held_already = ev.truth(ev.compare(Op::In, arguments[0], {dict}, call.site()));
    if (!held_already) return nullptr;
    if (!*held_already)
      ev.set_item(dict, arguments[0], arguments.size() > 1 ? arguments[1] : Argument{values.none()}, call.site());
    return ev.subscript(dict, arguments[0].value, call.site());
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

ValueRef iterator_over(Interpreter& ev, ValueRef listed) {
  return ev.values().edit(listed, [](Value& iterator) { iterator.kind = Kind::Iterator, iterator.id = 0; });
}

void update_dict(Interpreter& ev, ValueRef dict, ValueRef source, Site site) {
  Values& values = ev.values();
  ValueRef held = ev.content(source);
  for (size_t i = 0; held->is(Kind::Entries) && i < held->items.size(); i += 2)
    ev.set_item(dict, {held->items[i]}, {held->items[i + 1]}, site);
  if (held->is_constant(Kind::Entries)) return;
  if (const auto pairs = ev.items(source)) {
    for (ValueRef pair : *pairs)
      ev.set_item(dict, {ev.subscript(pair, values.integer(0), site)}, {ev.subscript(pair, values.integer(1), site)},
                  site);
    return;
  }
  ValueRef other = held->is(Kind::Entries) ? held->inner : ev.subscript(source, values.unknown(), site);
  if (one_of(held->kind, {Kind::Tuple, Kind::Iterator}))
    other = ev.subscript(any_element(ev, source, site), values.integer(1), site);
  ev.set_item(dict, {values.unknown()}, {other != nullptr ? other : values.unknown()}, site);
}

ValueRef call_collection_builtin(Interpreter& ev, const Call& call, std::string_view name) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  ValueRef first = arguments.spread() ? values.unknown() : arguments.value(0);
  const auto made_here = [&] { return values.origin(call.site(), &call.event); };
  if (first != nullptr && one_of(name, {"list", "tuple"})) first = iterated(ev, first, call.site());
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
    const bool empty = arguments.size() == 1 && first->number() == 0.0;
    return values.make({.kind = Kind::Range,
                        .known = empty,
                        .certainty = empty ? first->certainty : Certainty::Proved,
                        .origin = made_here()});
  }
  if (name == "len") {
    values.note(first, Use::AsSequence);
    const auto known = first->assumed() ? std::nullopt : ev.items(first);
    if (known) return values.integer(static_cast<int64_t>(known->size()));
    if (first->is(Kind::Size) && first->facts.rank.exact) return values.assume(values.integer(first->facts.rank.least));
    const auto count = [&] { return values.make({.kind = Kind::Int, .origin = made_here()}); };
    return first->opaque() ? ev.derived(first->id, name, 0, count) : count();
  }
  if (name == "iter" || name == "reversed") return values.sequence(Kind::Iterator, any_element(ev, first, call.site()));
  if (name == "filter")
    return values.sequence(Kind::Iterator, arguments.positional() == 2
                                               ? values.open(any_element(ev, arguments[1].value, call.site()))
                                               : values.unknown());
  if (ValueRef rows = name == "zip" || (name == "enumerate" && arguments.size() == 1)
                          ? zip_known(ev, arguments, name != "zip")
                          : nullptr)
    return rows;
  // `zip(*samples)` gives a sequence for each part of a sample.
  if (name == "zip" && arguments.size() == 1 && arguments[0].stars == 1) {
    if (const auto parts = ev.items(any_element(ev, arguments[0].value, call.site()))) {
      std::vector<ValueRef> columns;
      for (ValueRef part : *parts) columns.push_back(values.sequence(Kind::Tuple, part));
      return values.assume(iterator_over(ev, values.tuple(columns)));
    }
  }
  if (name == "next") return arguments.size() == 1 ? any_element(ev, first, call.site()) : values.unknown();
  if (name == "enumerate")
    return values.sequence(Kind::Iterator, values.tuple({values.make(Kind::Int), any_element(ev, first, call.site())}));
  if (name != "zip") return nullptr;
  std::vector<ValueRef> row;
  for (const Argument& iterable : arguments) {
    if (iterable.positional()) row.push_back(any_element(ev, iterable.value, call.site()));
  }
  return values.sequence(Kind::Iterator,
                         arguments.spread() ? values.sequence(Kind::Tuple, values.unknown()) : values.tuple(row));
}

ValueRef collection_method(Interpreter& ev, const Call& call, ValueRef owner, std::string_view name) {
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
