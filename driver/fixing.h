#pragma once

#include <functional>
#include <map>

#include "driver/pipeline.h"
#include "driver/run.h"
#include "gpu_validate/validator.h"

namespace castlint {

struct FixPolicy {
  bool unsafe = false;
  bool required = false;           // only what the validator confirms
  Validator* validator = nullptr;  // null to write fixes unchecked
};

struct FileChange {
  std::shared_ptr<const SourceFile> before;
  std::shared_ptr<const SourceFile> after;
  size_t fixed = 0;                     // findings
  std::map<Status, size_t> verdicts{};  // of those findings' fixes
  size_t without_numbers = 0;           // fixes that have nothing to run
};

// Gives a verdict to each fix that the policy may accept.
void validate_fixes(const FixPolicy& policy, const Analysis& analysis);
bool accepts(const FixPolicy& policy, const Fix& fix);

// Fixes a workspace in memory, pass after pass until nothing more can be fixed, and leaves in `analysis` what remains.
std::vector<FileChange> fix_workspace(Workspace& workspace, Analysis& analysis, const FixPolicy& policy, Run& run,
                                      Console& console);

// Throws Error for a file that a link puts outside its project, where castlint changes nothing.
void require_inside(const Workspace& workspace, const SourceFile& file);

// Writes one change to disk. Throws Error, with the file untouched, when that cannot be done exactly.
void write_change(const SourceFile& before, const SourceFile& after);

}  // namespace castlint
