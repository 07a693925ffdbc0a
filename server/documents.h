#pragma once

#include <sstream>

#include "driver/inspect/annotations.h"
#include "driver/run.h"
#include "report/report.h"

namespace castlint::lsp {

// The files that an editor has open, checked as `check` would check them if they were saved. Nothing is worked out
// before it is asked for.
class Documents {
 public:
  void set(const std::string& path, std::string text);
  void close(const std::string& path);
  // Something on disk has changed.
  void reload();

  // These throw Error for settings that make no sense. What they return lasts until the next change.
  std::vector<Entry> findings(const std::string& path, bool with_fixes);
  const Annotations& annotations(const std::string& path);
  // Null for a file that is not checked.
  const Workspace* workspace_of(const std::string& path);

 private:
  void update();
  void forget_results();

  std::map<std::string, std::string> texts_;
  std::set<std::string> edited_;  // since `run_` took them
  std::stringstream unheard_;
  Console console_{{unheard_, unheard_, unheard_}};
  Invocation invocation_;
  std::optional<Run> run_;
  std::map<const Workspace*, Analysis> analyses_;
  std::map<std::string, Annotations> annotations_;
};

}  // namespace castlint::lsp
