#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr std::string_view kContent = "[]";

bool is_container(const Value& value) { return one_of(value.kind, {Kind::List, Kind::Set, Kind::Dict}); }

bool is_key(const Value& value) {
  return (value.known && value.kind <= Kind::Str) || (value.is(Kind::Dtype) && value.facts.dtype != Dtype::Unknown) ||
         value.is(Kind::LegacyType);
}

// The position that a constant index or slice bound means in a sequence of `size`, clamped to it.
std::optional<size_t> position(const Value& index, size_t size, size_t otherwise) {
  if (index.is(Kind::None)) return otherwise;
  if (!index.is_constant(Kind::Int)) return std::nullopt;
  const auto length = static_cast<int64_t>(size);
  return std::clamp<int64_t>(index.integer < 0 ? index.integer + length : index.integer, 0, length);
}

// Whether a store under a key that is not known leaves none of the table's values a witness: it is an update, as
// `table[key] = table[key].to(device)`, or it may move them all, as in `for key in table: table[key] = ...`.
bool replaces_entries(Site store, const Value& stored) {
  if (store.node == nullptr || !store.node->is(NodeKind::Subscript)) return false;
  const Node& statement = *store.node->parent();
  if (statement.is(NodeKind::Assign) && store.at(statement.back()).text().starts_with(store.text())) return true;
  if (stored.all([](const Value& one) { return one.facts.device == DeviceKind::Cpu; })) return false;
  const std::string_view table = store.at((*store.node)[0]).text();
  bool found = false;
  for (const Node* outer = store.node; outer != nullptr; outer = outer->parent()) {
    if (outer->is(NodeKind::For)) walk((*outer)[1], [&](const Node& part) { found |= store.at(part).text() == table; });
  }
  return found;
}

}  // namespace

ValueRef Evaluator::container(Kind kind, ValueRef content, const Origin* origin) {
  ValueRef value = values_.make(kind, [=](Value& made) { made.origin = origin; });
  store_.field(value->id, kContent, content);
  return value;
}

ValueRef Evaluator::content(ValueRef value) {
  if (in_loop() && is_container(*value)) containers_.inspected.push_back(store_.find(value->id, kContent));
  return held_by(value);
}

ValueRef Evaluator::held_by(ValueRef value) {
  if (!is_container(*value) && !value->is(Kind::Instance)) return value;
  ValueRef held = store_.read(value->id, kContent);
  if (held == nullptr && value->is(Kind::Instance)) return value;
  const Kind kind =
      value->is(Kind::Dict) || (held != nullptr && held->find(Kind::Entries) != nullptr) ? Kind::Entries : Kind::Tuple;
  if (held != nullptr && held->is(kind)) return held;
  if (held == nullptr || kind == Kind::Entries) return values_.sequence(kind, values_.unknown());
  std::vector<Option> elements;
  for (size_t i = 0; i < held->options().size(); ++i) {
    ValueRef option = held->options()[i];
    elements.push_back({option->is(Kind::Tuple) ? values_.any_item(*option) : option, held->guard(i)});
  }
  return values_.sequence(Kind::Tuple, values_.unite(elements));
}

void Evaluator::set_content(ValueRef value, ValueRef content) {
  const Cell cell = store_.field(value->id, kContent, value->is(Kind::Instance) ? content : values_.unknown());
  if (in_loop() && is_container(*value)) containers_.filled.push_back(cell);
  store_.write(cell, content);
}

std::optional<std::span<const ValueRef>> Evaluator::items(ValueRef value) {
  ValueRef held = value->is(Kind::Set) ? value : content(value);
  if (held->is_constant(Kind::Range) && held->integer == 0) return std::span<const ValueRef>();
  return held->known && one_of(held->kind, {Kind::Tuple, Kind::Iterator}) ? std::optional(held->items) : std::nullopt;
}

ValueRef Evaluator::part_of(ValueRef whole, ValueRef index) {
  Facts facts{.source = whole->facts.source};
  if (whole->is(Kind::Unknown) && store_.find(whole->id, models::kChanged) == kNoCell) {
    models::copy_device(facts, whole->facts);
    facts.maybe_module = models::is_on_stand_in(*whole) && !models::is_placed_tensor(*this, *whole);
    const bool keeps_rank = index != nullptr && one_of(index->kind, {Kind::Str, Kind::Slice});
    facts.rank = whole->facts.rank.plus(keeps_rank ? 0 : -1);
    facts.rank_certainty = whole->facts.rank_certainty;
  }
  return values_.make({.certainty = whole->is(Kind::Unknown) ? whole->certainty : Certainty::Proved,
                       .loaded = whole->loaded,
                       .facts = facts,
                       .text = index != nullptr ? "[]" : "",
                       .origin = index != nullptr || whole->is(Kind::Unknown) ? whole->origin : nullptr});
}

ValueRef Evaluator::element(ValueRef iterable) {
  values_.note(iterable, Use::AsSequence);
  std::vector<Option> options;
  for (size_t i = 0; i < iterable->options().size(); ++i) {
    ValueRef option = iterable->options()[i];
    ValueRef held = content(option);
    ValueRef any = nullptr;
    switch (held->kind) {
      case Kind::None: break;
      case Kind::Tuple:
      case Kind::Iterator: any = values_.any_item(*held); break;
      case Kind::Entries:
        for (size_t key = 0; key < held->items.size(); key += 2) any = values_.join(any, held->items[key]);
        if (!held->known) any = values_.join(any, values_.unknown());
        break;
      case Kind::Range:
      case Kind::Size:
      case Kind::Shape: any = values_.make(Kind::Int); break;
      case Kind::Str: any = values_.make(Kind::Str); break;
      case Kind::Tensor:
      case Kind::Array: any = models::index(*this, held, values_.make(Kind::Int)); break;
      default: any = part_of(held, nullptr); break;
    }
    if (any != nullptr && !any->known && any->kind < Kind::Tuple)
      any = values_.edit(any, [](Value& one) { one.id = 0; });
    if (any != nullptr && any->find(Kind::Instance) != nullptr) values_.note(any, Use::Several);
    if (any != nullptr && option->assumed() && !one_of(held->kind, {Kind::Size, Kind::Shape}))
      any = values_.assume(any);
    options.push_back({any, iterable->guard(i)});
  }
  return values_.unite(options);
}

ValueRef Evaluator::subscript(ValueRef owner, ValueRef index, Site site) {
  for (ValueRef option : index->options()) machine_.consulted |= option->hardware & kGpuCount;
  if (index->find(Kind::Int) != nullptr || index->is(Kind::Slice)) values_.note(owner, Use::AsSequence);
  return each(owner, [&](ValueRef option) -> ValueRef {
    ValueRef held = content(option);
    const auto qualified = [&](ValueRef value) {
      return option->assumed() || index->assumed() ? values_.assume(value) : value;
    };
    switch (held->kind) {
      case Kind::None: return nullptr;
      case Kind::Tensor:
      case Kind::Array: return models::index(*this, held, index, site);
      case Kind::Size:
      case Kind::Shape: return index->is(Kind::Slice) ? qualified(values_.make(held->kind)) : values_.make(Kind::Int);
      case Kind::Str: return models::slice_string(*this, held, index);
      case Kind::Entries:
        return each(index, [&](ValueRef key) {
          // What is kept for each device was made for that one.
          if (!key->known && (key->is(Kind::Device) || key->text == "device")) return values_.unknown();
          ValueRef any = held->inner;
          const Guard doubt = Guard::lost();
          // Of several things under keys that are not known, any may be meant.
          if (any != nullptr && any->is(Kind::Union) && models::common_tensor(*this, *any) == nullptr)
            any = values_.doubt(any);
          for (size_t i = 0; i < held->items.size(); i += 2) {
            const std::optional<bool> same = equal_constants(*key, *held->items[i]);
            if (same == true) return held->known ? qualified(held->items[i + 1]) : values_.assume(held->items[i + 1]);
            if (!same) any = values_.unite({{any}, {held->items[i + 1], doubt}});
          }
          if (any != nullptr && journal_.trained > 0) values_.note(any, Use::Several);
          return qualified(or_unknown(any));
        });
      case Kind::Tuple: {
        const size_t size = held->items.size();
        if (index->is_constant(Kind::Int) && held->known) {
          const size_t at = position(*index, size, 0).value_or(size);
          return at < size ? qualified(held->items[at]) : values_.unknown();
        }
        if (!index->is(Kind::Slice)) {
          ValueRef any = or_unknown(element(option));
          if (!any->is(Kind::Union)) return any;
          if (ValueRef common = models::common_tensor(*this, *any)) return common;
          return values_.doubt(any);
        }
        const bool plain = held->known && index->items.size() == 3 && index->items[2]->is(Kind::None);
        const std::optional<size_t> from = plain ? position(*index->items[0], size, 0) : std::nullopt;
        const std::optional<size_t> to = plain ? position(*index->items[1], size, size) : std::nullopt;
        ValueRef part = values_.sequence(Kind::Tuple, values_.any_item(*held));
        if (from && to) {
          const std::span<const ValueRef> kept = held->items.subspan(*from, *to - std::min(*from, *to));
          part = values_.tuple({kept.begin(), kept.end()});
        }
        return option->is(Kind::Instance)
                   ? models::like_container(*this, option, part)
                   : qualified(option->is(Kind::List) ? container(Kind::List, part, option->origin) : part);
      }
      default: break;
    }
    if (ValueRef getter = option->is(Kind::Instance) ? method(option, "__getitem__") : nullptr) {
      return call(make_event(EventKind::Call, site), getter, std::vector{index});
    }
    // Whatever is sliced in two directions is an array or a tensor, and whatever is sliced is not a number.
    if (ValueRef item = option->is(Kind::Instance) ? models::library_item(*this, option, index, site) : nullptr)
      return item;
    const auto make = [&] {
      ValueRef result = part_of(option, index);
      const auto is_slice = [](ValueRef item) { return item->is(Kind::Slice); };
      if (is_slice(index) || std::any_of(index->items.begin(), index->items.end(), is_slice))
        values_.note(result, Use::AsSequence);
      return result;
    };
    if (!index->is_constant(Kind::Str)) return make();
    ValueRef stored = store_.read(store_.find(option->id, index->text));
    if (store_.find(option->id, models::kChanged) != kNoCell &&
        (stored == nullptr || stored->facts.device == DeviceKind::Cpu))
      return make();
    return stored != nullptr && option->is(Kind::Unknown) ? values_.assume(stored)
                                                          : derived(option->id, index->text, 2, make);
  });
}

void Evaluator::set_item(ValueRef owner, const Argument& index, const Argument& given, Site site) {
  each(owner, [&](ValueRef option) -> ValueRef {
    Argument value = given;
    if (option->is(Kind::Tensor)) {
      models::assign_index(*this, option, index, value, site);
      return option;
    }
    if (ValueRef setter = option->is(Kind::Instance) ? method(option, "__setitem__") : nullptr)
      return call(make_event(EventKind::Call, site), setter, std::vector{index.value, value.value}), option;
    models::mark_written(*this, value.value);
    values_.note(value.value, Use::Invoked);
    ValueRef held = held_by(option);
    if (option->is(Kind::Instance) && option->text.starts_with("torch.nn.Parameter"))
      value.value = models::as_parameter(*this, value.value);
    if (held->is(Kind::Tuple) && held != option) {
      ValueRef added = index.value->is(Kind::Slice) ? element(value.value) : value.value;
      set_content(option, values_.sequence(Kind::Tuple, values_.join(values_.open(values_.any_item(*held)), added)));
    } else if (held->is(Kind::Entries) && !is_key(*index.value) && replaces_entries(site, *value.value)) {
      set_content(option, values_.unknown());
    } else if (held->is(Kind::Entries)) {
      Value next = *held;
      next.id = 0;
      std::vector<ValueRef> entries(held->items.begin(), held->items.end());
      size_t at = 0;
      while (at < entries.size() && equal_constants(*entries[at], *index.value) != true) at += 2;
      if (at < entries.size()) {
        if (index.value->origin != nullptr) entries[at] = index.value;  // it shows where the entry was last set
        entries[at + 1] = value.value;
      } else if (is_key(*index.value) && entries.size() < 2 * limits::kItems) {
        entries.insert(entries.end(), {index.value, value.value});
      } else {
        next.known = false;
        next.inner = values_.gather(next.inner, value.value);
        // It may replace any entry.
        for (size_t entry = 1; !is_key(*index.value) && entry < entries.size(); entry += 2)
          entries[entry] = values_.open(entries[entry]);
      }
      next.items = values_.arena().copy(entries);
      set_content(option, values_.make(next));
    } else {
      if (option->is(Kind::Unknown) && index.value->is_constant(Kind::Str))
        set_attribute(option, index.value->text, value.value);
      if (option->facts.source == DtypeSource::Checkpoint) models::add_to_checkpoint(*this, *option, value.value);
      if (!index.value->is_constant(Kind::Str)) escape(option);
      if (!value.value->is(Kind::Instance)) escape(value.value);
    }
    return option;
  });
}

void Evaluator::append(ValueRef list, ValueRef item) {
  ValueRef held = held_by(list);
  values_.note(item, Use::Invoked);
  if (!held->is(Kind::Tuple)) return escape(item);
  if (item->facts.fresh) item = values_.edit(item, [](Value& option) { option.facts.fresh = false; });
  if (!held->known || in_loop() || held->items.size() >= limits::kItems) return add_items(list, item);
  std::vector<ValueRef> longer(held->items.begin(), held->items.end());
  longer.push_back(item);
  set_content(list, values_.tuple(longer));
}

void Evaluator::add_items(ValueRef list, ValueRef item) {
  set_content(list, values_.sequence(Kind::Tuple, values_.join(values_.any_item(*held_by(list)), item)));
}

ValueRef Evaluator::snapshot(ValueRef value, int depth) {
  const auto has_parts = [](const Value& option) { return is_container(option) || option.is(Kind::Tuple); };
  if (value == nullptr || depth > 4 || value->find(has_parts) == nullptr) return value;
  return values_.edit(value, [&](Value& option) {
    if (!has_parts(option)) return;
    ValueRef held = content(option.self);
    std::vector<ValueRef> parts;
    for (ValueRef item : held->items) parts.push_back(snapshot(item, depth + (held->items.size() > 8 ? 2 : 1)));
    option.known = held->known;
    option.items = values_.arena().copy(parts);
    option.inner = snapshot(held->inner, depth + 1);
  });
}

void Evaluator::escape(ValueRef value, int depth) {
  if (value == nullptr || depth > 3) return;
  for (ValueRef option : value->options()) {
    if (option->facts.storage != 0) values_.note(option->facts.storage, Use::Written);
    if (option->is(Kind::Tensor)) values_.settle_history(*option);
    if (option->is(Kind::Instance) && depth == 0) models::forget_weights(*this, option, models::Forget::Defaults);
    if (option->is(Kind::Unknown) && option->facts.device != DeviceKind::Unknown)
      store_.field(option->id, models::kChanged);
    if (option->is(Kind::Method)) escape(option->inner, depth + 1);
    if (!is_container(*option) && !option->is(Kind::Tuple)) continue;
    ValueRef held = content(option);
    // A list of layers is handed over to have each of them worked on.
    if (ValueRef any = depth == 0 && option->is(Kind::List) ? values_.any_item(*held) : nullptr)
      models::forget_weights(*this, any, models::Forget::Defaults);
    for (ValueRef item : held->items) escape(item, depth + (held->items.size() > 8 ? 2 : 1));
    escape(held->inner, depth + 1);
    const bool open = !held->known && held->inner != nullptr && held->inner->find(Kind::Unknown) != nullptr;
    if (option->is(Kind::Tuple) || open) continue;
    Value next{.kind = held->kind};
    if (held->is(Kind::Entries)) next.items = held->items;
    next.inner = values_.join(held->is(Kind::Entries) ? held->inner : values_.any_item(*held), values_.unknown());
    set_content(option, values_.make(next));
  }
}

}  // namespace castlint
