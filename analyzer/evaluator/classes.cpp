#include "analyzer/evaluator/evaluator.h"
#include "analyzer/models/models.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

constexpr size_t kMaxBases = 32;

// Whether building an instance can set this attribute.
bool may_construct(const Class& cls, std::string_view name) {
  const uint32_t hash = NameSet::hash(name);
  // Buffers and the like are named in strings.
  return std::ranges::any_of(cls.order, [&](const Class* base) {
    return base->body == nullptr || !base->body->storers(hash).empty() || base->body->builds_with(hash);
  });
}

// The first method, other than a constructor, that sets an attribute.
std::optional<std::string_view> first_setter(const Class& cls, uint32_t attribute) {
  for (const Class* base : cls.order) {
    for (const Body::Entry& storer :
         base->body != nullptr ? base->body->storers(attribute) : std::span<Body::Entry>()) {
      if (const Unit* unit = base->members[storer.position].unit; unit->name != "__init__") return unit->name;
    }
  }
  return std::nullopt;
}

bool is_accessor(const Node& code) {
  if (!code.is(K::Function)) return false;
  return std::any_of(code.decorators().begin(), code.decorators().end(), [](const Node& decorator) {
    return decorator.is(K::Attribute) && one_of(decorator.text(), {"setter", "deleter"});
  });
}

}  // namespace

ValueRef Evaluator::define_class(const Node& node) {
  const Module& module = *frame_->module;
  std::vector<ValueRef> decorators;
  for (const Node& decorator : node.decorators()) decorators.push_back(evaluate(decorator));
  Class& cls = classes_.emplace_back(Class{here(node), frame_->tree, frame_});
  cls.order.push_back(&cls);
  for (size_t i = 0; i < decorators.size(); ++i)
    cls.skipped = cls.skipped || skips(node.decorators()[i], decorators[i]);
  for (const Node& written : node.bases()) {
    const Argument base = argument(written.is(K::Subscript) ? written[0] : written);
    if (!base.keyword.empty()) continue;
    if (base.value->is(Kind::Class) && cls.order.size() + base.value->cls->order.size() <= kMaxBases) {
      // A shared base moves behind all that derive from it.
      const Class& parent = *base.value->cls;
      std::erase_if(cls.order, [&](const Class* known) { return parent.derives_from(known); });
      cls.order.insert(cls.order.end(), parent.order.begin(), parent.order.end());
      if (cls.library_base.empty()) cls.library_base = parent.library_base;
      cls.has_unknown_base = cls.has_unknown_base || parent.has_unknown_base;
      cls.dataclass = cls.dataclass || parent.dataclass;
    } else if (base.value->is(Kind::External) && models::is_modelled_base(base.value->text)) {
      if (cls.library_base.empty()) cls.library_base = base.value->text;
      cls.dataclass = cls.dataclass || base.value->is_external("typing.NamedTuple");
    } else if (!base.value->is(Kind::External) ||
               !one_of(base.value->text, {"builtins.object", "abc.ABC", "typing.Generic"})) {
      cls.has_unknown_base = true;
    }
  }
  for (const Node& decorator : node.decorators()) {
    cls.dataclass = cls.dataclass || (decorator.is(K::Call) ? decorator[0] : decorator).text() == "dataclass";
  }
  const Unit* unit = module.unit_at(node.span.begin);
  if (unit->has_members) {
    cls.unit = unit;
    cls.body = &module.body(unit);
    cls.members.resize(cls.body->units().size());
    for (size_t index = 0; index < cls.members.size(); ++index) cls.members[index].unit = cls.body->units()[index];
  } else {
    if (node.parent() == &frame_->tree->root()) cls.unit = unit;

    for (const Node& member : node.body().children()) cls.members.push_back({.node = &member});
  }
  cls.first_member = names_.of_members.size();
  names_.of_members.resize(names_.of_members.size() + cls.members.size());
  cls.value = values_.make({.kind = Kind::Class, .origin = values_.origin(here(node)), .cls = &cls});
  if (frame_->general && detours_ == 0 && !cls.skipped && (flow_.reachable || !machine_.concrete()))
    nested_.push_back(cls.value);
  // What a decorator returns is taken to be the class, but it may also keep it.
  for (size_t index = decorators.size(); detours_ == 0 && !frame_->general && index-- > 0;) {
    if (decorators[index]->is(Kind::Function))
      call_indirectly(here(node.decorators()[index]), decorators[index], {cls.value});
    flow_.live = true;
  }
  return cls.value;
}

const Node& Evaluator::member_code(const Class& cls, size_t index) {
  const Class::Member& member = cls.members[index];
  return member.node != nullptr ? *member.node : cls.site.module->tree(*member.unit).root();
}

Frame& Evaluator::member_frame(const Class& cls, size_t index) {
  const Module& module = *cls.site.module;
  const Unit* unit = cls.members[index].unit;
  Frame& frame =
      unit != nullptr ? new_frame(module, module.tree(*unit), 0, nullptr) : new_frame(module, *cls.tree, -1, cls.frame);
  frame.names = values_.new_id();
  frame.unit = cls.frame->unit;
  frame.cls = &cls;
  frame.member = index;
  return frame;
}

// Null when the member does not define the name.
ValueRef Evaluator::member_value(const Class& cls, size_t index, std::string_view name) {
  const auto names = [&]() -> uint32_t& { return names_.of_members[cls.first_member + index]; };
  const Unit* unit = cls.members[index].unit;
  const Node& code = member_code(cls, index);
  if (unit != nullptr && code.size == 0) return values_.unknown();  // it does not parse
  if (((unit == nullptr || unit->name != name) && !binds(code, name)) || is_accessor(unit != nullptr ? code[0] : code))
    return nullptr;
  derived(cls.value->id, "member", index, [&] {
    return detour([&] {
      Frame& frame = member_frame(cls, index);
      names() = frame.names;
      const Entered entered(*this, frame);
      statement(code);
      for (const Store::Field& field : store_.fields(frame.names)) share(store_.raw(field.cell));
      return nullptr;
    });
  });
  return or_unknown(store_.read(names(), name));
}

ValueRef Evaluator::own_member(const Class& cls, std::string_view name, size_t before) {
  ValueRef value = nullptr;
  if (cls.body == nullptr) {
    while (value == nullptr && before > 0) value = member_value(cls, --before, name);
    return value;
  }
  const std::span<const Body::Entry> binders = cls.body->binders(NameSet::hash(name));
  for (auto binder = binders.rbegin(); value == nullptr && binder != binders.rend(); ++binder) {
    if (binder->position < before) value = member_value(cls, binder->position, name);
  }
  return value;
}

ValueRef Evaluator::class_member(const Class& cls, std::string_view name, const Class* after) {
  auto next = after == nullptr ? cls.order.begin() : std::find(cls.order.begin(), cls.order.end(), after);
  if (after != nullptr && next != cls.order.end()) ++next;
  for (; next != cls.order.end(); ++next) {
    if (ValueRef member = own_member(**next, name, (*next)->members.size())) return member;
  }
  return nullptr;
}

ValueRef Evaluator::method(ValueRef instance, std::string_view name) {
  ValueRef member = instance->cls != nullptr ? class_member(*instance->cls, name) : nullptr;
  if (member == nullptr || !member->is(Kind::Function) || member->closure->flavour == Flavour::Property) return nullptr;
  return bind_member(member, instance, *instance->cls, member->closure->site);
}

ValueRef Evaluator::super_object(Arguments arguments) {
  const Frame* method = frame_;
  while (method != nullptr && (method->function == nullptr || method->function->owner == nullptr))
    method = method->parent;
  if (method == nullptr || method->receiver == nullptr || method->receiver->is(Kind::Union)) return values_.unknown();
  ValueRef named = arguments.value(0);
  const Class* after = named != nullptr && named->is(Kind::Class) ? named->cls : method->function->owner;
  return values_.make({.kind = Kind::Super, .inner = method->receiver, .cls = after});
}

ValueRef Evaluator::instantiate(const Call& call) {
  const Class& cls = *call.callee->cls;
  if (class_member(cls, "__new__") != nullptr) return give_up(call);
  ValueRef instance = values_.make({.kind = Kind::Instance,
                                    .known = true,
                                    .certainty = call.callee->certainty,
                                    .origin = values_.origin(call.site(), &call.event),
                                    .cls = &cls});
  const CapCounts before = caps_;
  if (ValueRef constructor = method(instance, "__init__")) {
    // A part of a library's module that is built from nothing known is as any other instance of its class, whose
    // constructor is run once.
    const bool recursive = std::ranges::count(calls_.running, constructor->closure->site.node) > 0;
    if (is_blind() && !recursive && models::is_module(*instance) && may_spare(*constructor->closure) &&
        is_given_no_fact(call.arguments)) {
      const auto vague = [](const Argument& given) {
        return given.value->all(
            [](const Value& one) { return one.opaque() || one.is(Kind::Instance) || one.is(Kind::Dict); });
      };
      if (std::ranges::all_of(call.arguments, vague) ||
          is_told_nothing({call.event, constructor, call.arguments}, summary_of(*constructor->closure)))
        return unknown_instance(cls);
    }
    this->call(call.event, constructor, call.arguments);
  } else if (cls.dataclass) {
    fill_dataclass(call, instance);
  } else {
    models::construct_base(*this, call, instance);
  }
  // A constructor that was cut short leaves attributes unset, and a class default must not stand in for them.
  const bool complete = caps_.steps == before.steps && caps_.depth == before.depth;
  return complete ? instance : values_.edit(instance, [](Value& value) { value.known = false; });
}

void Evaluator::fill_dataclass(const Call& call, ValueRef instance) {
  std::vector<ValueRef> in_order;
  const Class& cls = *instance->cls;
  for (auto base = cls.order.rbegin(); base != cls.order.rend(); ++base) {
    for (size_t index = 0; index < (*base)->members.size(); ++index) {
      const Unit* unit = (*base)->members[index].unit;
      if (unit != nullptr && unit->kind != UnitKind::Statement) continue;
      const Node& whole = member_code(**base, index);
      const Node& code = unit != nullptr && whole.size > 0 ? whole[0] : whole;
      if (!code.is(K::Annotated) || !code[0].is(K::Name)) continue;
      ValueRef given = call.arguments.value(in_order.size(), code[0].text());
      if (given == nullptr && call.arguments.spread()) given = values_.unknown();
      if (given != nullptr) set_attribute(instance, code[0].text(), given);
      in_order.push_back(given != nullptr ? given : values_.unknown());
    }
  }
  if (cls.library_base == "typing.NamedTuple") set_content(instance, values_.tuple(in_order));
  if (ValueRef finish = method(instance, "__post_init__")) this->call(call.event, finish, Arguments());
}

ValueRef Evaluator::unknown_instance(const Class& cls) {
  return values_.make({.kind = Kind::Instance, .certainty = Certainty::Evidence, .cls = &cls});
}

ValueRef Evaluator::construct_blindly(const Class& cls) {
  ValueRef instance =
      values_.make({.kind = Kind::Instance, .known = true, .certainty = Certainty::Evidence, .cls = &cls});
  ValueRef constructor = method(instance, "__init__");
  if (constructor != nullptr &&
      std::count(calls_.running.begin(), calls_.running.end(), constructor->closure->site.node) == 0) {
    invoke(*constructor->closure, unknown_parameters(*constructor->closure, instance), false);
    flow_.live = true;
  }
  return instance;
}

// One instance, as its constructor leaves it and as any code may since have changed it.
ValueRef Evaluator::constructed(const Class& cls) {
  // A constructor may ask about instances of its own class.
  return or_unknown(derived(cls.value->id, "constructed", 0, [&] {
    return detour([&] {
      calls_.blind = models::is_module(*unknown_instance(cls));
      ValueRef instance = construct_blindly(cls);
      share(instance);
      for (const Store::Field& field : store_.fields(instance->id)) share(store_.raw(field.cell));
      models::assume_device(*this, instance, cls.site.at((*cls.site.node)[0]));
      if (assumes_half()) models::assume_half(*this, instance, cls.site.at((*cls.site.node)[0]));
      return instance;
    });
  }));
}

ValueRef Evaluator::initial_attribute(ValueRef instance, std::string_view name) {
  if (scenario_.summary) return values_.make({.text = name, .inner = instance});
  const Class& cls = *instance->cls;
  const uint32_t hash = NameSet::hash(name);
  ValueRef value = may_construct(cls, name) ? store_.read(constructed(cls)->id, name) : nullptr;
  if (value == nullptr && cls.dataclass) {
    // A field's default is what some instances hold.
    ValueRef fallback = class_member(cls, name);
    return fallback == nullptr ? nullptr : values_.open(fallback);
  }
  const std::optional<std::string_view> setter_name = first_setter(cls, hash);
  if (!setter_name && cls.unit != nullptr && !cls.site.module->outline().foreign_stores.has(hash)) return value;
  if (value == nullptr) value = class_member(cls, name);
  if (value == nullptr || value->is(Kind::None)) {
    // The first method that sets it shows what kind of thing it is.
    ValueRef other =
        values_.make({.kind = Kind::Instance, .known = true, .certainty = Certainty::Evidence, .cls = &cls});
    ValueRef setter = setter_name ? method(other, *setter_name) : nullptr;
    if (setter != nullptr) {
      ValueRef set_later = derived(cls.value->id, name, 1, [&] {
        return detour([&] {
          invoke(*setter->closure, unknown_parameters(*setter->closure, other), false);
          ValueRef set = store_.read(other->id, name);
          share(set);
          return set;
        });
      });
      value = values_.join(value, set_later);
    }
  }
  return value == nullptr ? nullptr : values_.open(value);
}

void Evaluator::settle(ValueRef instance, Site site) {
  if (instance->known || instance->cls == nullptr || scenario_.summary) return;
  // Instances of one class share their parts until one of them is changed.
  derived(instance->id, "settled", 0, [&] {
    for (const Store::Field& field : store_.fields(constructed(*instance->cls)->id)) {
      const bool untouched = store_.find(instance->id, field.name) == kNoCell;
      instance_attribute(instance, field.name, site);
      const Cell cell = store_.find(instance->id, field.name);
      if (untouched && cell != kNoCell) store_.initialise(cell, models::copy_of(*this, store_.raw(cell), true));
    }
    return nullptr;
  });
}

}  // namespace castlint
