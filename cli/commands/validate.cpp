#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "driver/run.h"
#include "report/report.h"

namespace castlint {
namespace {

// One distinct rewrite, and where it is suggested.
struct Job {
  const Rewrite* rewrite;
  const Verdict* verdict;
  std::vector<std::string> sites{};
};

std::string shown(const std::string& pattern) { return replace_all(pattern, "$", ""); }

void print_job(const Job& job, Console& console) {
  const Verdict& verdict = *job.verdict;
  const Style style = verdict.status == Status::Refuted     ? Style::Error
                      : verdict.status == Status::Confirmed ? Style::Good
                                                            : Style::Warning;
  const std::string where =
      verdict.device.empty() ? "" : fmt::format(" on {}, torch {}", verdict.device, verdict.torch);
  console.print(fmt::format("{}{}: {}\n  - {}\n  + {}\n", console.styled(style, status_name(verdict.status)),
                            printable(where), printable(verdict.detail), shown(job.rewrite->before),
                            shown(job.rewrite->after)));
  if (!verdict.operands.empty()) console.print(fmt::format("    operands: {}\n", printable(verdict.operands)));
  if (verdict.elements > 0)
    console.print(fmt::format("    largest error: {:g} ({} ULP) in {}\n", verdict.largest_error, verdict.largest_ulp,
                              counted(verdict.elements, "element", "elements")));
  for (const std::string& site : job.sites) console.print(fmt::format("    at {}\n", site));
  if (!verdict.program.empty()) console.print("    To reproduce it:\n\n");
  for (const std::string_view line :
       verdict.program.empty() ? std::vector<std::string_view>() : split(trim(verdict.program), '\n'))
    console.print(line.empty() ? "\n" : fmt::format("        {}\n", printable(line)));
  console.print("\n");
}

}  // namespace

int validate_command(const Invocation& invocation, Console& console) {
  Run run(invocation, console);
  Validator validator(run.validator_options());
  validator.require_device();
  std::deque<Analysis> analyses;
  std::vector<Entry> entries;
  std::vector<const Finding*> fixable;  // one for each fix
  std::vector<Fix*> fixes;
  std::set<const Fix*> seen;
  for (const Workspace& workspace : run.workspaces()) {
    const Analysis& analysis = analyses.emplace_back(run.analyze(workspace));
    report_skipped(workspace, analysis, console);
    for (const Finding& finding : analysis.findings) {
      entries.push_back({&finding, &workspace.project()});
      if (!finding.fix || !seen.insert(finding.fix.get()).second) continue;
      fixable.push_back(&finding);
      fixes.push_back(finding.fix.get());
    }
  }
  validator.validate(fixes);
  std::vector<Job> jobs;
  for (const Finding* finding : fixable) {
    for (const Rewrite& rewrite : finding->fix->rewrites) {
      const Verdict* verdict = &validator.validate(rewrite);
      auto job = std::find_if(jobs.begin(), jobs.end(), [&](const Job& known) { return known.verdict == verdict; });
      if (job == jobs.end()) job = jobs.insert(job, {&rewrite, verdict});
      job->sites.push_back(
          fmt::format("{} {}", place_text({finding->location.file, rewrite.span()}, console), finding->rule->code));
    }
  }
  std::stable_sort(jobs.begin(), jobs.end(),
                   [](const Job& a, const Job& b) { return a.verdict->status < b.verdict->status; });
  std::map<Status, size_t> counts;
  for (const Job& job : jobs) ++counts[job.verdict->status];
  if (const std::string format = run.options().output_format.value_or("full"); !one_of(format, {"full", "concise"})) {
    print_for_programs(format, entries, console);
  } else {
    for (const Job& job : jobs) print_job(job, console);
    for (const Finding* finding : fixable) {
      if (!finding->fix->no_numbers.empty())
        console.print(fmt::format("{}\n    at {} {}\n\n", finding->fix->validation->detail,
                                  place_text(finding->location, console), finding->rule->code));
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, status_name(status)));
    console.print(jobs.empty() ? "No rewrites to validate.\n"
                               : fmt::format("{}: {}.\n", counted(jobs.size(), "distinct rewrite", "distinct rewrites"),
                                             join(parts, ", ")));
  }
  if (!validator.unavailable().empty()) throw Error(fmt::format("nothing was run: {}", validator.unavailable()));
  const bool unconfirmed =
      run.options().validate == "required" && !jobs.empty() && jobs.back().verdict->status != Status::Confirmed;
  return counts.contains(Status::Refuted) || unconfirmed || run.unreadable() > 0 ? 1 : 0;
}

}  // namespace castlint
