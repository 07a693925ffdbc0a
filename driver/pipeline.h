#pragma once

#include "driver/workspace.h"

namespace castlint {

struct Analysis {
  std::vector<Finding> findings;
  CapCounts caps{};
  size_t accepted = 0;                            // findings that the baseline took out
  size_t irrelevant = 0;                          // warnings that no program of an application can meet
  size_t news = 0;                                // how many things were worked out that the cache lacks
  std::map<std::string, std::string> failures{};  // the path and cause of each C++ file that was not checked
  std::vector<std::pair<std::string, std::string>> warnings{};  // a path, which may be empty, and a message
};

struct Request {
  bool rewrites = false;                                    // the fixes are to be validated or applied
  std::function<void(size_t done, size_t all)> progress{};  // in modules; called from any thread
  bool hurried = false;  // files that use a checked one are left out when they are many
};

// Whether the code goes wrong when it runs. The other findings are about how it is written.
inline bool is_fault(const Finding& finding) {
  return finding.severity == Severity::Error || !finding.rule->reads_dead_code;
}

// Whether it lies in a checked file, or is a fault that one causes in a file that is not excluded.
bool is_asked_for(const Finding& finding, const Workspace& workspace);
// Whether a checked file is a DeepSpeed config, which other files name and may contradict.
bool checks_deepspeed_config(const Workspace& workspace);

void sort_by_place(std::vector<Finding>& findings);

// Runs the enabled rules over the checked files. A fault in another file is
// among the findings, without its fix, when a step of its derivation lies in a checked one.
Analysis analyze(const Workspace& workspace, const Request& request);

// Whether no part of a checked file was skipped, so that what was not found there is not there.
bool was_read_whole(const Workspace& workspace, const Analysis& analysis, const std::string& path);

struct Skipped {
  size_t files = 0;
  size_t parts = 0;  // with only a warning
};
// Says what was not checked: definitions and named configs that do not parse, and C++ files that Clang failed on.
Skipped report_skipped(const Workspace& workspace, const Analysis& analysis, Console& console);

}  // namespace castlint
