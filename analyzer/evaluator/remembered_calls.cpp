// A long call is remembered, and is not followed again while it is given the same: the same constants, and the same
// facts from the same places. Its events would only repeat.

#include <bit>

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

// A hash of all that a call can tell of its inputs, their identities aside.
class Signature {
 public:
  Signature(Store& store, const Journal& journal) : store_(store), journal_(journal) {}

  // 0 when they are too large.
  uint64_t result() const { return left_ > 0 ? hash_ | 1 : 0; }

  template <typename... Parts>
  void mix(Parts... parts) {
    ((hash_ = (std::rotl(hash_, 23) ^ word(parts)) * 0x9E3779B97F4A7C15), ...);
  }

  void add(ValueRef value, const std::vector<uint32_t>* members = nullptr) {
    if (value == nullptr || --left_ <= 0) return mix(0);
    value = store_.possible(value);
    const Facts& facts = value->facts;
    mix(bytes(value->kind, value->known, value->certainty, value->hardware, value->loaded, facts.role,
              facts.requires_grad, facts.maybe_module),
        bytes(facts.dtype, facts.source, facts.dtype_certainty, facts.device, facts.device_certainty, facts.gpu,
              facts.rank.least, facts.rank.exact));
    mix(value->cls, value->package, facts.largest, facts.device_origin, facts.storage);
    if (facts.dtype != Dtype::Unknown || value->is(Kind::Partial)) mix(value->origin);
    if (!value->is(Kind::Unknown)) mix(NameSet::hash(value->text));
    if (value->known && value->is_number()) mix(value->integer, std::bit_cast<uint64_t>(value->real));
    if (value->ambient != nullptr) add(*value->ambient);
    if (value->closure != nullptr) mix(value->closure);
    if (value->is(Kind::Instance) && !value->known && value->cls != nullptr) {
      for (auto set = journal_.assigned.lower_bound({value->id, ""});
           set != journal_.assigned.end() && set->first == value->id; ++set)
        add_field({set->second, store_.find(value->id, set->second), 0}, members);
      return add(store_.read(value->id, models::kWeights));
    }
    for (size_t index = 0; index < value->items.size(); ++index) {
      add(value->items[index]);
      if (value->is(Kind::Union)) mix(value->guards[index].dropped(), conditions(value->guards[index]));
    }
    if (one_of(value->kind, {Kind::Tuple, Kind::Iterator, Kind::Entries, Kind::Function, Kind::Method, Kind::TypeOf,
                             Kind::TypeName}))
      add(value->inner);
    store_.any_field(value->id, [&](const Store::Field& field) { return add_field(field, members), left_ <= 0; });
  }

  void add(const Ambient& ambient) {
    const Autocast& autocast = ambient.autocast;
    mix(autocast.on, autocast.device, autocast.dtype, autocast.origin, ambient.device, ambient.dtype,
        ambient.dtype_origin, ambient.grad, ambient.host_model, ambient.expects_error);
  }

 private:
  template <typename... Parts>
  static uint64_t bytes(Parts... parts) {
    static_assert(((sizeof parts == 1) && ...));
    return std::bit_cast<uint64_t>(std::array{static_cast<uint8_t>(parts)...});
  }
  static uint64_t word(const Origin* origin) {
    return origin != nullptr ? reinterpret_cast<uintptr_t>(origin->site.node) : 0;
  }
  template <typename T>
  static uint64_t word(const T* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
  }
  template <typename T>
  static uint64_t word(std::optional<T> part) {
    return part ? word(*part) + 1 : 0;
  }
  template <typename T>
  static uint64_t word(T part) {
    return static_cast<uint64_t>(part);
  }

  // Conditions are numbered as they are met, so that only the ties between them count.
  uint64_t conditions(const Guard& guard) {
    uint64_t all = 0;
    for (const Literal literal : guard.literals()) {
      auto known = std::ranges::find(met_, std::abs(literal));
      if (known == met_.end()) known = met_.insert(known, std::abs(literal));
      all = all * 131 + (known - met_.begin()) * 2 + (literal < 0 ? 1 : 2);
    }
    return all;
  }

  void add_field(const Store::Field& field, const std::vector<uint32_t>* members) {
    ValueRef held = store_.raw(field.cell);
    // An attribute that was only asked for is as any other that is not known.
    if (held != nullptr && held->is(Kind::Unknown) && held->facts == Facts() &&
        !store_.any_field(held->id, [](const Store::Field&) { return true; }))
      return;
    const uint32_t name = NameSet::hash(field.name);
    if (members != nullptr && is_name_char(field.name[0]) && !std::ranges::binary_search(*members, name)) return;
    mix(name);
    add(held);
  }

  Store& store_;
  const Journal& journal_;
  uint64_t hash_ = 0;
  int left_ = limits::kPartsOfSignature;
  std::vector<Literal> met_;
};

}  // namespace

uint64_t Evaluator::signature_of(const Call& call) {
  const int64_t* cost = costs_.find(call.callee->closure);
  if (cost == nullptr || *cost <= limits::kStepsOfRememberedCall) return 0;
  Signature signature(store_, journal_);
  signature.mix(call.callee->closure, detours_ > 0, flow_.certainty, flow_.side, is_blind());
  signature.add(ambient_);
  signature.add(values_.make({.id = process_}));
  ValueRef receiver = call.callee->inner;
  const Closure& function = *call.callee->closure;
  const Summary* summary = receiver != nullptr && may_spare(function) ? &summary_of(function) : nullptr;
  signature.add(receiver, summary != nullptr && !summary->partial && !is_overridden(call, *summary) ? &summary->members
                                                                                                    : nullptr);
  for (const Argument& given : call.arguments) {
    signature.mix(NameSet::hash(given.keyword), given.stars);
    signature.add(given.value);
  }
  return signature.result();
}

ValueRef Evaluator::call_and_remember(const Call& call, uint64_t signature, FunctionRef<ValueRef()> follow) {
  ValueRef receiver = call.callee->inner;
  const Mark mark = store_.mark();
  const Cell first_cell = store_.cell_count();
  const uint32_t first_id = values_.count();
  const CapCounts caps = caps_;
  const Ambient ambient = ambient_;
  Inquiries outer = std::exchange<Inquiries>(machine_, {});
  std::vector<Literal> decided;
  std::vector<Literal>* outer_decided = std::exchange(store_.decided, &decided);
  const size_t trained = journal_.trained;
  ValueRef result = follow();
  store_.decided = outer_decided;
  std::erase_if(decided, [&](Literal literal) {
    return static_cast<uint32_t>(std::abs(literal)) >= first_id || store_.supposed(literal) == 0;
  });
  std::ranges::sort(decided);
  decided.erase(std::ranges::unique(decided).begin(), decided.end());
  RememberedCall entry{.asked = machine_, .decided = std::move(decided)};
  bool repeatable =
      result != nullptr && caps_.steps == caps.steps && ambient_ == ambient && journal_.trained == trained;
  // A choice among names must stay tied to what chose it.
  if (repeatable && result->is(Kind::Union) && result->all(Kind::Str) && !call.arguments.empty()) repeatable = false;
  outer.add(machine_);
  static_cast<Inquiries&>(machine_) = std::move(outer);
  // It must leave behind only what it made, since objects of the caller would have to be found again.
  const auto keep = [&](ValueRef value) {
    repeatable = repeatable && is_new(value, first_id);
    return repeatable ? models::copy_of(*this, value, true) : nullptr;
  };
  const std::vector<Store::Field> fields =
      receiver != nullptr && repeatable ? store_.fields(receiver->id) : std::vector<Store::Field>();
  for (const Write& made : repeatable ? store_.capture(mark).writes : std::vector<Write>()) {
    if (made.value == nullptr) continue;
    const auto field = std::ranges::find(fields, made.cell, &Store::Field::cell);
    if (field != fields.end()) {
      entry.stores.emplace_back(field->name, keep(made.value));
    } else if (store_.owner_of(made.cell) < first_id && (made.cell < first_cell || store_.owner_of(made.cell) != 0)) {
      ValueRef before = store_.value_at(mark, made.cell);
      repeatable = repeatable && !holds_facts(made.value, 1) &&
                   (before == nullptr || (!holds_facts(before, 1) && (!before->known || before->kind > Kind::Str)));
    }
  }
  if (repeatable) entry.result = keep(result);
  if (repeatable) remembered_[signature] = std::move(entry);
  return result;
}

bool Evaluator::is_new(ValueRef value, uint32_t first_id, int depth) {
  if (value == nullptr) return true;
  if (depth > limits::kFactDepth * 2 || one_of(value->kind, {Kind::Function, Kind::Method, Kind::Super})) return false;
  const auto inside = [&](ValueRef part) { return is_new(part, first_id, depth + 1); };
  if (one_of(value->kind, {Kind::Union, Kind::Tuple, Kind::Iterator, Kind::Entries}))
    return inside(value->inner) && std::ranges::all_of(value->items, inside);
  if (!one_of(value->kind, {Kind::List, Kind::Set, Kind::Dict, Kind::Instance})) return true;
  if (value->id < first_id) return !holds_facts(value, 1) && !models::is_module(*value);
  return !models::is_module(*value) &&
         !store_.any_field(value->id, [&](const Store::Field& field) { return !inside(store_.raw(field.cell)); });
}

ValueRef Evaluator::repeat_call(const Call& call, const RememberedCall& entry) {
  if (std::ranges::any_of(entry.decided, [&](Literal literal) { return store_.supposed(literal) <= 0; }))
    return nullptr;
  machine_.add(entry.asked);
  // The conditions of a union were those of another call.
  const bool alone = call.arguments.empty() && call.callee->inner == nullptr;
  const auto own = [&](ValueRef value) {
    if (alone && value->all([](const Value& option) {
          return option.kind < Kind::Tuple || one_of(option.kind, {Kind::Dtype, Kind::Device});
        }))
      return store_.possible(value);
    return values_.doubt(models::copy_of(*this, value, true));
  };
  for (const Argument& given : call.arguments) {
    if (!holds_facts(given.value)) escape(given.value);
    for (ValueRef option : given.value->options()) values_.settle_history(*option);
    models::mark_written(*this, given.value);
  }
  for (const auto& [name, value] : entry.stores) set_attribute(call.callee->inner, name, own(value));
  return values_.assume(own(entry.result));
}

}  // namespace castlint
