#include <fmt/core.h>

#include <filesystem>
#include <iostream>
#include <sstream>

#include "analyzer/source/language.h"
#include "base/error.h"
#include "base/file_io.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "driver/fixing.h"
#include "driver/git.h"
#include "report/report.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

ProgramSite site_of(const Finding& finding) {
  const Span own = finding.location.span;
  for (const Rewrite& rewrite : finding.fix->rewrites) {
    const bool overlaps = rewrite.span().begin < own.end && own.begin < rewrite.span().end;
    if (overlaps || finding.fix->rewrites.size() == 1)
      return {rewrite.span(), !rewrite.statement && !rewrite.training, rewrite.unwritten};
  }
  return {own};
}

ProgramJob job_for(const Invocation& invocation, const std::string& root) {
  const std::optional<std::string> below = real_path_within(root, fs::current_path());
  if (!below) throw Error(fmt::format("--run starts in the working directory, which must lie in the project {}", root));
  const fs::path top = fs::canonical(root);
  ProgramJob job{invocation.run, invocation.steps, fs::current_path()};
  for (const std::string& name :
       files_of_repository(root, {"--others", "--ignored", "--exclude-standard", "--directory"}).value_or(Words()))
    job.ignored.push_back(top / name.substr(0, name.size() - (name.ends_with('/') ? 1 : 0)));
  return job;
}

void print_lines(std::string_view text, Console& console) {
  for (const std::string_view line : split(text, '\n')) console.remark("  " + printable(line));
}

class InProgram {
 public:
  InProgram(const Invocation& invocation, Console& console)
      : invocation_(invocation), console_(console), run_(invocation, console) {
    if (run_.input() || run_.workspaces().size() != 1) throw Error("--run needs files of one project");
  }

  int run() {
    Validator validator(run_.validator_options());
    const FixPolicy policy{run_.options().unsafe_fixes == true, run_.options().validate == "required", &validator};
    const Workspace& workspace = run_.workspaces()[0];
    analysis_ = run_.analyze(workspace);
    report_skipped(workspace, analysis_, console_);
    validate_fixes(policy, analysis_);
    for (const Finding& finding : analysis_.findings) entries_.push_back({&finding, &workspace.project()});
    // Fixing replaces the files in memory, which the findings point into, so it has a run of its own.
    std::ostringstream unheard;
    Console silent({std::cin, unheard, unheard});
    Run fixing(invocation_, silent);
    Analysis left = fixing.analyze(fixing.workspaces()[0]);
    const std::vector<FileChange> changes = fix_workspace(fixing.workspaces()[0], left, policy, fixing, console_);
    ProgramJob job = job_for(invocation_, workspace.project().root());
    for (const FileChange& change : changes) job.files.push_back(with_sites(change, policy));
    const ProgramResult result = changes.empty() ? ProgramResult() : validator.run_program(job);
    for (size_t site = 0; site < watched_.size(); ++site) watched_[site]->in_program = result.states[site];
    report(result, changes.empty());
    return result.difference || !result.failure.empty() ? 1 : result.noise ? 2 : run_.unreadable() > 0 ? 1 : 0;
  }

 private:
  ProgramFile with_sites(const FileChange& change, const FixPolicy& policy) {
    ProgramFile file{change.before.get(), change.after.get()};
    const Language language = language_of(file.before->path());
    if (language != Language::Python && language != Language::Other) return file;
    const auto path_of = [](const Entry& entry) -> const std::string& { return entry.finding->location.file->path(); };
    for (Entry& entry : std::ranges::equal_range(entries_, file.before->path(), {}, path_of)) {
      if (!entry.finding->fix || !accepts(policy, *entry.finding->fix)) continue;
      file.sites.push_back(site_of(*entry.finding));
      watched_.push_back(&entry);
    }
    return file;
  }

  std::string name_of(const Entry& entry) const {
    return fmt::format("{} {}", place_text(entry.finding->location, console_), entry.finding->rule->code);
  }

  std::string text_of(const ProgramResult::Difference& found) const {
    return fmt::format("{}, in step {}: {}", found.site ? name_of(*watched_[*found.site]) : "the weights", found.step,
                       printable(found.detail));
  }

  void report(const ProgramResult& result, bool nothing_to_try) {
    const std::string format = run_.options().output_format.value_or("full");
    const bool for_people = one_of(format, {"full", "concise"});
    if (!for_people) print_for_programs(format, entries_, console_);
    Console aside = console_.aside();
    Console& console = for_people ? console_ : aside;
    if (nothing_to_try) return console.print("No fixes to try, so the program was not run.\n");
    std::map<std::string, size_t> counts;
    for (const Entry* entry : watched_) {
      ++counts[entry->in_program];
      if (for_people) console.print(fmt::format("{:<11} {}\n", entry->in_program, name_of(*entry)));
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [state, count] : counts) parts.push_back(fmt::format("{} {}", count, state));
    const std::string weights = result.steps == 0 ? "No optimizer took a step"
                                                  : "The weights were compared after " +
                                                        counted(result.steps, "optimizer step", "optimizer steps");
    console.print(fmt::format("{}{}{}. {}.\n", counted(watched_.size(), "site", "sites"), parts.empty() ? "" : ": ",
                              join(parts, ", "), weights));
    if (result.noise)
      console.print(
          fmt::format("The unchanged program does not agree with itself, first at {}.\nSeed its source of noise, and "
                      "run this again.\n",
                      text_of(*result.noise)));
    if (result.difference) console.print(fmt::format("The first difference is at {}.\n", text_of(*result.difference)));
    if (!result.failure.empty()) console_.fail("the fixed program fails"), print_lines(result.failure, console_);
  }

  const Invocation& invocation_;
  Console& console_;
  Run run_;
  Analysis analysis_;
  std::vector<Entry> entries_;
  std::vector<Entry*> watched_;
};

}  // namespace

int validate_in_program_command(const Invocation& invocation, Console& console) {
  try {
    return InProgram(invocation, console).run();
  } catch (const ProgramError& error) {
    const std::string_view text = error.what();
    console.fail(text.substr(0, text.find('\n')));
    if (contains(text, "\n")) print_lines(text.substr(text.find('\n') + 1), console);
    return 2;
  }
}

}  // namespace castlint
