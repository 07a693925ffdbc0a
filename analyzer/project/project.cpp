#include "analyzer/project/project.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"

namespace castlint {
namespace {

std::string_view parent_of(std::string_view path) { return path.substr(0, path.rfind('/')); }
std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

Project::Project(std::string root, std::vector<std::shared_ptr<const Module>> modules)
    : root_(std::move(root)), source_folder_(root_ + "/src"), modules_(std::move(modules)), links_(modules_.size()) {
  if (!std::ranges::is_sorted(modules_, {}, &Module::path)) std::ranges::sort(modules_, {}, &Module::path);
  parallel_for(2, default_thread_count(), [&](size_t part) { part == 0 ? index_packages() : index_classes(); });
  parallel_for(modules_.size(), default_thread_count(), [&](size_t index) { link(index); });
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    const Module& module = *modules_[index];
    for (const Module* target : links_[index].starred) links_[index_of(*target)].star_importers.push_back(&module);
    for (const Module* target : links_[index].imported) links_[index_of(*target)].importers.push_back(&module);
  }
  find_writers();
  parallel_for(modules_.size(), default_thread_count(), [&](size_t index) { find_rebound(index); });
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    if (links_[index].star_importers.empty()) continue;
    const Digest& digest = modules_[index]->digest();
    for (const uint32_t name : digest.binds.hashes()) {
      if (digest.listed.hashes().empty() || digest.listed.has(name)) star_exports_.emplace_back(name, index);
    }
  }
  std::ranges::sort(star_exports_);
}

void Project::index_packages() {
  packages_.reserve(modules_.size() * 2);
  by_path_.reserve(modules_.size());
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    indices_[modules_[index].get()] = index;
    add_packages(*modules_[index]);
  }
  for (const auto& [path, package] : packages_) {
    package_names_.set(NameSet::hash(name_of(path)) % package_names_.size());
    if (is_package(path) && !is_package(parent_of(path))) top_packages_.emplace(name_of(path), &package);
  }
}

void Project::index_classes() {
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    for (const Digest::ClassHeader& header : modules_[index]->digest().classes) {
      for (const uint32_t& name : header.mentions.hashes()) {
        const bool first = &*std::ranges::find(header.mentions.hashes(), name) == &name;
        if (first && name != header.name) class_headers_.push_back({name, index, &header});
      }
    }
  }
  std::ranges::stable_sort(class_headers_, {}, [](const UnitRef& one) { return one.mentioned; });
  for (const UnitRef& one : class_headers_) {
    std::span<const UnitRef>& same = by_mention_[one.mentioned];
    same = {&one - same.size(), same.size() + 1};
  }
}

void Project::add_packages(const Module& module) {
  const std::string_view path = module.path();
  by_path_[path] = &module;
  const bool init = path.ends_with("/__init__.py");
  const std::string_view key = init ? parent_of(path) : path.ends_with(".py") ? path.substr(0, path.size() - 3) : path;
  if (Package& package = packages_[key]; init || package.module == nullptr) package = {key, &module};
  for (std::string_view folder = parent_of(key); folder.size() >= root_.size(); folder = parent_of(folder)) {
    if (!packages_.try_emplace(folder, Package{folder}).second) break;
  }
}

void Project::link(uint32_t index) {
  const Module& module = *modules_[index];
  Links& links = links_[index];
  links.search_path = search_path(module);
  links.resolved.reserve(module.digest().imports.size());
  std::string_view last_name;
  const Package* package = nullptr;
  for (const ImportedName& import : module.digest().imports) {
    if (import.module != last_name) package = search(module, last_name = import.module);
    const Package* whole = package == nullptr || import.name.empty() ? package : child(*package, import.name);
    links.resolved.push_back({package, whole});
    links.imported_names.push_back(NameSet::hash(import.name));
    if (package == nullptr) continue;
    if (import.name == "*" && package->module != nullptr) links.starred.push_back(package->module);
    for (const Package* target : {package, whole}) {
      if (target != nullptr && target->module != nullptr) links.imported.push_back(target->module);
    }
  }
  std::ranges::sort(links.imported);
  links.imported.erase(std::unique(links.imported.begin(), links.imported.end()), links.imported.end());
}

// An import that is not found here may be found through `sys.path`, and then mean any module of its name.
void Project::find_writers() {
  std::unordered_multimap<std::string_view, uint32_t> by_stem;
  for (uint32_t index = 0; index < modules_.size(); ++index)
    by_stem.emplace(module_stem(modules_[index]->path()), index);
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    const Module* writer = modules_[index].get();
    if (writer->digest().foreign_stores.hashes().empty()) continue;
    for (const Module* target : links_[index].imported) links_[index_of(*target)].writers.push_back(writer);
    for (size_t at = 0; writer->digest().mentions.has("sys") && at < links_[index].resolved.size(); ++at) {
      if (links_[index].resolved[at].package != nullptr) continue;
      const ImportedName& import = writer->digest().imports[at];
      const auto [first, last] = by_stem.equal_range(import.name.empty() ? last_component(import.module) : import.name);
      for (auto entry = first; entry != last; ++entry) links_[entry->second].writers.push_back(writer);
    }
  }
}

void Project::find_rebound(uint32_t index) {
  Links& links = links_[index];
  if (links.writers.empty()) return;
  std::vector<uint32_t> storage;
  const NameTable binds(modules_[index]->digest().binds.hashes(), storage);
  for (const Module* writer : links.writers) {
    std::ranges::copy_if(writer->digest().foreign_stores.hashes(), std::back_inserter(links.rebound),
                         [&](uint32_t name) { return binds.has(name); });
  }
  std::ranges::sort(links.rebound);
}

bool Project::passes_on(const Module& source, const Module& module, uint32_t name, int depth) const {
  const NameSet& listed = source.digest().listed;
  if (depth > 5 || (!listed.hashes().empty() && !listed.has(name))) return false;
  return std::ranges::any_of(links_[index_of(source)].star_importers, [&](const Module* user) {
    return user == &module || passes_on(*user, module, name, depth + 1);
  });
}

uint32_t Project::answer(const Footprint::Question& question) const {
  const auto [kind, index, name, unused] = question;
  if (kind == Footprint::Question::Rebound) {
    return std::ranges::binary_search(links_[index].rebound, name) ? 1 : 0;
  }
  if (kind == Footprint::Question::StarSource) {
    for (auto entry = std::ranges::lower_bound(star_exports_, std::pair(name, 0U));
         entry != star_exports_.end() && entry->first == name; ++entry) {
      if (entry->second != index && passes_on(*modules_[entry->second], *modules_[index], name, 0))
        return entry->second + 1;
    }
    return 0;
  }
  // The evaluator looks into a short list of subclasses, and of a long one sees only that it is long.
  constexpr size_t kLong = 32;
  const std::span<const UnitRef> classes = classes_mentioning(name);
  uint32_t summary = 0;
  for (const UnitRef& one : classes.first(classes.size() < kLong ? classes.size() : 0))
    summary = (summary * 1000003 + one.module + 1) * 1000003 + one.header->unit;
  return classes.size() < kLong ? summary : 1;
}

uint32_t Project::ask(Footprint::Question::Kind kind, uint32_t module, uint32_t name) const {
  const uint32_t given = answer({kind, module, name, 0});
  Footprint::asked({kind, module, name, given});
  return given;
}

const Module* Project::star_source(const Module& module, std::string_view name) const {
  const uint32_t found = ask(Footprint::Question::StarSource, index_of(module), NameSet::hash(name));
  return found > 0 ? modules_[found - 1].get() : nullptr;
}

const Module* Project::find(const std::string& path) const {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : found->second;
}

const Package* Project::at(std::string_view path) const {
  const auto found = packages_.find(path);
  return found == packages_.end() ? nullptr : &found->second;
}

bool Project::is_package(std::string_view folder) const {
  const Package* package = at(folder);
  return package != nullptr && package->module != nullptr && package->module->path().ends_with("/__init__.py");
}

// A script sees its own folder; a package sees the folder that holds it; both are often run from further up.
std::vector<std::string_view> Project::search_path(const Module& from) const {
  std::vector<std::string_view> folders;
  const std::string_view own = parent_of(from.path());
  for (std::string_view folder = own;; folder = parent_of(folder)) {
    if (!is_package(folder) || folder == root_) folders.push_back(folder);
    if (folder.empty() || (folder.size() <= root_.size() && !is_package(folder))) break;
  }
  if (at(source_folder_) != nullptr) folders.emplace_back(source_folder_);
  if (is_package(own) && from.digest().mentions.has("__main__")) folders.push_back(own);
  return folders;
}

const Package* Project::resolve(const Module& from, std::string_view dotted) const {
  constexpr size_t kWorthScanning = 200;
  const std::vector<Resolved>& resolved = links_[index_of(from)].resolved;
  for (size_t at = 0; at < std::min(resolved.size(), kWorthScanning); ++at) {
    if (from.digest().imports[at].module == dotted) return resolved[at].package;
  }
  return search(from, dotted);
}

const Package* Project::search(const Module& from, std::string_view dotted) const {
  const size_t dots = std::min(dotted.find_first_not_of('.'), dotted.size());
  if (dotted.size() > dots && !may_name_package(last_component(dotted))) return nullptr;
  std::string relative(dotted.substr(dots));
  std::ranges::replace(relative, '.', '/');
  if (dots > 0) {
    std::string folder = from.path();
    for (size_t level = 0; level < dots; ++level) folder.resize(std::min(folder.rfind('/'), folder.size()));
    return at(relative.empty() ? folder : folder.append("/").append(relative));
  }
  const std::string_view top = dotted.substr(0, dotted.find('.'));
  const Package* namespace_package = nullptr;
  std::string path;
  for (const std::string_view folder : links_[index_of(from)].search_path) {
    const Package* found = at(path.assign(folder).append("/").append(relative));
    if (found != nullptr && found->module != nullptr) return found;
    if (namespace_package == nullptr) namespace_package = found;
  }
  if (top_packages_.count(top) == 1) {
    if (const Package* found =
            at(path.assign(parent_of(top_packages_.find(top)->second->path)).append("/").append(relative)))
      return found;
  }
  return namespace_package;
}

const Package* Project::child(const Package& package, std::string_view name) const {
  return may_name_package(name) ? at(std::string(package.path).append("/").append(name)) : nullptr;
}

const std::vector<const Module*>& Project::importers(const Module& module) const {
  return links_[index_of(module)].importers;
}

std::vector<const Module*> Project::with_dependents(const std::vector<const Module*>& modules) const {
  Footprint::lose_track();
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

std::vector<const Module*> Project::with_few_dependents(const Module& module) const {
  constexpr size_t kFew = 20;
  std::vector<const Module*> all = with_dependents({&module});
  return all.size() > kFew + 1 ? std::vector{&module} : all;
}

std::vector<bool> Project::with_dependencies(const std::vector<const Module*>& modules) const {
  std::vector<bool> reached(modules_.size());
  for (std::vector<const Module*> pending = modules; !pending.empty();) {
    const uint32_t index = index_of(*pending.back());
    pending.pop_back();
    if (reached[index]) continue;
    reached[index] = true;
    pending.insert(pending.end(), links_[index].imported.begin(), links_[index].imported.end());
  }
  return reached;
}

bool Project::may_be_rebound(const Module& module, std::string_view name) const {
  const uint32_t hash = NameSet::hash(name);
  return module.outline().uses_globals || module.outline().declared_global.has(hash) ||
         ask(Footprint::Question::Rebound, index_of(module), hash) != 0;
}

std::span<const UnitRef> Project::classes_mentioning(uint32_t name) const {
  const std::span<const UnitRef>* found = by_mention_.find(name);
  return found != nullptr ? *found : std::span<const UnitRef>();
}

std::span<const UnitRef> Project::classes_mentioning(std::string_view name) const {
  ask(Footprint::Question::Subclasses, 0, NameSet::hash(name));
  return classes_mentioning(NameSet::hash(name));
}

}  // namespace castlint
