#include <fmt/core.h>

#include "analyzer/source/error.h"
#include "cli/commands/commands.h"
#include "cli/report/report.h"
#include "cli/run.h"

namespace castlint {
namespace {

class Check {
 public:
  Check(const Invocation& invocation, Console& console)
      : invocation_(invocation), console_(console), run_(invocation, console), validator_(run_.validator_options()) {
    const std::string mode = run_.options().validate.value_or("auto");
    policy_ = {run_.options().unsafe_fixes == true, mode == "required", mode == "off" ? nullptr : &validator_};
    // A preview starts no other program unless it is asked to.
    if (invocation.diff && !invocation.options.validate) policy_ = {policy_.unsafe};
    fixing_ = invocation.diff || run_.options().fix == true;
    totals_.unreadable = run_.unreadable();
  }

  int run() {
    if (fixing_ && policy_.validator != nullptr) validator_.require_device();
    for (Workspace& workspace : run_.workspaces()) {
      Analysis& analysis = analyses_.emplace_back(analyze(workspace, invocation_.every_root));
      const Skipped skipped = report_skipped(workspace, analysis, console_);
      totals_.unreadable += skipped.files;
      totals_.unparsed += skipped.definitions;
      if (fixing_) fix(workspace, analysis);
      caps_ += analysis.caps;
      for (const Finding& finding : analysis.findings) entries_.push_back({&finding, &workspace.project()});
    }
    if (!validator_.unavailable().empty()) {
      if (policy_.required)
        throw Error(fmt::format("nothing was fixed, since validation is required: {}", validator_.unavailable()));
      console_.warn(fmt::format("the fixes were not validated: {}", validator_.unavailable()));
    }
    if (invocation_.diff) {
      console_.remark(fmt::format("Would fix {}.", counted(totals_.fixed, "finding", "findings")));
    } else {
      report();
    }
    if (write_failed_) return 2;
    const bool fixes_fail = totals_.fixed > 0 && (invocation_.diff || invocation_.exit_non_zero_on_fix);
    const bool failed = fixes_fail || totals_.unreadable > 0 || (!entries_.empty() && !invocation_.diff);
    return failed && !invocation_.exit_zero ? 1 : 0;
  }

 private:
  void fix(Workspace& workspace, Analysis& analysis) {
    std::vector<std::shared_ptr<const SourceFile>> restored;
    for (const FileChange& change : fix_workspace(workspace, analysis, policy_, invocation_.every_root, console_)) {
      try {
        invocation_.diff ? print_diff(change, console_) : write_change(change);
        totals_.fixed += change.fixed;
        totals_.without_numbers += change.without_numbers;
        for (const auto& [status, count] : change.verdicts) totals_.verdicts[status] += count;
      } catch (const Error& error) {
        console_.fail(fmt::format("{} was not fixed: {}", console_.shown_path(change.before->path()), error.what()));
        restored.push_back(change.before);
      }
    }
    if (restored.empty()) return;
    write_failed_ = true;
    analysis.findings.clear();
    workspace.replace(restored);
    analysis = analyze(workspace, invocation_.every_root);
  }

  void report() {
    const std::string format = run_.options().output_format.value_or("full");
    if (invocation_.statistics) {
      print_statistics(entries_, policy_.unsafe, caps_, format == "json", console_);
    } else if (format == "json") {
      print_json(entries_, console_);
    } else {
      (format == "full" ? print_full : print_concise)(entries_, policy_.unsafe, console_);
    }
    if (format != "json") console_.print(summary(entries_, totals_, policy_.unsafe, fixing_));
  }

  const Invocation& invocation_;
  Console& console_;
  Run run_;
  Validator validator_;
  FixPolicy policy_;
  bool fixing_ = false;
  bool write_failed_ = false;
  std::deque<Analysis> analyses_;
  std::vector<Entry> entries_;
  Totals totals_;
  CapCounts caps_;
};

}  // namespace

int check_command(const Invocation& invocation, Console& console) { return Check(invocation, console).run(); }

}  // namespace castlint
