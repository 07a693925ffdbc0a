#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "base/error.h"
#include "cli/commands/commands.h"
#include "driver/adoption/ignore_comments.h"
#include "driver/git.h"
#include "driver/run.h"
#include "report/report.h"
#include "rules/registry.h"

namespace castlint {
namespace {

int add_ignores(Run& run, Console& console) {
  size_t lines = 0;
  size_t left = 0;
  bool failed = false;
  for (Workspace& workspace : run.workspaces()) {
    Analysis analysis = run.analyze(workspace);
    report_skipped(workspace, analysis, console);
    std::vector<std::shared_ptr<const SourceFile>> changed;
    for (auto first = analysis.findings.begin(); first != analysis.findings.end();) {
      const SourceFile& file = *first->location.file;
      const auto last =
          std::find_if(first, analysis.findings.end(), [&](const Finding& one) { return one.location.file != &file; });
      const std::vector<Edit> edits = ignore_comments({std::exchange(first, last), last});
      try {
        if (edits.empty() || !workspace.checks(file.path())) continue;
        require_inside(workspace, file);
        const std::shared_ptr<const SourceFile> after = file.with_text(apply_edits(file.text(), edits));
        write_change(file, *after);
        changed.push_back(after);
        lines += edits.size();
      } catch (const Error& error) {
        console.fail(fmt::format("{} was not changed: {}", console.shown_path(file.path()), error.what()));
        failed = true;
      }
    }
    analysis.findings.clear();
    workspace.replace(changed);
    for (const Finding& finding : run.analyze(workspace).findings) {
      const bool named = workspace.checks(finding.location.file->path());
      console.warn(fmt::format("{}: {} is left, since {}", place_text(finding.location, console), finding.rule->code,
                               named ? "no comment could be put there" : "that file was not named"));
      ++left;
    }
  }
  console.print(fmt::format("Added {}.\n", counted(lines, "suppression comment", "suppression comments")));
  return failed ? 2 : left + run.unreadable() > 0 ? 1 : 0;
}

// The files that a sparse checkout leaves out.
std::set<std::string> not_checked_out(const std::string& root) {
  std::set<std::string> paths;
  for (const std::string& line : files_of_repository(root, {"-t"}).value_or(Words())) {
    if (line.starts_with("S ")) paths.insert(std::filesystem::path(root) / line.substr(2));
  }
  return paths;
}

// From a folder that was named. One that cannot be entered shows nothing.
bool is_deleted(const std::string& path, const FoundProject& project) {
  std::error_code error;
  const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
  return !std::filesystem::exists(path, error) && !error && std::ranges::any_of(project.targets, holds_it);
}

int update_baselines(const Invocation& invocation, Run& run, Console& console) {
  for (const Workspace& workspace : run.workspaces()) {
    Baseline baseline(run.baseline_path(workspace));
    const size_t before = baseline.size();
    if (invocation.prune_baseline && !std::filesystem::exists(baseline.path()))
      throw Error(fmt::format("there is no {} to prune", console.shown_path(baseline.path())));
    const Analysis analysis = analyze(workspace, {});
    report_skipped(workspace, analysis, console);
    const std::set<std::string> elsewhere_in_git = not_checked_out(workspace.project().root());
    const auto covered = [&](const std::string& path, const std::string& code) {
      if (is_deleted(path, workspace.found())) return !elsewhere_in_git.contains(path);
      const FoundFile* file = workspace.find(path);
      const Rule* rule = find_rule(code);
      return file != nullptr && file->checked && rule != nullptr && file->settings->enables(*rule) &&
             was_read_whole(workspace, analysis, path);
    };
    // A file that was not named shows only some of its findings, which could take the entries of its others.
    std::vector<Finding> named;
    std::vector<Finding> elsewhere;
    for (const Finding& finding : analysis.findings)
      (workspace.checks(finding.location.file->path()) ? named : elsewhere).push_back(finding);
    baseline.update(named, workspace.project(), covered, invocation.write_baseline);
    if (invocation.write_baseline) baseline.accept(std::move(elsewhere), workspace.project());
    baseline.save();
    console.print(fmt::format("{} holds {}{}.\n", console.shown_path(baseline.path()),
                              counted(baseline.size(), "finding", "findings"),
                              before > 0 ? fmt::format("; it held {}", before) : ""));
  }
  return run.unreadable() > 0 ? 1 : 0;
}

}  // namespace

int adopt_command(const Invocation& invocation, Console& console) {
  if (!invocation.add_ignores && !invocation.changed_since.empty())
    throw Error("a baseline is of whole files, so it cannot be made with --changed-since");
  Run run(invocation, console);
  return invocation.add_ignores ? add_ignores(run, console) : update_baselines(invocation, run, console);
}

}  // namespace castlint
