#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "analyzer/python/module.h"

namespace castlint {

class Project;

// Who else can see a name. It errs towards "somebody", since a fix removes or renames only what nobody can.
class Audience {
 public:
  explicit Audience(const Project& project) : project_(project) {}

  // Whether anything but the Names of `module` itself may read its module-level `name`: a string, a doctest, code that
  // looks names up, or another file, however that gets hold of the module.
  bool sees(const Module& module, std::string_view name) const;
  // The same for the variable that a Name stands for, which may be local.
  bool sees(const Module& module, const Node& variable) const;

 private:
  bool remembered(const Module& module, const Unit* unit, std::string_view name) const;
  bool search(const Module& module, std::string_view name) const;
  // What an import could call the module: its own stem, and those of the links to it.
  std::vector<std::string_view> stems_of(const Module& module) const;

  const Project& project_;
  mutable std::once_flag links_once_;
  mutable std::multimap<std::string, const Module*> links_;  // by the real path of their target
  mutable std::mutex mutex_;
  mutable std::map<std::tuple<const Module*, const Unit*, std::string>, bool> answers_;
};

// The last word of an import that names the file at `path`.
std::string_view module_stem(std::string_view path);

}  // namespace castlint
