#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "driver/run.h"
#include "report/report.h"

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
    totals_.checked_nothing =
        std::ranges::all_of(run_.workspaces(), [](const Workspace& one) { return one.checked_files().empty(); });
  }

  ~Check() {
    // The process is about to end, which frees all this sooner than destructors would.
    if (console_.is_last())
      std::ignore = new (std::nothrow) std::tuple(std::move(run_.workspaces()), std::move(analyses_));
  }

  int run() {
    if (fixing_ && policy_.validator != nullptr) validator_.require_device();
    for (Workspace& workspace : run_.workspaces()) {
      Analysis& analysis = analyses_.emplace_back(run_.analyze(workspace));
      const Skipped skipped = report_skipped(workspace, analysis, console_);
      totals_.unreadable += skipped.files;
      totals_.unparsed += skipped.parts;
      if (fixing_) fix(workspace, analysis);
      caps_ += analysis.caps;
      totals_.accepted += analysis.accepted;
      totals_.irrelevant += analysis.irrelevant;
      for (const Finding& finding : analysis.findings) entries_.push_back({&finding, &workspace.project()});
    }
    report_validation();
    const bool fix_only = run_.options().fix_only == true;
    if (fix_only) entries_.clear();
    if (invocation_.diff) {
      console_.remark(fmt::format("Would fix {}.", counted(totals_.fixed, "finding", "findings")));
    } else if (fixing_ && run_.input()) {
      console_.print(fixed_input_.value_or(*run_.input()));
      Console aside = console_.aside();
      if (!fix_only) report(aside);
    } else if (!fix_only || totals_.fixed + totals_.unreadable > 0 ||
               !one_of(run_.options().output_format.value_or("full"), {"full", "concise"})) {
      report(console_);
    }
    if (write_failed_) return 2;
    const bool fixes_fail = totals_.fixed > 0 && (invocation_.diff || invocation_.exit_non_zero_on_fix);
    const bool failed = fixes_fail || totals_.unreadable > 0 || (has_failing_finding() && !invocation_.diff);
    return failed && !invocation_.exit_zero ? 1 : 0;
  }

 private:
  bool has_failing_finding() const {
    const std::string least = run_.options().fail_on.value_or("warning");
    return least != "never" && std::ranges::any_of(entries_, [&](const Entry& entry) {
             return least == "warning" || entry.finding->severity == Severity::Error;
           });
  }

  void fix(Workspace& workspace, Analysis& analysis) {
    std::vector<std::shared_ptr<const SourceFile>> restored;
    for (const FileChange& change : fix_workspace(workspace, analysis, policy_, run_, console_)) {
      try {
        if (invocation_.diff) {
          print_diff(change, console_);
        } else if (run_.input()) {
          fixed_input_ = change.after->bytes();
        } else {
          write_change(*change.before, *change.after);
        }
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
    analysis = run_.analyze(workspace);
  }

  // On standard error, since most formats have no place for it.
  void report_validation() {
    if (const std::string& cause = validator_.unavailable(); !cause.empty()) {
      if (policy_.required) throw Error(fmt::format("validation is required, and cannot run: {}", cause));
      if (!validator_.found_torch()) return console_.warn(fmt::format("the fixes were not validated: {}", cause));
    }
    std::set<std::string> causes;
    for (const Entry& entry : entries_) {
      const Fix* fix = entry.finding->fix.get();
      if (fix != nullptr && fix->validation && fix->validation->failed && causes.insert(fix->validation->detail).second)
        console_.warn(fmt::format("{}: the fix is withheld, since the validator failed: {}",
                                  place_text(entry.finding->location, console_), fix->validation->detail));
    }
  }

  void report(Console& console) {
    const std::string format = run_.options().output_format.value_or("full");
    const bool for_people = one_of(format, {"full", "concise"});
    if (invocation_.statistics) {
      if (!for_people && format != "json") throw Error("--statistics has only the formats full, concise and json");
      print_statistics(entries_, policy_.unsafe, caps_, format == "json", console);
    } else if (for_people) {
      (format == "full" ? print_full : print_concise)(entries_, policy_.unsafe, console);
    } else {
      print_for_programs(format, entries_, console);
    }
    if (for_people && !console.is_quiet()) console.print(summary(entries_, totals_, policy_.unsafe, fixing_));
  }

  const Invocation& invocation_;
  Console& console_;
  Run run_;
  Validator validator_;
  FixPolicy policy_;
  bool fixing_ = false;
  bool write_failed_ = false;
  std::optional<std::string> fixed_input_;
  std::deque<Analysis> analyses_;
  std::vector<Entry> entries_;
  Totals totals_;
  CapCounts caps_;
};

}  // namespace

int check_command(const Invocation& invocation, Console& console) { return Check(invocation, console).run(); }

}  // namespace castlint
