#include "analyzer/project/project.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analyzer/source/text.h"

namespace castlint {
namespace {

std::string parent_of(std::string_view path) {
  return std::string(path.substr(0, std::min(path.rfind('/'), path.size())));
}
std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

Project::Project(std::string root, std::vector<std::shared_ptr<const Module>> modules)
    : root_(std::move(root)), modules_(std::move(modules)) {
  std::sort(modules_.begin(), modules_.end(),
            [](const auto& a, const auto& b) { return a->source().path() < b->source().path(); });
  for (const auto& module : modules_) {
    const std::string& path = module->source().path();
    by_path_[path] = module.get();
    const bool init = path.ends_with("/__init__.py");
    const std::string key = init ? parent_of(path) : path.ends_with(".py") ? path.substr(0, path.size() - 3) : path;
    if (init || packages_[key].module == nullptr) packages_[key] = {key, module.get()};
    for (std::string folder = parent_of(key); folder.size() >= root_.size(); folder = parent_of(folder)) {
      if (!packages_.try_emplace(folder, Package{folder}).second) break;
    }
    for (const Unit& unit : module->units()) {
      if (unit.kind != UnitKind::Class) continue;
      for (const uint32_t name : unit.mentions.hashes()) {
        if (name != NameSet::hash(unit.name)) class_headers_[name].push_back({module.get(), &unit});
      }
    }
  }
  for (const auto& [path, package] : packages_) {
    if (is_package(path) && !is_package(parent_of(path))) top_packages_.emplace(name_of(path), &package);
  }
  for (const auto& module : modules_) {
    search_paths_[module.get()] = search_path(*module);
    importers_[module.get()];
    std::string_view last_name;
    const Package* package = nullptr;
    for (const ImportedName& import : module->outline().imports) {
      if (import.module != last_name) package = resolve(*module, last_name = import.module);
      if (package == nullptr) continue;
      if (import.name == "*" && package->module != nullptr) star_importers_[package->module].push_back(module.get());
      for (const Package* target : {package, import.name.empty() ? nullptr : child(*package, import.name)}) {
        if (target == nullptr || target->module == nullptr) continue;
        std::vector<const Module*>& known = importers_[target->module];
        if (known.empty() || known.back() != module.get()) known.push_back(module.get());
      }
    }
  }
  for (const auto& module : modules_) {
    for (const Unit* unit :
         star_importers_.contains(module.get()) ? module->members(nullptr) : std::vector<const Unit*>()) {
      for (const uint32_t name : unit->binds.hashes()) star_exports_[name].push_back(module.get());
    }
  }
}

bool Project::passes_on(const Module& source, const Module& module, std::string_view name, int depth) const {
  const auto users = star_importers_.find(&source);
  if (users == star_importers_.end() || depth > 5) return false;
  const std::vector<const Unit*> lists = source.binders("__all__");
  if (!lists.empty() &&
      std::none_of(lists.begin(), lists.end(), [&](const Unit* list) { return list->mentions.has(name); }))
    return false;
  return std::any_of(users->second.begin(), users->second.end(),
                     [&](const Module* user) { return user == &module || passes_on(*user, module, name, depth + 1); });
}

const Module* Project::star_source(const Module& module, std::string_view name) const {
  const auto binders = star_exports_.find(NameSet::hash(name));
  if (binders == star_exports_.end()) return nullptr;
  for (const Module* source : binders->second) {
    if (source != &module && passes_on(*source, module, name, 0)) return source;
  }
  return nullptr;
}

const Module* Project::find(const std::string& path) const {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : found->second;
}

const Package* Project::at(const std::string& path) const {
  const auto found = packages_.find(path);
  return found == packages_.end() ? nullptr : &found->second;
}

bool Project::is_package(const std::string& folder) const { return by_path_.contains(folder + "/__init__.py"); }

// A script sees its own folder; a package sees the folder that holds it; both are often run from further up.
std::vector<std::string> Project::search_path(const Module& from) const {
  std::vector<std::string> folders;
  const std::string own = parent_of(from.source().path());
  for (std::string folder = own;; folder = parent_of(folder)) {
    if (!is_package(folder) || folder == root_) folders.push_back(folder);
    if (folder.empty() || (folder.size() <= root_.size() && !is_package(folder))) break;
  }
  folders.push_back(root_ + "/src");
  if (is_package(own) && from.mentions("__main__")) folders.push_back(own);
  return folders;
}

const Package* Project::resolve(const Module& from, std::string_view dotted) const {
  const size_t dots = std::min(dotted.find_first_not_of('.'), dotted.size());
  const std::string relative = replace_all(dotted.substr(dots), ".", "/");
  if (dots > 0) {
    std::string folder = from.source().path();
    for (size_t level = 0; level < dots; ++level) folder = parent_of(folder);
    return at(relative.empty() ? folder : folder + "/" + relative);
  }
  const std::string_view top = dotted.substr(0, dotted.find('.'));
  const Package* namespace_package = nullptr;
  for (const std::string& folder : search_paths_.at(&from)) {
    const Package* found = at(folder + "/" + relative);
    if (found != nullptr && found->module != nullptr) return found;
    if (namespace_package == nullptr) namespace_package = found;
  }
  if (top_packages_.count(top) == 1) {
    if (const Package* found = at(parent_of(top_packages_.find(top)->second->path) + "/" + relative)) return found;
  }
  return namespace_package;
}

const Package* Project::child(const Package& package, std::string_view name) const {
  return at(std::string(package.path).append("/").append(name));
}

const std::vector<const Module*>& Project::importers(const Module& module) const { return importers_.at(&module); }

std::vector<const Module*> Project::with_dependents(const std::vector<const Module*>& modules) const {
  std::unordered_set<const Module*> seen(modules.begin(), modules.end());
  for (std::vector<const Module*> pending = modules; !pending.empty();) {
    const Module* module = pending.back();
    pending.pop_back();
    for (const Module* importer : importers(*module)) {
      if (seen.insert(importer).second) pending.push_back(importer);
    }
  }
  std::vector<const Module*> ordered;
  for (const auto& module : modules_) {
    if (seen.contains(module.get())) ordered.push_back(module.get());
  }
  return ordered;
}

bool Project::may_be_imported(const Module& module, std::string_view name) const {
  // An import by a computed name leaves no edge, but it does name the module in a string.
  const std::string_view stem = name_of(module.source().path()).substr(0, name_of(module.source().path()).rfind('.'));
  for (const auto& other : modules_) {
    if (other.get() != &module && other->mentions("import_module") && other->mentions(stem) && other->mentions(name))
      return true;
  }
  std::vector<const Module*> pending{&module};
  std::unordered_set<const Module*> seen{&module};
  while (!pending.empty()) {
    const Module& source = *pending.back();
    pending.pop_back();
    for (const Module* importer : importers(source)) {
      for (const ImportedName& import : importer->outline().imports) {
        const Package* package = resolve(*importer, import.module);
        if (package == nullptr) continue;
        const Package* submodule = import.name.empty() ? package : child(*package, import.name);
        if (submodule != nullptr && submodule->module == &source && importer->mentions(name)) return true;
        if (package->module != &source) continue;
        if (import.name == name) return true;
        if (import.name != "*" || !importer->binders(name).empty()) continue;
        if (importer->mentions(name)) return true;
        if (seen.insert(importer).second) pending.push_back(importer);
      }
    }
  }
  return false;
}

bool Project::may_be_rebound(const Module& module, std::string_view name) const {
  const uint32_t hash = NameSet::hash(name);
  if (module.outline().uses_globals || module.outline().declared_global.has(hash)) return true;
  const std::vector<const Module*>& users = importers(module);
  return std::any_of(users.begin(), users.end(),
                     [hash](const Module* user) { return user->outline().foreign_stores.has(hash); });
}

std::vector<UnitRef> Project::classes_mentioning(std::string_view name) const {
  const auto found = class_headers_.find(NameSet::hash(name));
  return found == class_headers_.end() ? std::vector<UnitRef>() : found->second;
}

}  // namespace castlint
