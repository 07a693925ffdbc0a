#pragma once

#include <deque>

#include "cli/pipeline.h"
#include "gpu_validate/validator.h"

namespace castlint {

// What every command that reads a project starts with: settings, files and workspaces.
class Run {
 public:
  Run(const Invocation& invocation, Console& console);

  // Those of the first path, which decide what belongs to the run as a whole, such as its output format.
  const Options& options() const { return options_; }
  std::deque<Workspace>& workspaces() { return workspaces_; }
  // The files that should have been checked and could not be read.
  size_t unreadable() const { return unreadable_; }
  ValidatorOptions validator_options() const;

 private:
  // Empty when none is to be used.
  std::string cache_folder() const;

  const Invocation& invocation_;
  Console& console_;
  SettingsResolver settings_;
  Discovery discovery_;
  Options options_;
  std::deque<Workspace> workspaces_;
  size_t unreadable_ = 0;
};

}  // namespace castlint
