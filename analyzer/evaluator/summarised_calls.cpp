// Calls that are given no fact: making the summary of a function, and using it in the place of the function.

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

const Summary kOfCycle{.partial = true};

bool is_of_unknown_history(const Value& value) {
  return value.is(Kind::Instance) && !value.known && value.cls != nullptr;
}

Sketch sketch_of(ValueRef value) {
  const Value& first = *value->options()[0];
  if (!value->all([&](const Value& option) { return option.kind == first.kind && option.cls == first.cls; })) return {};
  if (first.is(Kind::Instance) && first.cls != nullptr && first.cls->unit != nullptr && first.cls->unit->parent < 0)
    return {Kind::Instance, std::nullopt, -1, first.cls->site.module, first.cls->unit};
  if (first.kind > Kind::Str && !one_of(first.kind, {Kind::Tensor, Kind::List})) return {};
  return {first.kind, value->known && first.kind <= Kind::Int ? std::optional(first.integer) : std::nullopt};
}

// A result may also be a parameter, or a short tuple of such parts.
Sketch sketch_of_result(ValueRef value, std::span<const ValueRef> parameters, bool whole = true) {
  const auto same = std::ranges::find(parameters, value->id, &Value::id);
  if (same != parameters.end()) return {.parameter = static_cast<int>(same - parameters.begin())};
  if (!whole || !value->is_constant(Kind::Tuple) || value->items.size() > limits::kUnrolled) return sketch_of(value);
  Sketch tuple{Kind::Tuple};
  for (ValueRef item : value->items) tuple.items.push_back(sketch_of_result(item, parameters, false));
  return tuple;
}

// The unit that is just this function, at the top of its module or of a class there; else null.
const Unit* own_unit(const Closure& function) {
  if (function.makes_context || function.site.node->parent() != &function.tree->root()) return nullptr;
  const Unit* unit = function.site.unit();
  const bool nested = unit->parent >= 0 && function.site.module->units()[unit->parent].parent >= 0;
  return unit->kind == UnitKind::Function && !nested ? unit : nullptr;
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
  if (!one_of(value->kind, {Kind::Unknown, Kind::List, Kind::Set, Kind::Dict, Kind::Instance})) return false;
  if (value->is(Kind::Instance) && models::is_module(*value)) {
    // Where a library's module lies and what dtype it has is up to its users, unless its own code says.
    if (!is_blind() && value->known && value->origin != nullptr) return true;
    if (depth > 0 || value->cls == nullptr) return models::has_chosen_weights(*this, value);
  }
  const auto in_field = [&](const Store::Field& field) {
    return holds_facts(store_.raw(field.cell), depth + (field.name == "[]" ? 0 : 1));
  };
  return is_of_unknown_history(*value) ? was_given_facts(value, nullptr, depth) : store_.any_field(value->id, in_field);
}

bool Evaluator::was_given_facts(ValueRef instance, const std::vector<uint32_t>* members, int depth) {
  for (auto set = journal_.assigned.lower_bound({instance->id, ""});
       set != journal_.assigned.end() && set->first == instance->id; ++set) {
    const bool read = members == nullptr || std::ranges::binary_search(*members, NameSet::hash(set->second));
    if (read && holds_facts(store_.read(instance->id, set->second), depth + 1)) return true;
  }
  return false;
}

bool Evaluator::is_overridden(const Call& call, const Summary& summary) {
  const Class* actual = call.callee->inner->cls;
  const Class* owner = call.callee->closure->owner;
  if (actual == owner) return false;
  if (actual == nullptr || owner == nullptr) return true;
  return derived(actual->value->id, "overrides", reinterpret_cast<uintptr_t>(&summary), [&] {
           return values_.boolean(std::ranges::any_of(actual->order, [&](const Class* cls) {
             const auto binds = [&](uint32_t name) {
               const auto is_method = [&](const Body::Entry& binder) {
                 return cls->members[binder.position].unit->kind == UnitKind::Function;
               };
               return cls->body == nullptr || std::ranges::any_of(cls->body->binders(name), is_method);
             };
             return !owner->derives_from(cls) && std::ranges::any_of(summary.members, binds);
           }));
         }) == values_.boolean(true);
}

bool Evaluator::is_built_with_facts(const Class& cls, const Summary& summary) {
  if (scenario_.summary) return false;
  const auto holds = [&](const Store::Field& field) {
    return std::ranges::binary_search(summary.members, NameSet::hash(field.name)) &&
           holds_facts(store_.raw(field.cell), 1);
  };
  return derived(cls.value->id, "built with facts", reinterpret_cast<uintptr_t>(&summary), [&] {
           return values_.boolean(store_.any_field(constructed(cls)->id, holds));
         }) == values_.boolean(true);
}

bool Evaluator::may_spare(const Closure& function) {
  // While a module's statements run, its functions see what they have bound.
  return !world_.settings.follows_every_call && own_unit(function) != nullptr &&
         !(in_module_body_ && function.site.module == &world_.module);
}

const Summary& Evaluator::summary_of(const Closure& function) {
  const Unit* unit = function.site.unit();
  if (const Summary* const* known = summaries_.find(unit)) return **known;
  const Summary* summary = asker_.summary_of({function.site.module, unit});
  if (summary != nullptr) Footprint::include(summary->read);
  return *(summaries_[unit] = summary != nullptr ? summary : &kOfCycle);
}

bool Evaluator::leads_back(const Call& call) {
  ValueRef receiver = call.callee->inner;
  if (&summary_of(*call.callee->closure) != &kOfCycle || holds_facts(receiver)) return false;
  journal_.partial = journal_.partial || (receiver != nullptr && receiver == root_receiver_);
  return true;
}

bool Evaluator::has_changed_process() const {
  return store_.any_field(process_, [](const Store::Field& field) { return field.name != models::kDeviceType; });
}

bool Evaluator::is_given_no_fact(Arguments arguments) {
  if ((scenario_.stand_ins && detours_ == 0) || ambient_.autocast.on == true || ambient_.dtype_origin != nullptr)
    return false;
  return std::ranges::none_of(arguments, [&](const Argument& given) { return holds_facts(given.value); });
}

bool Evaluator::is_told_nothing(const Call& call, const Summary& summary) {
  if (summary.heeds_constants && store_.read(process_, models::kDefaultBackend) != nullptr) return false;
  const auto is_code = [](const Value& option) { return one_of(option.kind, {Kind::Function, Kind::Class}); };
  const auto tells = [&](const Value& option) {
    return !is_code(option) && !one_of(option.kind, {Kind::Unknown, Kind::Instance, Kind::Dict});
  };
  const auto any_argument = [&](const auto& test) {
    return std::ranges::any_of(call.arguments,
                               [&](const Argument& given) { return given.value->find(test) != nullptr; });
  };
  if (summary.heeds_constants && any_argument(tells)) return false;
  if (summary.invoked.empty() || !any_argument(is_code)) return true;
  const std::vector<ValueRef> parameters = bind_arguments(call);
  return std::ranges::none_of(summary.invoked, [&](uint32_t at) { return parameters[at]->find(is_code) != nullptr; });
}

bool Evaluator::suffices(const Summary& summary, const Call& call) {
  if (summary.gives_facts || (machine_.concrete() && (summary.consulted != 0 || summary.needs_cuda)) ||
      !is_told_nothing(call, summary))
    return false;
  ValueRef receiver = call.callee->inner;
  if (receiver == nullptr) return true;
  if (is_overridden(call, summary) || models::has_chosen_weights(*this, receiver) ||
      (summary.partial && holds_facts(receiver)))
    return false;
  if (is_of_unknown_history(*receiver))
    return !was_given_facts(receiver, &summary.members, 0) && !is_built_with_facts(*receiver->cls, summary);
  if (!is_blind() && models::is_module(*receiver)) return false;
  return !store_.any_field(receiver->id, [&](const Store::Field& field) {
    return std::ranges::binary_search(summary.members, NameSet::hash(field.name)) &&
           holds_facts(store_.raw(field.cell), 1);
  });
}

ValueRef Evaluator::from_sketch(const Sketch& sketch, const Call& call) {
  if (sketch.parameter >= 0) return bind_arguments(call)[sketch.parameter];
  if (sketch.kind == Kind::Tuple) {
    std::vector<ValueRef> items;
    items.reserve(sketch.items.size());
    for (const Sketch& item : sketch.items) items.push_back(from_sketch(item, call));
    return values_.assume(values_.tuple(items));
  }
  if (sketch.kind == Kind::List)
    return values_.assume(container(Kind::List, values_.sequence(Kind::Tuple, values_.unknown())));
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
  if (scenario_.summary && !summary.invoked.empty()) {
    const std::vector<ValueRef> parameters = bind_arguments(call);
    for (const uint32_t index : summary.invoked) values_.note(parameters[index], Use::Invoked);
  }
  machine_.consulted |= summary.consulted;
  machine_.needs_cuda = machine_.needs_cuda || summary.needs_cuda;
  for (const auto& [name, stored] :
       receiver != nullptr ? std::span(summary.stores) : decltype(std::span(summary.stores))())
    set_attribute(receiver, name, from_sketch(stored, call));
  if (receiver != nullptr && receiver->is(Kind::Instance)) {
    // It may also have added to what its receiver's attributes hold.
    for (const Store::Field& field : store_.fields(receiver->id)) {
      ValueRef held = store_.raw(field.cell);
      if (held != nullptr && !held->is(Kind::Instance) &&
          std::ranges::binary_search(summary.members, NameSet::hash(field.name)))
        escape(held);
    }
    if (receiver == root_receiver_) {
      journal_.members.insert(journal_.members.end(), summary.members.begin(), summary.members.end());
      journal_.partial = journal_.partial || summary.partial;
    }
  }
  journal_.heeds_constants = journal_.heeds_constants || summary.heeds_constants;
  ValueRef result = from_sketch(summary.result, call);
  if (summary.result.parameter >= 0) return result;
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
  Summary summary{.heeds_constants = journal_.heeds_constants,
                  .trains = journal_.trained > 0,
                  .partial = journal_.partial,
                  .members = std::move(journal_.members)};
  const auto gives = [&](const Store::Field& field) { return field.name != "[]" && is_given(store_.raw(field.cell)); };
  const auto was_given = [&](ValueRef parameter) { return store_.any_field(parameter->id, gives); };
  const bool changes_process = has_changed_process() || ambient_ != Ambient() || machine_.has_settings;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (values_.used(parameters[index]->id, Use::Invoked)) summary.invoked.push_back(index);
  }
  std::tie(summary.consulted, summary.needs_cuda) = std::tie(machine_.consulted, machine_.needs_cuda);
  std::ranges::sort(summary.members);
  summary.members.erase(std::ranges::unique(summary.members).begin(), summary.members.end());
  if (result == nullptr || changes_process || summary.trains) return summary;
  const auto others = std::span(parameters).subspan(receiver != nullptr && !parameters.empty() ? 1 : 0);
  if (std::ranges::any_of(others, was_given)) return summary;

  const auto constant = [](const Value& option) { return option.known && option.is_number(); };
  const auto is_name = [](const Value& option) { return option.is_constant(Kind::Str); };
  const bool chosen_by_machine = machine_.consulted != 0 && result->find(constant) != nullptr;

  summary.gives_facts = calls_.steps <= limits::kStepsOfSummary || is_given(result) ||
                        result->find(Kind::Function) != nullptr || result->find(Kind::Class) != nullptr ||
                        chosen_by_machine || (result->is(Kind::Union) && result->all(is_name)) ||
                        (receiver != nullptr && was_given(receiver));
  if (summary.gives_facts) return summary;
  summary.result = sketch_of_result(result, parameters);
  for (const Store::Field& field : receiver != nullptr ? store_.fields(receiver->id) : std::vector<Store::Field>()) {
    ValueRef held = store_.raw(field.cell);
    if (held != nullptr && !(held->is(Kind::Unknown) && held->inner == receiver))
      summary.stores.emplace_back(field.name, sketch_of(held));
  }
  return summary;
}

bool Evaluator::is_given(ValueRef value) {
  const auto built = [](const Value& option) {
    return models::is_module(option) && (option.cls == nullptr || !option.cls->library_base.empty());
  };
  return value != nullptr && !(value->is(Kind::Instance) && value->inner != nullptr) &&
         (value->find(built) != nullptr || holds_facts(value));
}

}  // namespace castlint
