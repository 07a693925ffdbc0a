#include "search/visibility.h"

#include "analyzer/infer/models/models.h"
#include "search/uses.h"

namespace castlint {

Visibility::Visibility(const Project& project, const Module& user, uint32_t name)
    : project_(project), user_(user), name_(name), starred_(is_starred_in(user)) {
  const auto add = [&](const Package* package, bool named) {
    const Module* source = package->module;
    const bool passes_on = source != nullptr && (is_starred_in(*source) || project.imported_names(*source).has(name));
    routes_.push_back({package, named, passes_on});
  };
  const std::vector<Project::Resolved>& imports = project.resolved_imports(user);
  const std::span<const uint32_t> names = project.imported_names(user).hashes();
  for (size_t at = 0; at < imports.size(); ++at) {
    const auto [package, whole] = imports[at];
    if (package == nullptr || (names[at] != name && whole == nullptr)) continue;
    // The evaluator has its own model of some libraries, even inside their source.
    if (models::library(user.digest().imports[at].module) == models::Library::Always) continue;
    if (names[at] == name) add(package, true);
    if (whole != nullptr) add(whole, false);
  }
}

bool Visibility::is_starred_in(const Module& module) const {
  return module.digest().has_star_import &&
         project_.answer({Footprint::Question::StarSource, project_.index_of(module), name_, 0}) != 0;
}

// Whether `source` is a package above `definer`, or imports it in two steps at most.
bool Visibility::lies_behind(const Module& source, const Module& definer) const {
  const std::string_view path = source.path();
  if (path.ends_with("/__init__.py") && definer.path().starts_with(path.substr(0, path.rfind('/') + 1))) return true;
  return std::ranges::any_of(project_.imports_of(source), [&](const Module* next) {
    return next == &definer || std::ranges::binary_search(project_.imports_of(*next), &definer);
  });
}

uint32_t Visibility::owners(const Module& definer) const {
  if (&definer == &user_ || starred_) return kBare | kOnGlobal;
  uint32_t owners = 0;
  for (const Route& route : routes_) {
    const Module* source = route.package->module;
    const bool offers = source == &definer || (route.passes_on && lies_behind(*source, definer));
    if (offers && route.named) return kBare | kOnGlobal;
    if (offers) owners = kOnGlobal;
    // As an attribute it is also reached through a package above its own.
    const std::string_view path = definer.path();
    if (route.named || owners != 0 || !path.starts_with(route.package->path)) continue;
    const std::string_view stem = path.substr(0, path.ends_with("/__init__.py") ? path.rfind('/') : path.rfind('.'));
    if (user_.digest().mentions.has(stem.substr(stem.rfind('/') + 1))) owners = kOnGlobal;
  }
  return owners;
}

std::vector<uint32_t> Visibility::aliases() const {
  std::vector<uint32_t> found;
  const std::span<const uint32_t> names = project_.imported_names(user_).hashes();
  for (size_t at = 0; at < names.size(); ++at) {
    const ImportedName& import = user_.digest().imports[at];
    if (names[at] == name_ && !import.alias.empty() && import.alias != import.name)
      found.push_back(NameSet::hash(import.alias));
  }
  return found;
}

}  // namespace castlint
