#pragma once

#include <map>
#include <memory>
#include <vector>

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
  const FoundFile& file(const Module& module) const { return *files_.at(module.source().path()); }
  World world_of(const Module& module) const {
    return {project(), defaults(), file(module).settings->analysis, module};
  }
  std::vector<const Module*> checked_modules() const;
  size_t unreadable() const { return unreadable_; }

  // Puts new text in the place of some modules. Earlier findings are then no longer valid.
  void replace(const std::vector<std::shared_ptr<const Module>>& changed);

 private:
  void index(std::string root, std::vector<std::shared_ptr<const Module>> modules);

  std::map<std::string, const FoundFile*> files_;
  std::unique_ptr<Project> project_;
  std::unique_ptr<Defaults> defaults_;
  size_t unreadable_ = 0;
};

struct Analysis {
  std::vector<Finding> findings;
  CapCounts caps{};
};

// Runs the enabled rules over the checked files, from every root that can lead into them.
Analysis analyze(const Workspace& workspace, bool every_root);

// Warns of each definition in a checked file that does not parse, and returns their number.
size_t report_syntax_errors(const Workspace& workspace, Console& console);

}  // namespace castlint
