#include "analyzer/infer/values.h"

#include <utility>

#include "analyzer/infer/machine.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr int kMaxBlendDepth = 4;
constexpr int64_t kMaxNestedItems = 4096;

bool same_facts(const Facts& a, const Facts& b) {
  return a.dtype == b.dtype && a.device == b.device && a.device_certainty == b.device_certainty &&
         std::max<int>(a.gpu, -1) == std::max<int>(b.gpu, -1) && a.sparse == b.sparse && a.role == b.role &&
         a.source == b.source;
}

bool same_site(const Value& a, const Value& b) {
  return (a.origin == nullptr ? nullptr : a.origin->site.node) == (b.origin == nullptr ? nullptr : b.origin->site.node);
}

// Whether the two differ at most in identity and rank.
bool alike(const Value& a, const Value& b) {
  if (a.kind != b.kind) return false;
  switch (a.kind) {
    case Kind::Unknown: return a.facts.device == b.facts.device;
    case Kind::None:
    case Kind::Number:
    case Kind::Range:
    case Kind::Slice:
    case Kind::Size:
    case Kind::Shape:
    case Kind::TypeName: return true;
    case Kind::Bool:
    case Kind::Int:
    case Kind::Float:
    case Kind::Str: return a.known == b.known && (a.known ? equal_constants(a, b) == true : a.text == b.text);
    case Kind::Device: return a.text == b.text && same_facts(a.facts, b.facts);
    case Kind::Dtype:
    case Kind::NumpyDtype:
    case Kind::LegacyType:
    case Kind::Tensor:
    case Kind::Array: return same_facts(a.facts, b.facts);
    case Kind::External: return a.text == b.text;
    case Kind::Package: return a.package == b.package;
    case Kind::Class: return a.cls == b.cls;
    case Kind::Function:
      return a.id == b.id && (a.inner == nullptr ? 0 : a.inner->id) == (b.inner == nullptr ? 0 : b.inner->id);
    default: return a.id == b.id;
  }
}

bool may_blend(const Value& a, const Value& b) {
  return a.kind == b.kind && (one_of(a.kind, {Kind::Tuple, Kind::Iterator, Kind::Entries}) || &a == &b || alike(a, b));
}

// Whether the two guards together say no more and no less than what they have in common.
bool guards_fuse(const Guard& a, const Guard& b) {
  const size_t shared = a.count_shared(b);
  if (shared == a.literals().size() || shared == b.literals().size()) return true;
  return a.literals().size() == shared + 1 && b.literals().size() == shared + 1 && a.contradicts(b);
}

Guard fused(const Guard& a, const Guard& b) {
  Guard guard = a.common(b);
  const bool a_suffices = !a.dropped() && b.implies(a);
  const bool b_suffices = !b.dropped() && a.implies(b);
  if (!a_suffices && !b_suffices && (a.dropped() || b.dropped() || !guards_fuse(a, b))) guard.drop();
  return guard;
}

}  // namespace

std::optional<bool> equal_constants(const Value& a, const Value& b) {
  if (a.is_constant(Kind::Int) && b.is_constant(Kind::Int)) return a.integer == b.integer;
  if (a.number() && b.number()) return a.number() == b.number();
  if (a.is(Kind::Str) && b.is(Kind::Str)) {
    if (a.known && b.known) return a.text == b.text;
    const bool differ = (a.known && !a.text.starts_with(b.text)) || (b.known && !b.text.starts_with(a.text));
    return differ ? std::optional(false) : std::nullopt;
  }
  if (a.is(Kind::None) && b.is(Kind::None)) return true;
  if (a.kind == b.kind && one_of(a.kind, {Kind::Dtype, Kind::NumpyDtype})) {
    if (a.facts.dtype == Dtype::Unknown || b.facts.dtype == Dtype::Unknown) return std::nullopt;
    return a.facts.dtype == b.facts.dtype;
  }
  if (a.is(Kind::Device) && b.is(Kind::Device)) {
    if (a.known && b.known) return a.text == b.text;
    const auto off_host = [](const Value& one, const Value& host) {
      return one.facts.device_certainty == Certainty::StandIn && host.facts.device == DeviceKind::Cpu;
    };
    const bool differ =
        a.facts.device != b.facts.device &&
        (std::min(a.facts.device, b.facts.device) != DeviceKind::Unknown || off_host(a, b) || off_host(b, a));
    return differ ? std::optional(false) : std::nullopt;
  }
  if (a.is(Kind::LegacyType) && b.is(Kind::LegacyType)) return a.legacy() == b.legacy();
  const auto plain = [](const Value& value) {
    return value.is_number() ||
           one_of(value.kind, {Kind::None, Kind::Str, Kind::Dtype, Kind::Device, Kind::LegacyType});
  };
  if (plain(a) && plain(b) && a.kind != b.kind && !(a.is_number() && b.is_number())) return false;
  return std::nullopt;
}

uint64_t fingerprint(const Value& value, int depth) {
  uint64_t print = static_cast<uint64_t>(value.kind) << 56;
  if (value.known && value.kind < Kind::Tuple) {
    return print ^ std::hash<std::string_view>()(value.text) ^ std::hash<double>()(value.number().value_or(0));
  }
  if (value.is(Kind::Dtype) && value.facts.dtype != Dtype::Unknown)
    return print + static_cast<uint64_t>(value.facts.dtype);
  if (!value.is_constant(Kind::Tuple) || depth > 1) return print + (uint64_t{value.id} << 8);
  for (ValueRef item : value.items) print = print * 1000003 + fingerprint(*item, depth + 1);
  return print;
}

bool covers(const Value& previous, const Value& next, int depth) {
  if (&previous == &next || depth > kMaxBlendDepth) return true;
  const auto covers_part = [depth](ValueRef before, ValueRef after) {
    return after == nullptr || (before != nullptr && covers(*before, *after, depth + 1));
  };
  const auto covers_option = [&](const Value& before, const Value& after) {
    if (before.kind != after.kind || (after.assumed() && !before.assumed() && !after.opaque())) return false;
    if (one_of(after.kind, {Kind::Tuple, Kind::Entries, Kind::Iterator})) {
      return before.known == after.known && covers_part(before.inner, after.inner) &&
             std::equal(before.items.begin(), before.items.end(), after.items.begin(), after.items.end(), covers_part);
    }
    if (after.is(Kind::Tensor) || after.is(Kind::Array)) {
      const Rank rank = before.facts.rank;
      if (rank.exact ? rank != after.facts.rank : rank.least > after.facts.rank.least) return false;
    }
    if ((after.is_number() || after.is(Kind::Str)) && !before.known && before.text.empty()) return true;
    return alike(before, after) || (after.origin != nullptr && same_site(before, after) &&
                                    same_facts(before.facts, after.facts) && !after.known);
  };
  return next.all([&](const Value& after) {
    return previous.find([&](const Value& before) { return covers_option(before, after); }) != nullptr;
  });
}

Values::Values()
    : none_(make({.kind = Kind::None, .known = true})),
      true_(make({.kind = Kind::Bool, .known = true, .integer = 1})),
      false_(make({.kind = Kind::Bool, .known = true})) {}

ValueRef Values::tuple(const std::vector<ValueRef>& items, const Origin* origin) {
  // `integer` counts what lies inside, however deep: tuples that share their parts could otherwise double at each step.
  int64_t inside = 0;
  for (ValueRef item : items) {
    for (ValueRef option : item->options())
      inside += option->is(Kind::Tuple) ? option->integer + static_cast<int64_t>(option->items.size()) : 0;
  }
  if (inside > kMaxNestedItems) return make({.kind = Kind::Tuple, .inner = unknown(), .origin = origin});
  return make({.kind = Kind::Tuple, .known = true, .integer = inside, .items = arena_.copy(items), .origin = origin});
}

ValueRef Values::assume(ValueRef value) {
  if (value->all([](const Value& option) { return option.assumed(); })) return value;
  return edit(value, [](Value& option) { option.certainty = weakest(option.certainty, Certainty::Evidence); });
}

ValueRef Values::open(ValueRef value) {
  const Guard lost = Guard::lost();
  return value == nullptr ? unknown() : unite({{value, lost}, {unknown()}});
}

ValueRef Values::gather(ValueRef a, ValueRef b) {
  const bool outer = std::exchange(gathering_, true);
  ValueRef both = join(a, b);
  gathering_ = outer;
  return both;
}

ValueRef Values::any_item(const Value& sequence) {
  if (sequence.items.empty()) return sequence.inner;
  if (sequence.items.size() == 1) return join(sequence.inner, sequence.items[0]);
  std::vector<Option> options;
  options.reserve(sequence.items.size() + 1);
  options.push_back({sequence.inner});
  for (ValueRef item : sequence.items) options.push_back({item});
  return unite(options);
}

void Values::note(ValueRef value, Use use) {
  note(value->id, use);
  for (ValueRef option : value->options()) note(option->id, use);
}

void Values::note(uint32_t id, Use use) {
  if (id >= uses_.size()) uses_.resize(size_t{count_} * 2);
  if (!lasting && uses_[id].passing == 0) noted_.push_back(id);
  (lasting ? uses_[id].lasting : uses_[id].passing) |= static_cast<uint32_t>(use);
}

void Values::forget_uses() {
  for (const uint32_t id : noted_) uses_[id].passing = 0;
  noted_.clear();
}

void Values::settle_history(const Value& value) {
  for (const Origin* step = value.origin; step != nullptr && !used(step->id, Use::Settled); step = step->previous)
    note(step->id, Use::Settled);
}

ValueRef Values::blend_tuples(ValueRef a, ValueRef b, bool widen) {
  const bool same_length = a->known && b->known && a->items.size() == b->items.size();
  // Kept apart, they keep their guards.
  if (!widen && (a->known != b->known || a->inner != b->inner ||
                 !std::equal(a->items.begin(), a->items.end(), b->items.begin(), b->items.end())))
    return nullptr;
  Value both{.kind = a->kind,
             .known = same_length,
             .certainty = evidence_if(a->assumed() || b->assumed()),
             .origin = a->origin};
  if (blend_depth_ >= kMaxBlendDepth) return make({.kind = a->kind, .certainty = both.certainty, .inner = unknown()});
  ++blend_depth_;
  const Guard lost = Guard::lost();  // which of the two it is, is forgotten
  std::vector<ValueRef> items;
  for (size_t i = 0; same_length && i < a->items.size(); ++i)
    items.push_back(unite({{a->items[i], lost}, {b->items[i], lost}}, widen));
  both.items = arena_.copy(items);
  if (!same_length) both.inner = unite({{any_item(*a)}, {any_item(*b)}}, widen);
  --blend_depth_;
  return make(both);
}

ValueRef Values::blend_entries(ValueRef a, ValueRef b) {
  std::vector<ValueRef> items(a->items.begin(), a->items.end());
  size_t shared = 0;
  for (size_t i = 0; i < b->items.size(); i += 2) {
    size_t at = 0;
    while (at < a->items.size() && equal_constants(*items[at], *b->items[i]) != true) at += 2;
    if (at < a->items.size()) {
      ValueRef both = join(items[at + 1], b->items[i + 1]);
      // The guard between the two dicts is lost here, so of tensors that differ none is a witness.
      const bool differ = items[at + 1] != b->items[i + 1] && both->find(Kind::Tensor) != nullptr;
      items[at + 1] = differ ? doubt(both) : both;
      shared += 2;
    } else {
      items.insert(items.end(), {b->items[i], b->items[i + 1]});
    }
  }
  const bool known = a->known && b->known && shared == items.size();
  return make(
      {.kind = Kind::Entries, .known = known, .items = arena_.copy(items), .inner = gather(a->inner, b->inner)});
}

ValueRef Values::blend(ValueRef a, ValueRef b, bool widen) {
  if (a == b) return a;
  if (a->kind != b->kind) return nullptr;
  if (a->is(Kind::Tuple) || a->is(Kind::Iterator)) return blend_tuples(a, b, widen);
  if (a->is(Kind::Entries)) return blend_entries(a, b);
  const bool assumed = a->assumed() || b->assumed();
  if (!alike(*a, *b)) {
    // A list made here has no content in the store, and so holds unknown things.
    const bool container = one_of(a->kind, {Kind::List, Kind::Set, Kind::Dict});
    if (!widen || !(a->is_number() || a->is(Kind::Str) || container)) return nullptr;
    return make({.kind = a->kind, .certainty = evidence_if(assumed), .origin = container ? a->origin : nullptr});
  }
  if (a->id == b->id && a->facts.rank == b->facts.rank) return a->assumed() == assumed ? a : assume(a);
  if (a->is(Kind::Unknown)) {
    const Value& saved = a->facts.source == DtypeSource::Checkpoint ? *a : *b;
    Facts facts = same_facts(a->facts, b->facts) ? a->facts : Facts();
    facts.source = saved.facts.source;
    facts.rank = Rank::at_least(std::min(a->facts.rank.least, b->facts.rank.least));
    return make({.certainty = weakest(a->certainty, b->certainty),
                 .loaded = a->loaded && b->loaded,
                 .facts = facts,
                 .origin = saved.origin});
  }
  if (gathering_ && !widen && a->facts.source == DtypeSource::Default && !same_site(*a, *b)) return nullptr;
  Value both = *a;
  both.certainty = evidence_if(assumed);
  both.facts.largest = std::max(a->facts.largest, b->facts.largest);
  if (!both.known)
    both = {.kind = a->kind,
            .certainty = evidence_if(assumed),
            .hardware =
                static_cast<uint8_t>(a->is(Kind::Bool) ? a->hardware : (a->hardware | b->hardware) & ~kAvailability),
            .facts = both.facts,
            .text = a->text,
            .origin = a->origin};
  both.package = a->package;
  both.cls = a->cls;
  if (a->is(Kind::Tensor) && a->inner == b->inner) both.inner = a->inner;
  both.loaded = a->loaded && b->loaded;
  both.certainty = weakest(a->certainty, b->certainty);
  if (a->is(Kind::TypeName)) both.inner = unknown();
  if (a->facts.rank != b->facts.rank)
    both.facts.rank = Rank::at_least(std::min(a->facts.rank.least, b->facts.rank.least));
  both.facts.dtype_certainty = weakest(a->facts.dtype_certainty, b->facts.dtype_certainty);
  both.facts.fresh = false;
  both.facts.requires_grad = a->facts.requires_grad && b->facts.requires_grad;
  both.facts.maybe_module = a->facts.maybe_module || b->facts.maybe_module;
  both.facts.rank_certainty = evidence_if(a->facts.rank_guessed() || b->facts.rank_guessed());
  if (a->facts.storage != b->facts.storage) {
    // A write through the joined value could no longer be traced to either.
    note(a->facts.storage, Use::Written);
    note(b->facts.storage, Use::Written);
    both.facts.storage = 0;
  }
  return make(both);
}

void Values::insert(std::vector<Option>& options, const Option& option, bool widen) {
  for (size_t i = 0; i < options.size(); ++i) {
    const Option& other = options[i];
    if (other.value->kind != option.value->kind) continue;
    if (!widen && !may_blend(*other.value, *option.value)) continue;
    const bool no_witness = (option.value->is(Kind::Unknown) && option.value->facts.device == DeviceKind::Unknown) ||
                            option.value->is(Kind::Entries);
    if (!widen && !no_witness && !guards_fuse(other.guard, option.guard)) continue;
    if (ValueRef both = blend(other.value, option.value, widen)) {
      const Option blended{both, fused(other.guard, option.guard)};
      options.erase(options.begin() + static_cast<ptrdiff_t>(i));
      return insert(options, blended, widen);
    }
  }
  options.push_back(option);
}

ValueRef Values::unite(std::span<const Option> options, bool widen) {
  ValueRef first = nullptr;
  bool same = true;
  for (const Option& option : options) {
    if (first == nullptr) first = option.value;
    same = same && (option.value == nullptr || option.value == first);
  }
  if (same) return first;

  const auto plain = [](const Option& option) { return option.value != nullptr && !option.value->is(Kind::Union); };
  if (options.size() == 2 && plain(options[0]) && plain(options[1])) {
    const bool blends = may_blend(*options[0].value, *options[1].value);
    if (!blends && !widen) return union_of(options);
    if (blends && options[0].value->is(Kind::Unknown)) return blend(options[0].value, options[1].value, widen);
  }
  std::vector<Option> kept;
  kept.reserve(kMaxOptions + 1);
  for (const Option& outer : options) {
    for (size_t i = 0; outer.value != nullptr && i < outer.value->options().size(); ++i) {
      Option option{outer.value->options()[i], outer.value->guard(i)};
      if (option.guard.contradicts(outer.guard)) continue;
      option.guard.add(outer.guard);
      insert(kept, option, widen);
      if (kept.size() <= kMaxOptions) continue;
      if (!widen) return unite(options, true);
      ++overflows_;
      kept.resize(kMaxOptions - 1);
      insert(kept, {unknown()}, true);
    }
  }
  if (kept.empty()) return unknown();
  if (kept.size() == 1) return kept[0].value;
  const auto like_first = [&](const Option& option) { return alike(*option.value, *kept[0].value); };
  if (!widen && !gathering_ && std::all_of(kept.begin(), kept.end(), like_first)) return unite(kept, true);
  return union_of(kept);
}

ValueRef Values::union_of(std::span<const Option> options) {
  return edit_one(kBlank, [&](Value& value) {
    value.kind = Kind::Union;
    value.items = arena_.map(options, &Option::value);
    value.guards = arena_.map(options, &Option::guard).data();
  });
}

}  // namespace castlint
