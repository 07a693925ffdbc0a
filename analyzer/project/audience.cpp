#include "analyzer/project/audience.h"

#include <filesystem>
#include <set>

#include "analyzer/project/project.h"
#include "analyzer/python/hidden_uses.h"
#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

bool says(const Digest& digest, std::string_view word) { return digest.mentions.has(word) || digest.quoted.has(word); }

// Whether `user` may read `name` from a module object that it holds.
bool reads_attribute(const Module& user, std::string_view name) {
  if (user.digest().quoted.has(name)) return true;
  const auto reads = [&](const Node& node) {
    if (!node.is(NodeKind::Attribute) || node.text() != name) return false;
    return !(node[0].is(NodeKind::Name) && node[0].text() == "self") &&
           !imported_path(user, node).starts_with("torch.");
  };
  return user.digest().mentions.has(name) && std::ranges::any_of(user.units(), [&](const Unit& unit) {
           return unit.mentions.has(name) &&
                  (user.tree(unit).problem || std::ranges::any_of(user.tree(unit).nodes, reads));
         });
}

// Both take `name` from the same library, so it does not matter to `user` whether `module` passes it on.
bool import_alike(const Module& user, const Module& module, std::string_view name) {
  return std::ranges::any_of(module.digest().imports, [&](const ImportedName& import) {
    if (import.name != name || !import.alias.empty() || !import.module.starts_with("torch")) return false;
    const std::string line = std::string("from ").append(import.module).append(" import ");
    return std::ranges::any_of(user.body().binders(NameSet::hash(name)), [&](const Body::Entry& binder) {
      const Unit& unit = *user.body().units()[binder.position];
      return user.source().text(unit.span).starts_with(line) &&
             std::ranges::any_of(user.tree(unit).nodes,
                                 [&](const Node& node) { return node.op == Op::Store && node.text() == name; });
    });
  });
}

enum class Access : uint8_t { None, Everything, TheName };

// What `user` may take from `source`. An absolute import is matched by its last word, since `sys.path` decides the
// rest.
Access access_of(const Project& project, const Module& user, const Module& source,
                 const std::vector<std::string_view>& stems, std::string_view name) {
  const Digest& digest = user.digest();
  const bool named = std::ranges::any_of(stems, [&](std::string_view stem) { return says(digest, stem); });
  if (says(digest, name) && (named || imports_by_text(user)) && reads_attribute(user, name)) return Access::TheName;
  if (!named && !source.path().ends_with("/__init__.py")) return Access::None;
  Access access = named && digest.mentions.has("exec") ? Access::Everything : Access::None;
  for (const ImportedName& import : digest.imports) {
    if (import.name != name && import.name != "*") continue;
    const Package* package = project.resolve(user, import.module);
    const bool by_stem =
        !import.module.starts_with("torch.") && std::ranges::count(stems, last_component(import.module)) > 0;
    if (!by_stem && (package == nullptr || package->module != &source)) continue;
    if (import.name == name) return Access::TheName;
    access = Access::Everything;
  }
  return access;
}

}  // namespace

std::string_view module_stem(std::string_view path) {
  if (path.ends_with("/__init__.py")) path = path.substr(0, path.rfind('/'));
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return file.substr(0, file.rfind('.'));
}

std::vector<std::string_view> Audience::stems_of(const Module& module) const {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::call_once(links_once_, [&] {
    for (const auto& one : project_.modules()) {
      if (fs::is_symlink(one->path(), ignored)) links_.emplace(fs::canonical(one->path(), ignored), one.get());
    }
  });
  std::vector<std::string_view> stems{module_stem(module.path())};
  if (links_.empty()) return stems;
  const auto [first, last] = links_.equal_range(fs::canonical(module.path(), ignored));
  for (auto link = first; link != last; ++link)
    stems.insert(stems.end(), {module_stem(link->first), module_stem(link->second->path())});
  return stems;
}

bool Audience::search(const Module& module, std::string_view name) const {
  if (module.path().ends_with("/__init__.py")) return true;  // its names are the package's exports
  std::set<const Module*> holders{&module};                  // of the name, through star imports
  for (std::vector<const Module*> pending{&module}; !pending.empty();) {
    const Module& source = *pending.back();
    pending.pop_back();
    if (looks_names_up(source) || is_used_in_text(source, name)) return true;
    const std::vector<std::string_view> stems = stems_of(source);
    for (const auto& user : project_.modules()) {
      const Access access = user.get() == &source ? Access::None : access_of(project_, *user, source, stems, name);
      if (access == Access::TheName) return true;
      if (access == Access::None || holders.contains(user.get()) || import_alike(*user, module, name)) continue;
      if (has_name(*user, name)) return true;
      holders.insert(user.get());
      pending.push_back(user.get());
    }
  }
  return false;
}

bool Audience::remembered(const Module& module, const Unit* unit, std::string_view name) const {
  const std::tuple key(&module, unit, std::string(name));
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  }
  const bool seen =
      unit != nullptr ? looks_locals_up(module, *unit) || is_used_in_text(module, *unit, name) : search(module, name);
  const std::lock_guard lock(mutex_);
  return answers_[key] = seen;
}

bool Audience::sees(const Module& module, std::string_view name) const {
  Footprint::lose_track();
  return remembered(module, nullptr, name);
}

bool Audience::sees(const Module& module, const Node& variable) const {
  if (variable.index == Node::kNotLocal) return sees(module, variable.text());
  return remembered(module, module.unit_at(variable.span.begin), variable.text());
}

}  // namespace castlint
