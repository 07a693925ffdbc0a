// Variables, module-level names and imports. A module is never run in order to import from it: only the statements
// that bind the wanted name are.
#include <ranges>

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {

using K = NodeKind;

namespace {

// Not a definition, a module or a library's name.
bool is_data(ValueRef value) {
  return value->all([](const Value& option) { return option.kind < Kind::LegacyType; }) && !value->is(Kind::Unknown);
}

}  // namespace

Cell Evaluator::variable(const Node& name) {
  if (name.index == Node::kNotLocal) {
    return store_.find(frame_->names != 0 ? frame_->names : module_names(*frame_->module), name.text());
  }
  const Variable& declared = frame_->tree->variables[name.index];
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->parent) {
    if (frame->scope == declared.scope && frame->tree == frame_->tree) return frame->locals + declared.slot;
  }
  return kNoCell;
}

ValueRef Evaluator::read_name(const Node& name) {
  const Cell cell = variable(name);
  ValueRef value = store_.read(cell);
  if (value != nullptr && cell < names_.unproved.size() && names_.unproved[cell]) value = values_.assume(value);
  if (name.index != Node::kNotLocal) {
    const Variable& declared = frame_->tree->variables[name.index];
    // A closure may be called at any time between two bindings of its variable.
    const bool any_time = declared.scope != frame_->scope && frame_->general && declared.bindings > 1;
    return declared.set_elsewhere || any_time || value == nullptr ? values_.open(value) : value;
  }
  const Module& module = *frame_->module;
  if (value == nullptr && frame_->cls != nullptr) value = own_member(*frame_->cls, name.text(), frame_->member);
  if (value == nullptr && frame_->names != 0) value = store_.read(module_names(module), name.text());
  if (value != nullptr && frame_->function != nullptr && frame_->general) value = nullptr;  // not now, but at any time
  const bool written = value != nullptr && frame_->function != nullptr;
  if (value == nullptr) value = global(module, name.text(), frame_->function == nullptr ? frame_->unit : nullptr);
  if (value == nullptr) value = outside_project(name);
  if (!module.outline().declared_global.has(name.text())) return value;
  // A function that sets a global reads back what it has set.
  const Node* code = written && frame_->function->site.node->is(K::Function) ? frame_->function->site.node : nullptr;
  const auto sets_it = [&] { return values_.boolean(binds(code->body(), name.text())); };
  if (code != nullptr && truth(derived(0, name.text(), reinterpret_cast<uintptr_t>(code), sets_it)) == true)
    return values_.assume(value);
  return derived(value->id, "global", 0, [&] { return values_.join(value, values_.unknown()); });
}

ValueRef Evaluator::outside_project(const Node& name) {
  return derived(module_names(*frame_->module), name.text(), 1,
                 [&] { return or_unknown(models::builtin(*this, name.text(), here(name))); });
}

void Evaluator::bind(const Node& name, ValueRef value) {
  Cell cell = variable(name);
  if (cell == kNoCell && name.index == Node::kNotLocal) {
    cell = store_.field(frame_->names != 0 ? frame_->names : module_names(*frame_->module), name.text());
  }
  if (name.index == Node::kNotLocal && frame_->function != nullptr) escape(value);
  if (name.index == Node::kNotLocal && frame_->cls == nullptr && frame_->function == nullptr &&
      value->kind < Kind::External && !value->is(Kind::Unknown) &&
      project_.may_be_rebound(*frame_->module, name.text())) {
    value = values_.assume(value);
  }
  if (cell != kNoCell) store_.write(cell, value);
}

void Evaluator::doubt_bindings(const Node& code) {
  names_.unproved.resize(store_.cell_count());
  for_each_binding(code, [this](const Node& name) { names_.unproved[variable(name)] = true; });
}

Arguments Evaluator::tensors_in_scope() {
  std::vector<Argument> found;
  const auto consider = [&](std::string_view name, ValueRef value) {
    const bool tensor =
        value != nullptr &&
        (value->is(Kind::Tensor) || (value->is(Kind::Unknown) && value->facts.source == DtypeSource::Checkpoint));
    if (tensor) found.push_back({value, nullptr, name});
  };
  if (detours_ > 0 || scenario_.summary) return {};
  size_t left = limits::kItems;
  store_.any_field(frame_->names, [&](const Store::Field& field) {
    return consider(field.name, store_.read(field.cell)), --left == 0;
  });
  std::ranges::reverse(found);
  // A variable with a binding further down may be unset on some path, so those bound once come first.
  for (const bool once : {true, false}) {
    for (const Variable& local : frame_->tree->variables | std::views::take(limits::kItems)) {
      if (local.scope == frame_->scope && !local.temporary && (local.bindings == 1) == once)
        consider(local.name, store_.read(frame_->locals + local.slot));
    }
  }
  return Arguments(values_.arena().copy(found));
}

uint32_t Evaluator::module_names(const Module& module) {
  uint32_t& id = names_.of_modules[&module];
  if (id == 0) id = values_.new_id();
  return id;
}

void Evaluator::run_unit(const Module& module, const Unit& unit, uint32_t names, bool general) {
  const Tree& tree = module.tree(unit);
  Frame& frame = new_frame(module, tree, 0, nullptr);
  frame.names = names;
  frame.unit = &unit;
  frame.general = general;
  const Entered entered(*this, frame);
  // A name that is bound only on some paths keeps its earlier value on the others.
  for (const Node& code : tree.root().children()) {
    if (code.kind < K::If || code.kind >= K::Function) continue;
    for_each_binding(code, [&](const Node& name) {
      const std::span<const Body::Entry> binders = module.body().binders(NameSet::hash(name.text()));
      if (variable(name) == kNoCell && !binders.empty() && module.body().units()[binders[0].position] < &unit)
        store_.field(names, name.text(), global(module, name.text(), &unit));
    });
  }
  block(tree.root());
}

ValueRef Evaluator::bound_by(const Module& module, const Unit& unit, std::string_view name) {
  const Tree& tree = module.tree(unit);
  if (tree.problem) return values_.unknown();
  size_t bindings = 0;
  bool in_turn = false;  // one binding may follow another
  const Node* block = nullptr;
  std::vector<const Node*> aliases;
  const bool defines = unit.kind != UnitKind::Statement;
  bindings = defines && unit.name == name ? 1 : 0;
  if (!defines)
    for_each_binding(tree.root(), [&](const Node& target) {
      if (target.text() != name) return;
      if (target.parent()->is(K::Alias)) aliases.push_back(target.parent());
      const Node* holder = target.parent();
      while (!holder->is(K::Block)) holder = holder->parent();
      const bool arm = holder->parent() != nullptr && one_of(holder->parent()->kind, {K::If, K::Try, K::Handler});
      in_turn = in_turn ||
                (bindings > 0 &&
                 (holder == block || block->span.contains(holder->span) || holder->span.contains(block->span))) ||
                (!arm && holder != &tree.root());
      block = holder;
      ++bindings;
    });
  if (bindings == 0) return nullptr;
  if (aliases.size() == bindings) {
    // One statement may import thousands of names, and only this one is wanted.
    return derived(module_names(module), name, reinterpret_cast<uintptr_t>(&unit), [&] {
      return or_unknown(detour([&] {
        ValueRef any = nullptr;
        for (const Node* alias : aliases) any = values_.join(any, imported(module, *alias));
        return any;
      }));
    });
  }
  if (detours_ >= limits::kDetourDepth && names_.of_units[&unit] == 0) return ++caps_.depth, values_.unknown();
  derived(0, "unit", reinterpret_cast<uintptr_t>(&unit), [&] {
    return detour([&] {
      const uint32_t names = names_.of_units[&unit] = values_.new_id();
      run_unit(module, unit, names, false);
      for (const Store::Field& field : store_.fields(names)) share(store_.raw(field.cell));
      return nullptr;
    });
  });
  ValueRef value = store_.read(names_.of_units[&unit], name);
  return value == nullptr ? values_.unknown() : in_turn ? values_.assume(value) : value;
}

// What a module or a constructor leaves behind may have been changed by any code since.
void Evaluator::share(ValueRef value, int depth) {
  if (value == nullptr || depth > 3) return;
  for (ValueRef option : value->options()) {
    if (option->is(Kind::Instance)) models::forget_weights(*this, option, models::Forget::Defaults);
    if (option->is(Kind::Tuple)) {
      for (ValueRef item : option->items) share(item, depth + 1);
    } else if (!option->is(Kind::Instance)) {
      escape(option);
    }
  }
}

ValueRef Evaluator::global(const Module& module, std::string_view name, const Unit* before) {
  const auto look_up = [&]() -> ValueRef {
    const Body& body = module.body();
    for (auto binders = body.binders(NameSet::hash(name)); !binders.empty();
         binders = binders.first(binders.size() - 1)) {
      const Unit& unit = *body.units()[binders.back().position];
      if (before != nullptr && &unit >= before) continue;
      ValueRef value = bound_by(module, unit, name);
      if (value == nullptr) continue;
      // Data that is bound twice may be read in between.
      const bool rebound = before == nullptr && value->kind < Kind::External &&
                           std::any_of(
                               binders.begin(), binders.end() - 1,
                               [&](const Body::Entry& earlier) {
                                 bool binds = false;
                                 for_each_binding(module.tree(*body.units()[earlier.position]).root(),
                                                  [&](const Node& target) { binds = binds || target.text() == name; });
                                 return binds;
                               });
      return rebound_later(module, name, rebound ? values_.assume(value) : value, unit, before);
    }
    return star_imported(module, name);
  };
  if (before != nullptr) return look_up();
  // A lookup that meets itself, through a cycle of imports, finds nothing.
  ValueRef value = derived(module_names(module), name, 0, look_up);
  return value == nullptr ? nullptr : store_.possible(value);
}

ValueRef Evaluator::rebound_later(const Module& module, std::string_view name, ValueRef value, const Unit& binder,
                                  const Unit* before) {
  const auto in_between = [&](const Unit& unit) { return &unit > &binder && (before == nullptr || &unit < before); };
  const auto starred = [&](uint32_t index) { return in_between(module.units()[index]); };
  if (std::ranges::any_of(module.outline().star_imports, starred)) value = overridden_by_star(module, name, value);
  const auto executes = [&](const Unit& unit) {
    return (unit.kind != UnitKind::Statement || in_between(unit)) && module.read(unit).mentions.has("exec");
  };
  if (!is_data(value) || !module.mentions("exec") || std::ranges::none_of(module.units(), executes)) return value;
  // A script reads its settings so. In a function, `exec` is mostly given names of its own.
  const auto configures = [&](const Unit& unit) { return unit.kind == UnitKind::Statement && executes(unit); };
  return std::ranges::any_of(module.units(), configures) ? setting(value)
                                                         : values_.assume(values_.join(value, values_.unknown()));
}

ValueRef Evaluator::overridden_by_star(const Module& module, std::string_view name, ValueRef value) {
  if (ValueRef other = star_imported(module, name)) return values_.join(value, other);
  // What another library exports is not known.
  const auto foreign = [&](const ImportedName& one) {
    return one.name == "*" && project_.resolve(module, one.module) == nullptr;
  };
  return is_data(value) && std::ranges::any_of(module.outline().imports, foreign) ? values_.assume(value) : value;
}

void Evaluator::override_globals() {
  for (const Store::Field& field : store_.fields(module_names(*frame_->module))) {
    ValueRef value = store_.read(field.cell);
    if (value != nullptr && is_data(value)) store_.write(field.cell, setting(value));
  }
}

ValueRef Evaluator::star_imported(const Module& module, std::string_view name) {
  if (name.starts_with('_') || module.outline().star_imports.empty()) return nullptr;
  if (const Module* source = project_.star_source(module, name)) {
    if (ValueRef found = detour([&] { return global(*source, name); })) return found;
  }
  const Site site{&module, &module.tree(module.units()[module.outline().star_imports[0]]).root()};
  for (const ImportedName& imported : module.outline().imports) {
    if (imported.name != "*" || models::library(imported.module) != models::Library::Always) continue;
    if (ValueRef found = models::exported(*this, import(module, imported.module, site)->text, name, site)) return found;
  }
  return nullptr;
}

ValueRef Evaluator::import(const Module& from, std::string_view dotted, Site site) {
  const std::string_view top = dotted.substr(0, dotted.find('.'));
  const models::Library library = models::library(dotted);
  const Package* package = library == models::Library::Always ? nullptr : project_.resolve(from, dotted);
  if (package != nullptr && (package->module != nullptr || library == models::Library::No)) {
    return derived(0, "package", reinterpret_cast<uintptr_t>(package),
                   [&] { return values_.make({.kind = Kind::Package, .package = package}); });
  }
  if (library == models::Library::No) return derived(0, dotted, 1, [this] { return values_.unknown(); });
  ValueRef value = external(top, site);
  for (const std::string_view part :
       top == dotted ? std::vector<std::string_view>() : split(dotted.substr(top.size()), '.')) {
    if (!part.empty()) value = attribute(value, part, site);
  }
  return value;
}

ValueRef Evaluator::imported(const Module& module, const Node& alias) {
  const Node& statement = *alias.parent();
  const Site site{&module, &alias};
  if (statement.is(K::Import)) return import(module, alias.op == Op::As ? alias.text() : alias[0].text(), site);
  ValueRef source = import(module, statement.text(), site);
  // A package that imports its own submodule is still binding that name.
  const bool own = source->is(Kind::Package) && source->package->module == &module;
  const Package* child = own ? project_.child(*source->package, alias.text()) : nullptr;
  return child != nullptr ? values_.make({.kind = Kind::Package, .package = child})
                          : attribute(source, alias.text(), site);
}

void Evaluator::import_statement(const Node& node) {
  // The module's own root leaves a plain import to be looked up by whatever uses it.
  const bool on_demand = frame_->general && frame_->names == module_names(*frame_->module) &&
                         node.parent()->parent() == nullptr && node.parent()->size == 1;
  if (node.size == 1 && node[0].text() == "*") {
    for (const Store::Field& field : store_.fields(frame_->names)) {
      if (ValueRef value = store_.read(field.cell))
        store_.write(field.cell, overridden_by_star(*frame_->module, field.name, value));
    }
  }
  for (const Node& alias : node.children()) {
    if (frame_->general && detours_ == 0) emit(make_event(EventKind::Import, here(alias)));
    if (alias[0] && (!on_demand || variable(alias[0]) != kNoCell)) bind(alias[0], imported(*frame_->module, alias));
  }
}

}  // namespace castlint
