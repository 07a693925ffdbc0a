// Roots: the code that is evaluated for its own sake, with nothing known of its callers.
#include <ranges>

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

// As in `self.name`, `type(self).name` and `getattr(self, "name")`, but not `self.part.name`.
bool may_name_own_member(const Node& word) {
  if (word.is(NodeKind::String)) return word.parent()->is(NodeKind::Call);
  return word.is(NodeKind::Attribute) &&
         (word[0].is(NodeKind::Call) || one_of(word[0].text(), {"self", "cls", "__class__"}));
}

bool tells_nothing(const Value& value) { return value.is(Kind::Unknown) && value.facts == Facts(); }

bool has_call(const Tree& tree) {
  return std::ranges::any_of(tree.nodes, [](const Node& node) { return node.is(NodeKind::Call); });
}

// Whether a base class calls this method of its own, but only from methods that are overridden.
bool has_lost_its_callers(const Unit& method, const Class& base, const NameSet& overridden) {
  bool called = false;
  for (const Class::Member& member : base.members) {
    if (member.unit == nullptr || member.unit == &method ||
        !base.site.module->read(*member.unit).mentions.has(method.name))
      continue;
    if (!overridden.has(member.unit->name)) return false;
    called = true;
  }
  return called;
}

}  // namespace

void Evaluator::run_root(FunctionRef<void()> body) {
  values_.forget_uses();
  const Mark mark = store_.mark();
  root_receiver_ = nullptr;
  process_ = values_.new_id();
  calls_ = {};
  flow_ = {};
  ambient_ = {};
  body();
  run_nested_definitions(0);
  const bool complete = journal_.steps.size() < limits::kRecordedSteps;
  if (journal_.trained > 0 && complete && machine_.gpus != 0)
    journal_.events.push_back(values_.arena().make(Event{.kind = EventKind::Training}));

  // A later pass of a loop covers the earlier ones, so only the last visit of a site speaks for every caller.
  FlatMap<const Node*, bool> seen;
  for (Event* visit : journal_.general_visits | std::views::reverse)
    visit->general = seen.try_emplace(visit->site.node).second;

  {
    const Footprint::ByUnit for_rules(false);
    observer_.observe({journal_.events, journal_.steps, values_, machine_, scenario_});
  }
  journal_ = {};
  containers_ = {};
  store_.rewind(mark);
}

void Evaluator::run_nested_definitions(size_t first) {
  const std::vector<ValueRef> pending(nested_.begin() + static_cast<ptrdiff_t>(first), nested_.end());
  nested_.resize(first);
  FlatMap<const Node*, bool> seen;
  for (auto definition = pending.rbegin(); definition != pending.rend(); ++definition) {
    const Value& value = **definition;
    if (!seen.try_emplace(value.is(Kind::Class) ? value.cls->site.node : value.closure->site.node).second) continue;
    flow_.live = flow_.reachable = true;
    const Mark mark = store_.mark();
    if (value.is(Kind::Class)) {
      for (size_t index = 0; index < value.cls->members.size(); ++index) run_member(*value.cls, index);
    } else if (value.wrapped != nullptr) {
      const Class* owner = value.wrapped->owner;
      run_function(*value.closure, owner != nullptr ? unknown_instance(*owner) : nullptr, false);
    } else {
      run_function(*value.closure, nullptr, true);
    }
    store_.rewind(mark);
  }
}

Inquiries Evaluator::run(const Unit* root) {
  static_cast<Inquiries&>(machine_) = {};
  root != nullptr ? run_definition(world_.module, *root) : run_module(world_.module);
  if (scenario_ == Scenario()) caps_.options += values_.take_overflows();
  return machine_;
}

void Evaluator::run_module(const Module& module) {
  run_root([&] {
    const uint32_t names = module_names(module);
    ambient_.grad = true;
    // A definition is looked up when it is needed. But its decorator may put it into a table, for a later call to find.
    std::vector<const Unit*> decorated;
    for (const Unit* unit : module.body().units()) {
      if (unit->kind != UnitKind::Statement) {
        if (const Cell shadowed = store_.find(names, unit->name)) store_.write(shadowed, nullptr);
        const Node& code = module.tree(*unit).root();
        if (code.size > 0 && !code[0].decorators().empty()) decorated.push_back(unit);
        continue;
      }
      if (!std::exchange(flow_.live, true)) flow_.reachable = false;
      if (has_call(module.tree(*unit))) {
        for (const Unit* definition : std::exchange(decorated, {}))
          run_unit(module, *definition, values_.new_id(), false);
      }
      const bool reached = flow_.reachable;
      in_module_body_ = true;
      run_unit(module, *unit, names, true);
      in_module_body_ = false;
      // A script that tests for a GPU and then stops is not meant for a machine without one.
      if (machine_.gpus == 0 && reached && !(flow_.live && flow_.reachable) &&
          (unit->mentions.has("is_available") || unit->mentions.has("device_count")))
        machine_.needs_cuda = true;
    }
  });
}

void Evaluator::run_definition(const Module& module, const Unit& root) {
  if (ValueRef marks = machine_.concrete() ? global(module, "pytestmark") : nullptr) {
    if (models::mark_skips(*this, *marks).value_or(!machine_.largest)) return;
  }
  const Unit& unit = root.parent >= 0 ? module.units()[root.parent] : root;

  // Executing the definition puts it on the list of those to run; a class's members are roots of their own.
  const auto define = [&] {
    run_unit(module, unit, values_.new_id(), true);
    std::erase_if(nested_, [](ValueRef definition) { return definition->is(Kind::Class); });
  };
  if (&unit == &root) run_root(define);
  ValueRef value = unit.kind == UnitKind::Class ? bound_by(module, unit, unit.name) : nullptr;
  if (value == nullptr || !value->is(Kind::Class) || value->cls->unit != &unit || value->cls->skipped) return;
  const Class& cls = *value->cls;
  for (size_t index = 0; index < cls.members.size(); ++index) {
    if (cls.members[index].unit == (unit.has_members ? &root : nullptr)) run_root([&] { run_member(cls, index); });
  }
  if (&unit == &root) run_inherited(cls);
}

void Evaluator::run_member(const Class& cls, size_t index) {
  const size_t first = nested_.size();
  const Mark mark = store_.mark();
  Frame& frame = member_frame(cls, index);
  frame.general = true;
  flow_.live = flow_.reachable = true;
  {
    const Entered entered(*this, frame);
    statement(member_code(cls, index));
  }
  run_nested_definitions(first);
  store_.rewind(mark);
}

// A base class's method can go wrong only in a subclass, when it uses something that the subclass overrides.
void Evaluator::run_inherited(const Class& cls) {
  std::vector<uint32_t> members;
  std::vector<uint32_t> attributes;
  for (const Class::Member& member : cls.members) {
    if (member.unit == nullptr) continue;
    const bool constructor = member.unit->name == "__init__";
    std::ranges::copy((constructor ? member.unit->stores : member.unit->binds).hashes(),
                      std::back_inserter(constructor ? attributes : members));
  }
  const auto is_overridden = [&](const Node& word) {
    if (!may_name_own_member(word)) return false;
    if (NameSet(members).has(word.text())) return true;
    if (!NameSet(attributes).has(word.text())) return false;
    ValueRef held = store_.read(constructed(cls)->id, word.text());
    return held == nullptr || !held->all(tells_nothing);
  };
  for (const Class* base : std::span(cls.order).subspan(1)) {
    if (project_.classes_mentioning(base->name()).size() > limits::kSubclasses * 2) return;
    for (const Class::Member& member : base->members) {
      const Unit* unit = member.unit;
      if (unit == nullptr || unit->kind != UnitKind::Function || unit->name == "__init__") continue;
      const NameSet& words = base->site.module->read(*unit).mentions;
      const auto mentioned = [&](uint32_t name) { return words.has(name); };
      if (std::ranges::none_of(members, mentioned) && std::ranges::none_of(attributes, mentioned)) continue;
      ValueRef inherited = class_member(cls, unit->name);
      if (inherited == nullptr || !inherited->is(Kind::Function) || inherited->closure->owner != base) continue;
      if (std::ranges::none_of(base->site.module->tree(*unit).nodes, is_overridden) ||
          has_lost_its_callers(*unit, *base, NameSet(members)))
        continue;
      run_root([&] { run_function(*inherited->closure, unknown_instance(cls), false); });
    }
  }
}

ValueRef Evaluator::receiver_for(const Closure& function) {
  const std::string_view name = function.site.node->text();
  if (function.owner == nullptr || function.flavour == Flavour::Static || name.empty()) return nullptr;
  if (function.flavour == Flavour::ClassMethod || name == "__new__") return values_.assume(function.owner->value);
  calls_.blind = name == "__init__";
  return values_.make(
      {.kind = Kind::Instance, .known = calls_.blind, .certainty = Certainty::Evidence, .cls = function.owner});
}

void Evaluator::run_function(const Closure& function, ValueRef receiver, bool general) {
  if (receiver == nullptr) receiver = receiver_for(function);
  if (receiver != nullptr && receiver->is(Kind::Instance)) root_receiver_ = receiver;
  const size_t first = nested_.size();
  const size_t first_step = journal_.steps.size();
  invoke(function, unknown_parameters(function, receiver), general);
  enclose(first_step, {StepKind::Root});
  run_nested_definitions(first);
}

std::vector<ValueRef> Evaluator::unknown_parameters(const Closure& function, ValueRef receiver) {
  const Entered entered(*this, *function.frame);
  std::vector<ValueRef> parameters;
  for (const Node& parameter : function.site.node->parameters()) {
    const size_t index = parameters.size();
    ValueRef value = index == 0 && parameter.op == Op::Plain ? receiver : nullptr;
    if (value == nullptr) value = or_unknown(annotated_parameter(parameter));
    if (parameter.op == Op::Variadic) value = values_.sequence(Kind::Tuple, value);
    if (parameter.op == Op::VariadicKeywords) value = container(Kind::Dict, values_.sequence(Kind::Entries, value));
    // A default is what some caller gets. Flags are left alone: both of their values are tried anyway.
    ValueRef fallback = function.defaults[index];
    // `mask: Tensor = None` is optional, whatever its annotation says.
    if (fallback != nullptr && fallback->is(Kind::None) && !value->opaque() && value->find(Kind::None) == nullptr) {
      std::vector<Option> options{{value}, {values_.assume(fallback)}};
      value = values_.unite(options);
    }
    if (fallback != nullptr && !one_of(fallback->kind, {Kind::None, Kind::Bool, Kind::Unknown})) {
      const auto defaulted = static_cast<Literal>(values_.new_id());
      std::vector<Option> options{{values_.assume(fallback)}, {value}};
      options[0].guard.add(defaulted);
      options[1].guard.add(-defaulted);
      value = values_.unite(options);
    }
    parameters.push_back(value);
  }
  return parameters;
}

}  // namespace castlint
