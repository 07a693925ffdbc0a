#include <string>

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/models/models.h"
#include "analyzer/torch/libraries.h"
#include "base/text.h"

namespace castlint {
namespace {

// The project may be a framework itself. What uses it by its public names then goes, as anywhere, by the table's rows.
std::string modelled_export(const Project& project, const Package& package, std::string_view name, const Module& user) {
  if (package.module == nullptr || !package.module->path().ends_with("/__init__.py")) return {};
  const std::string_view folder = std::string_view(package.module->path()).substr(0, package.module->path().rfind('/'));
  const std::string_view top = folder.substr(folder.rfind('/') + 1);
  if (!has_library_rows(top) || project.resolve(user, top) != &package) return {};
  const std::string path = std::string(top) + "." + std::string(name);
  return library_row(path).behaviour != Behaviour::Plain ? path : "";
}

}  // namespace

ValueRef Evaluator::attribute(ValueRef owner, std::string_view name, Site site) {
  return each(owner, [&](ValueRef option) { return attribute_of(option, name, site); });
}

ValueRef Evaluator::external_at(std::string_view path) {
  path = canonical_path(path);
  if (!memory_.knows({0, 2, path})) path = values_.arena().keep(path);
  return derived(0, path, 2, [&] {
    ValueRef value = models::constant(*this, path);
    return value != nullptr
               ? value
               : values_.make(
                     {.kind = Kind::External, .facts = {.factory = torch_factory(path) != nullptr}, .text = path});
  });
}

// What can give a tensor its dtype remembers where it was named.
ValueRef Evaluator::traced(ValueRef external, Site site) {
  if (!one_of(external->kind, {Kind::LegacyType, Kind::Dtype, Kind::NumpyDtype}) && !external->facts.factory)
    return external;
  return values_.edit(external, [&](Value& named) { named.origin = values_.origin(site); });
}

ValueRef Evaluator::external(std::string_view path, Site site) { return traced(external_at(path), site); }

ValueRef Evaluator::attribute_of(ValueRef owner, std::string_view name, Site site) {
  switch (owner->kind) {
    case Kind::None: return nullptr;
    case Kind::External:
      return traced(
          derived(owner->id, name, 3, [&] { return external_at(std::string(owner->text).append(".").append(name)); }),
          site);
    case Kind::Package: {
      const Module* module = owner->package->module;
      if (const std::string path = modelled_export(project_, *owner->package, name, *site.module); !path.empty())
        return external(path, site);
      ValueRef value = module != nullptr ? store_.read(module_names(*module), name) : nullptr;
      if (value == nullptr && module != nullptr) value = global(*module, name);
      if (value != nullptr && module->outline().declared_global.has(name))
        return values_.join(value, symbolic_attribute(owner, name));
      if (value != nullptr) return value;
      const Package* child = project_.child(*owner->package, name);
      return child != nullptr ? values_.make({.kind = Kind::Package, .package = child})
                              : symbolic_attribute(owner, name);
    }
    case Kind::Class: {
      ValueRef member = store_.read(owner->cls->value->id, name);
      if (member == nullptr) member = class_member(*owner->cls, name);
      if (member == nullptr) return symbolic_attribute(owner, name);
      ValueRef bound = bind_member(member, nullptr, *owner->cls, site);
      return owner->assumed() || !bound->is(Kind::Function) ? values_.assume(bound) : bound;
    }
    case Kind::Super: {
      ValueRef receiver = owner->inner;
      const Class* actual = receiver->cls != nullptr ? receiver->cls : owner->cls;
      if (ValueRef member = class_member(*actual, name, owner->cls)) {
        return bind_member(member, receiver->is(Kind::Class) ? nullptr : receiver, *actual, site);
      }
      return values_.make({.kind = Kind::Method, .text = name, .inner = receiver});
    }
    case Kind::Instance: return instance_attribute(owner, name, site);
    default: break;
  }
  ValueRef modelled = models::attribute(*this, owner, name, site);
  return modelled != nullptr ? modelled : symbolic_attribute(owner, name);
}

ValueRef Evaluator::symbolic_attribute(ValueRef owner, std::string_view name) {
  const Cell cell = store_.field(owner->id, name);
  if (store_.raw(cell) == nullptr)
    store_.initialise(cell, values_.make(Kind::Unknown, [&](Value& part) {
      part.loaded = owner->loaded, part.text = name, part.inner = owner;
      if (scenario_.stand_ins && models::is_on_stand_in(*owner))
        models::copy_device(part.facts, owner->facts), part.facts.maybe_module = true;
    }));
  ValueRef value = store_.read(cell);
  if (value->facts.device == DeviceKind::Cpu && store_.find(owner->id, models::kChanged) != kNoCell)
    return values_.unknown();
  return value->is(Kind::Unknown) ? value : values_.assume(value);
}

ValueRef Evaluator::bind_member(ValueRef member, ValueRef receiver, const Class& cls, Site site) {
  return each(member, [&](ValueRef option) {
    if (!option->is(Kind::Function)) return option;
    const Flavour flavour = option->closure->flavour;
    if (flavour == Flavour::Static || (receiver == nullptr && flavour != Flavour::ClassMethod)) return option;
    ValueRef bound = values_.edit(option, [&](Value& function) {
      function.inner = flavour == Flavour::ClassMethod ? cls.value : receiver;
      function.certainty = evidence_if(function.assumed() ||
                                       (receiver != nullptr && receiver->assumed()));  // a subclass may override it
    });
    return flavour == Flavour::Property ? call(make_event(EventKind::Call, site), bound, Arguments()) : bound;
  });
}

ValueRef Evaluator::instance_attribute(ValueRef instance, std::string_view name, Site site) {
  if (scenario_.summary && instance == root_receiver_) journal_.members.push_back(NameSet::hash(name));
  models::note_part(*this, instance, site);
  // Any attribute may be written through it.
  for (const Store::Field& field : name == "__dict__" ? store_.fields(instance->id) : std::vector<Store::Field>()) {
    ValueRef held = store_.raw(field.cell);
    if (held != nullptr && held->find(Kind::Tensor) != nullptr && is_name_char(field.name[0]))
      store_.write(field.cell, values_.unknown());
  }
  if (name == "__class__" && instance->cls != nullptr) return values_.assume(instance->cls->value);
  ValueRef member = instance->cls != nullptr ? class_member(*instance->cls, name) : nullptr;
  const bool property =
      member != nullptr && member->is(Kind::Function) && member->closure->flavour == Flavour::Property;
  const bool cached = property && member->closure->site.node->decorators().back().text() == "cached_property";
  ValueRef held = property && !cached ? nullptr : store_.read(instance->id, name);
  if (held == nullptr && !instance->known && instance->cls != nullptr &&
      (member == nullptr || !member->is(Kind::Function))) {
    held = initial_attribute(instance, name);
    // Which layer another object holds was decided by its constructor's arguments, and those are not known.
    const auto is_alike = [&](const Value& one) {
      return one.cls == held->items[0]->cls && one.text == held->items[0]->text;
    };
    if (held != nullptr && held->is(Kind::Union) && instance != root_receiver_ &&
        held->find(models::is_module) != nullptr && !held->all(is_alike))
      held = values_.edit(held, [](Value& option) { option.certainty = Certainty::Lost; });
    if (held != nullptr) store_.initialise(store_.field(instance->id, name), held);
  }
  if (held != nullptr) return held->is(Kind::Unknown) ? held : values_.assume(held);
  if (member != nullptr) {
    ValueRef bound = bind_member(member, instance, *instance->cls, site);
    if (cached) store_.write(store_.field(instance->id, name), bound);
    if (member->is(Kind::Function)) return bound;
    // A base that is not seen may fill the fields from a command line or a file.
    return instance->cls->has_unknown_base && models::is_fact(*bound) && bound->is(Kind::Str) ? values_.open(bound)
                                                                                              : values_.assume(bound);
  }
  ValueRef modelled = models::attribute(*this, instance, name, site);
  return modelled != nullptr ? modelled : symbolic_attribute(instance, name);
}

void Evaluator::set_attribute(ValueRef owner, std::string_view name, ValueRef value) {
  models::mark_written(*this, value);
  each(owner, [&](ValueRef option) -> ValueRef {
    if (option->is(Kind::None)) return nullptr;
    values_.note(value, Use::Invoked);
    if (option->is(Kind::Instance) && !option->known) journal_.assigned.emplace(option->id, name);
    models::note_store(*this, option, name, value);
    const uint32_t id = option->is(Kind::Class) ? option->cls->value->id : option->id;
    // What the attribute held before is not known, unless the object was seen being made.
    const bool complete = option->is(Kind::Instance) && option->known;
    const Cell cell = store_.field(id, name, complete ? nullptr : values_.unknown());
    const bool adopted = option->is(Kind::Unknown) && value->facts.role == Role::Parameter;
    store_.write(cell, adopted ? values_.tensor({.rank = value->facts.rank, .role = Role::Parameter})
                               : models::keep_role(*this, store_.raw(cell), value));
    return option;
  });
}

}  // namespace castlint
