#pragma once

#include <bitset>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/project/audience.h"
#include "analyzer/python/module.h"
#include "base/flat_map.h"

namespace castlint {

// What an import can name: a file, a folder, or a folder with its `__init__.py`.
struct Package {
  std::string_view path;           // without ".py"
  const Module* module = nullptr;  // null for a namespace package
};

// A class whose header mentions a name.
struct UnitRef {
  uint32_t mentioned;
  uint32_t module;
  const Digest::ClassHeader* header;
};

// Every Python file of a project, and how they import each other. Immutable once built.
class Project {
 public:
  // What an import names: the package after `from` or `import`, and the whole package that it binds, if it binds one.
  struct Resolved {
    const Package* package = nullptr;
    const Package* whole = nullptr;
  };

  Project(std::string root, std::vector<std::shared_ptr<const Module>> modules);

  const std::string& root() const { return root_; }
  const std::vector<std::shared_ptr<const Module>>& modules() const { return modules_; }
  // From the slash after the root.
  std::string_view path_within(const Module& module) const {
    return std::string_view(module.path()).substr(std::min(module.path().size(), root_.size()));
  }
  const Module* find(const std::string& path) const;
  // Its place in `modules()`.
  uint32_t index_of(const Module& module) const { return indices_.at(&module); }

  // The package that `dotted`, which may start with dots, means in `from`; null when it lies outside the project.
  const Package* resolve(const Module& from, std::string_view dotted) const;
  // Both have an item for each import in the module's digest.
  NameSet imported_names(const Module& module) const { return NameSet(links_[index_of(module)].imported_names); }
  const std::vector<Resolved>& resolved_imports(const Module& module) const {
    return links_[index_of(module)].resolved;
  }
  const Package* child(const Package& package, std::string_view name) const;

  // The modules whose imports name `module`.
  const std::vector<const Module*>& importers(const Module& module) const;
  const std::vector<const Module*>& imports_of(const Module& module) const { return links_[index_of(module)].imported; }
  // `modules` and all that import them, however indirectly, in the project's order.
  std::vector<const Module*> with_dependents(const std::vector<const Module*>& modules) const;
  // The module alone, if its dependents are so many that they would keep an editor waiting.
  std::vector<const Module*> with_few_dependents(const Module& module) const;
  // For each module, whether it is one of these or they import it, however indirectly.
  std::vector<bool> with_dependencies(const std::vector<const Module*>& modules) const;
  const Audience& audience() const { return audience_; }
  // Whether a function, or another module, may assign this module-level name.
  bool may_be_rebound(const Module& module, std::string_view name) const;
  // A module that binds `name` and whose names reach `module` through star imports; else null.
  const Module* star_source(const Module& module, std::string_view name) const;
  // The classes whose headers mention `name`: every subclass that does not rename its base.
  std::span<const UnitRef> classes_mentioning(std::string_view name) const;
  std::span<const UnitRef> classes_mentioning(uint32_t name) const;
  // What the index now says to a question that it was once asked.
  uint32_t answer(const Footprint::Question& question) const;

 private:
  // What the index knows of one module.
  struct Links {
    std::vector<Resolved> resolved;
    std::vector<uint32_t> imported_names;
    std::vector<std::string_view> search_path;
    std::vector<const Module*> imported;
    std::vector<const Module*> starred;
    std::vector<const Module*> importers;
    std::vector<const Module*> star_importers;
    std::vector<const Module*> writers;  // those that may import it, and that assign attributes
    std::vector<uint32_t> rebound;       // the names that it binds and an importer assigns
  };

  const Package* at(std::string_view path) const;
  bool may_name_package(std::string_view name) const {
    return package_names_[NameSet::hash(name) % package_names_.size()];
  }
  bool is_package(std::string_view folder) const;
  std::vector<std::string_view> search_path(const Module& from) const;
  void add_packages(const Module& module);
  void index_packages();
  void index_classes();
  const Package* search(const Module& from, std::string_view dotted) const;
  void link(uint32_t index);
  void find_writers();
  void find_rebound(uint32_t index);
  bool passes_on(const Module& source, const Module& module, uint32_t name, int depth) const;
  uint32_t ask(Footprint::Question::Kind kind, uint32_t module, uint32_t name) const;

  std::string root_;
  std::string source_folder_;
  std::vector<std::shared_ptr<const Module>> modules_;
  std::vector<Links> links_;
  FlatMap<const Module*, uint32_t> indices_;
  std::unordered_map<std::string_view, const Module*> by_path_;
  std::unordered_map<std::string_view, Package> packages_;  // the keys lie in the paths of modules
  std::bitset<1 << 16> package_names_;                      // by hash
  std::unordered_multimap<std::string_view, const Package*> top_packages_;
  std::vector<std::pair<uint32_t, uint32_t>> star_exports_;  // a name, and a module that binds it; sorted
  std::vector<UnitRef> class_headers_;                       // sorted by what they mention
  FlatMap<uint32_t, std::span<const UnitRef>> by_mention_;
  Audience audience_{*this};
};

}  // namespace castlint
