#pragma once

#include <deque>

#include "driver/adoption/baseline.h"
#include "driver/adoption/changed_lines.h"
#include "driver/pipeline.h"
#include "gpu_validate/validator.h"

namespace castlint {

// What every command that reads a project starts with: settings, files and workspaces.
class Run {
 public:
  // `unsaved` stands in for what the named files hold on disk.
  Run(const Invocation& invocation, Console& console, const std::map<std::string, std::string>* unsaved = nullptr);

  // Those of the first path, which decide what belongs to the run as a whole, such as its output format.
  const Options& options() const { return options_; }
  const Settings& first_settings() const { return *first_settings_; }
  std::deque<Workspace>& workspaces() { return workspaces_; }
  // The files that should have been checked and could not be read.
  size_t unreadable() const { return unreadable_; }
  ValidatorOptions validator_options() const;
  // The findings to report: without those that the baseline accepts, or that --changed-since finds old.
  Analysis analyze(const Workspace& workspace);
  std::string baseline_path(const Workspace& workspace) const;
  // What was given on standard input, if that is what is checked.
  const std::optional<std::string>& input() const { return input_; }

 private:
  // Empty when none is to be used.
  std::string cache_folder() const;

  const Invocation& invocation_;
  Console& console_;
  std::optional<std::string> input_;
  std::vector<std::string> paths_;
  SettingsResolver settings_;
  Discovery discovery_;
  const Settings* first_settings_ = nullptr;
  Options options_;
  std::deque<Workspace> workspaces_;
  std::map<std::string, ChangedLines> changes_;
  size_t unreadable_ = 0;
};

}  // namespace castlint
