// Calls that are given no fact: making the summary of a function, and using it in the place of the function.

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

Sketch sketch_of(ValueRef value) {
  const Value& first = *value->options()[0];
  if (!value->all([&](const Value& option) { return option.kind == first.kind && option.cls == first.cls; })) return {};
  if (first.is(Kind::Instance) && first.cls != nullptr && first.cls->unit != nullptr && first.cls->unit->parent < 0)
    return {Kind::Instance, std::nullopt, first.cls->site.module, first.cls->unit};
  if (first.kind > Kind::Str && !first.is(Kind::Tensor)) return {};
  return {first.kind, value->known && first.kind <= Kind::Int ? std::optional(first.integer) : std::nullopt};
}

// The unit that is just this function, at the top of its module or of a class there; else null.
const Unit* own_unit(const Closure& function) {
  if (function.makes_context || function.site.node->parent() != &function.tree->root()) return nullptr;
  const Unit* unit = function.site.unit();
  const bool nested = unit->parent >= 0 && function.site.module->units()[unit->parent].parent >= 0;
  return unit->kind == UnitKind::Function && !nested ? unit : nullptr;
}

bool overrides(const Class& actual, const Class& owner, const std::vector<uint32_t>& members) {
  return std::ranges::any_of(actual.order, [&](const Class* cls) {
    const auto binds = [&](uint32_t name) { return cls->body == nullptr || !cls->body->binders(name).empty(); };
    return !owner.derives_from(cls) && std::ranges::any_of(members, binds);
  });
}

}  // namespace

bool Evaluator::holds_facts(ValueRef value, int depth) {
  if (value == nullptr) return false;
  if (models::is_fact(*value)) return true;
  const auto inside = [&](ValueRef part) { return holds_facts(part, depth + 1); };
  if (value->is(Kind::Union))
    return std::ranges::any_of(value->items, [&](ValueRef one) { return holds_facts(one, depth); });
  if (depth > limits::kFactDepth) return false;
  if (one_of(value->kind, {Kind::Tuple, Kind::Iterator, Kind::Entries}))
    return inside(value->inner) || std::ranges::any_of(value->items, inside);
  // A function may be called for its facts. One that an object keeps is part of that object's own code.
  if (one_of(value->kind, {Kind::Function, Kind::Class})) return depth == 0;
  if (!one_of(value->kind, {Kind::Unknown, Kind::List, Kind::Set, Kind::Dict, Kind::Instance})) return false;
  if (value->is(Kind::Instance) && models::is_module(*value)) {
    // Where a library's module lies and what dtype it has is up to its users, unless its own code says.
    if (!is_blind() && value->known && !value->assumed()) return true;
    if (depth > 0 || value->cls == nullptr) return models::has_chosen_weights(*this, value);
  }
  const auto in_field = [&](const Store::Field& field) {
    return holds_facts(store_.raw(field.cell), depth + (field.name == "[]" ? 0 : 1));
  };
  if (store_.any_field(value->id, in_field)) return true;
  if (!value->is(Kind::Instance) || value->known || value->cls == nullptr || scenario_.summary || depth > 0)
    return false;
  ValueRef any = derived(value->cls->value->id, "holds facts", 0,
                         [&] { return values_.boolean(store_.any_field(constructed(*value->cls)->id, in_field)); });
  return any == values_.boolean(true);
}

const Summary* Evaluator::summary_for(const Closure& function, ValueRef receiver, Arguments arguments) {
  const Unit* unit = own_unit(function);
  if (unit == nullptr || assumes_half() || ambient_.autocast.on == true || ambient_.dtype_origin != nullptr)
    return nullptr;
  // While a module's statements run, its functions see what they have bound.
  if (in_module_body_ && function.site.module == &world_.module) return nullptr;
  const auto holds = [&](const Argument& given) { return holds_facts(given.value); };
  if (std::ranges::any_of(arguments, holds) ||
      (receiver != nullptr && !receiver->is(Kind::Class) && holds_facts(receiver)))
    return nullptr;
  const auto [known, fresh] = summaries_.try_emplace(unit, nullptr);
  const Summary* summary = fresh ? summaries_[unit] = &asker_.summary_of({function.site.module, unit}) : known;
  if (fresh) Footprint::include(summary->read);
  const auto tells = [](const Argument& given) {
    return given.value->find([](const Value& option) {
      return !one_of(option.kind, {Kind::Unknown, Kind::Instance, Kind::Dict});
    }) != nullptr;
  };
  const bool started = store_.read(process_, models::kDefaultBackend) != nullptr;
  if (summary->heeds_constants && (started || std::ranges::any_of(arguments, tells))) return nullptr;
  if (receiver != nullptr && receiver->cls != nullptr && function.owner != nullptr &&
      overrides(*receiver->cls, *function.owner, summary->members))
    return nullptr;
  return summary;
}

ValueRef Evaluator::from_sketch(const Sketch& sketch) {
  if (sketch.kind == Kind::None) return values_.none();
  if (sketch.kind != Kind::Instance) {
    return values_.make({.kind = sketch.kind,
                         .known = sketch.constant.has_value(),
                         .certainty = evidence_if(sketch.kind != Kind::Unknown),
                         .integer = sketch.constant.value_or(0)});
  }
  ValueRef cls = bound_by(*sketch.module, *sketch.unit, sketch.unit->name);
  return cls != nullptr && cls->is(Kind::Class) ? unknown_instance(*cls->cls) : values_.unknown();
}

ValueRef Evaluator::apply_summary(const Call& call, const Summary& summary) {
  ValueRef receiver = call.callee->inner;
  for (const Argument& given : call.arguments) escape(given.value);
  for (const auto& [name, stored] :
       receiver != nullptr ? std::span(summary.stores) : decltype(std::span(summary.stores))())
    set_attribute(receiver, name, from_sketch(stored));
  if (receiver != nullptr && receiver->is(Kind::Instance)) {
    // It may also have added to what its receiver's attributes hold.
    for (const Store::Field& field : store_.fields(receiver->id)) {
      ValueRef held = store_.raw(field.cell);
      if (held != nullptr && !held->is(Kind::Instance) &&
          std::ranges::binary_search(summary.members, NameSet::hash(field.name)))
        escape(held);
    }
    if (receiver == root_receiver_)
      journal_.members.insert(journal_.members.end(), summary.members.begin(), summary.members.end());
  }
  journal_.heeds_constants = journal_.heeds_constants || summary.heeds_constants;
  ValueRef result = from_sketch(summary.result);
  return result->known || !one_of(result->kind, {Kind::Unknown, Kind::Bool}) || !summary.stores.empty()
             ? result
             : as_answer(call, result);
}

ValueRef Evaluator::as_answer(const Call& call, ValueRef result) {
  if (result->integer != 0 || result->inner != nullptr) return result;
  uint64_t question = call.callee->inner != nullptr ? call.callee->inner->id : 0;
  for (const Argument& given : call.arguments) {
    if (given.value->id == result->id) return result;
    question = question * 1000003 + fingerprint(*given.value);
  }
  const uint32_t answer = flag(call.callee->id, "answer", question)->id;
  return values_.edit(result, [=](Value& one) { one.integer = answer; });
}

Summary Evaluator::summarise(const Unit& unit) {
  const Module& module = world_.module;
  const Tree& tree = module.tree(unit);
  Frame* frame = &new_frame(module, tree, 0, nullptr);
  frame->names = values_.new_id();
  frame->unit = &unit;
  if (unit.parent >= 0) {
    const Unit& header = module.units()[unit.parent];
    ValueRef owner = bound_by(module, header, header.name);
    if (owner == nullptr || !owner->is(Kind::Class) || owner->cls->unit != &header) return {};
    frame = &member_frame(
        *owner->cls, std::ranges::find(owner->cls->members, &unit, &Class::Member::unit) - owner->cls->members.begin());
  }
  const Entered entered(*this, *frame);
  const Closure& function = *closure_of(tree.root()[0], {});
  static_cast<Inquiries&>(machine_) = {};
  ValueRef receiver = root_receiver_ = receiver_for(function);
  const std::vector<ValueRef> parameters = unknown_parameters(function, receiver);
  const CallStack caller{function.site};
  calls_.stack = &caller;
  ValueRef result = invoke(function, parameters, false);
  Summary summary{.heeds_constants = journal_.heeds_constants, .members = std::move(journal_.members)};
  const auto gives = [&](const Store::Field& field) { return field.name != "[]" && is_given(store_.raw(field.cell)); };
  const auto was_given_facts = [&](ValueRef parameter) { return store_.any_field(parameter->id, gives); };
  const auto is_set = [](const Store::Field&) { return true; };
  summary.gives_facts = result == nullptr || calls_.steps <= limits::kStepsOfSummary || is_given(result) ||
                        std::ranges::any_of(parameters, was_given_facts) || store_.any_field(process_, is_set) ||
                        ambient_ != Ambient() || machine_.consulted != 0 || machine_.needs_cuda ||
                        machine_.has_settings;
  if (summary.gives_facts) return summary;
  summary.result = sketch_of(result);
  for (const Store::Field& field : receiver != nullptr ? store_.fields(receiver->id) : std::vector<Store::Field>()) {
    ValueRef held = store_.raw(field.cell);
    if (held != nullptr && !(held->is(Kind::Unknown) && held->inner == receiver))
      summary.stores.emplace_back(field.name, sketch_of(held));
  }
  std::ranges::sort(summary.members);
  summary.members.erase(std::ranges::unique(summary.members).begin(), summary.members.end());
  return summary;
}

bool Evaluator::is_given(ValueRef value) {
  const auto built = [](const Value& option) {
    return option.known && models::is_module(option) && (option.cls == nullptr || !option.cls->library_base.empty());
  };
  return value != nullptr && (value->find(built) != nullptr || holds_facts(value));
}

}  // namespace castlint
