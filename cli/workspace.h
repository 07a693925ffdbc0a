#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analyzer/cpp/cpp_project.h"
#include "analyzer/infer/analysis.h"
#include "analyzer/source/language.h"
#include "cli/console.h"
#include "cli/discovery.h"
#include "rules/finding.h"

namespace castlint {

// One project in memory: its modules, and which of them are checked under what settings.
class Workspace {
 public:
  // Reads the files. One that is to be checked and cannot be read is reported, and the rest go on.
  Workspace(const FoundProject& found, Console& console);

  const Project& project() const { return *project_; }
  const Defaults& defaults() const { return *defaults_; }
  const ConfigFiles& configs() const { return configs_; }
  const CppProject& cpp() const { return cpp_; }
  // Null for a file that only a config names.
  const FoundFile* find(const std::string& path) const;
  const FoundFile& file(const Module& module) const { return *find(module.source().path()); }
  std::vector<const FoundFile*> checked_files(std::optional<Language> language = std::nullopt) const;
  // Null for a file that cannot be read, and for JSON or YAML that is no config.
  const SourceFile* source(const std::string& path) const;
  World world_of(const Module& module) const {
    return {project(), defaults(), configs_, file(module).settings->analysis, module};
  }
  std::vector<const Module*> checked_modules() const;
  size_t unreadable() const { return unreadable_; }

  // Puts new text in the place of some files. Earlier findings are then no longer valid.
  void replace(const std::vector<std::shared_ptr<const SourceFile>>& changed);

 private:
  void index(std::string root, std::vector<std::shared_ptr<const Module>> modules);

  std::map<std::string, const FoundFile*> files_;
  std::unique_ptr<Project> project_;
  std::unique_ptr<Defaults> defaults_;
  ConfigFiles configs_;
  CppProject cpp_;
  size_t unreadable_ = 0;
};

}  // namespace castlint
