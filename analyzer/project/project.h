#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/python/module.h"

namespace castlint {

// What an import can name: a file, a folder, or a folder with its `__init__.py`.
struct Package {
  std::string path;                // without ".py"
  const Module* module = nullptr;  // null for a namespace package
};

struct UnitRef {
  const Module* module;
  const Unit* unit;
};

// Every Python file of a project, and how they import each other. Immutable once built.
class Project {
 public:
  Project(std::string root, std::vector<std::shared_ptr<const Module>> modules);

  const std::string& root() const { return root_; }
  const std::vector<std::shared_ptr<const Module>>& modules() const { return modules_; }
  const Module* find(const std::string& path) const;

  // The package that `dotted`, which may start with dots, means in `from`; null when it lies outside the project.
  const Package* resolve(const Module& from, std::string_view dotted) const;
  const Package* child(const Package& package, std::string_view name) const;

  // The modules whose imports name `module`.
  const std::vector<const Module*>& importers(const Module& module) const;
  // `modules` and all that import them, however indirectly, in the project's order.
  std::vector<const Module*> with_dependents(const std::vector<const Module*>& modules) const;
  // Whether another module may take `name` from `module`.
  bool may_be_imported(const Module& module, std::string_view name) const;
  // Whether a function, or another module, may assign this module-level name.
  bool may_be_rebound(const Module& module, std::string_view name) const;
  // A module that binds `name` and whose names reach `module` through star imports; else null.
  const Module* star_source(const Module& module, std::string_view name) const;
  // The classes whose headers mention `name`: every subclass that does not rename its base.
  std::vector<UnitRef> classes_mentioning(std::string_view name) const;

 private:
  const Package* at(const std::string& path) const;
  bool is_package(const std::string& folder) const;
  std::vector<std::string> search_path(const Module& from) const;

  bool passes_on(const Module& source, const Module& module, std::string_view name, int depth) const;

  std::string root_;
  std::unordered_map<const Module*, std::vector<const Module*>> star_importers_;
  std::unordered_map<uint32_t, std::vector<const Module*>> star_exports_;  // by the hash of a name that they bind
  std::vector<std::shared_ptr<const Module>> modules_;
  std::unordered_map<std::string_view, const Module*> by_path_;
  std::unordered_map<std::string, Package> packages_;
  std::unordered_multimap<std::string_view, const Package*> top_packages_;
  std::unordered_map<const Module*, std::vector<std::string>> search_paths_;
  std::unordered_map<const Module*, std::vector<const Module*>> importers_;
  std::unordered_map<uint32_t, std::vector<UnitRef>> class_headers_;
};

}  // namespace castlint
