#include "driver/fixing.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/file_io.h"
#include "fixers/apply.h"

namespace castlint {
namespace {

constexpr int kMaxPasses = 100;

}  // namespace

void validate_fixes(const FixPolicy& policy, const Analysis& analysis) {
  std::vector<Fix*> fixes;
  for (const Finding& finding : analysis.findings) {
    if (finding.fix && (finding.fix->safe || policy.unsafe)) fixes.push_back(finding.fix.get());
  }
  if (policy.validator != nullptr) policy.validator->validate(fixes);
}

bool accepts(const FixPolicy& policy, const Fix& fix) {
  if (!fix.safe && !policy.unsafe) return false;
  const Verdict verdict = fix.validation.value_or(Verdict());
  return policy.required && fix.no_numbers.empty() ? verdict.status == Status::Confirmed : !verdict.forbids_fix();
}

std::vector<FileChange> fix_workspace(Workspace& workspace, Analysis& analysis, const FixPolicy& policy, Run& run,
                                      Console& console) {
  std::map<std::string, FileChange> changes;
  std::set<std::string> abandoned;
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    validate_fixes(policy, analysis);
    std::map<std::string, std::pair<const SourceFile*, std::vector<const Fix*>>> wanted;
    for (const Finding& finding : analysis.findings) {
      if (!finding.fix || !accepts(policy, *finding.fix)) continue;
      auto& [source, fixes] = wanted[finding.location.file->path()];
      source = finding.location.file;
      fixes.push_back(finding.fix.get());
    }
    std::vector<std::shared_ptr<const SourceFile>> changed;
    for (const auto& [path, work] : wanted) {
      if (abandoned.contains(path)) continue;
      try {
        const SourceFile& source = *work.first;
        if (!run.input()) require_inside(workspace, source);
        const FoundFile* file = workspace.find(path);
        const uint32_t line_length = (file != nullptr ? file->settings->analysis : AnalysisSettings()).line_length;
        const Applied applied = apply_fixes(workspace.project(), source, work.second, line_length);
        if (!applied.source) continue;
        FileChange& change = changes[path];
        if (!change.before) change.before = source.with_text(std::string(source.text()));
        changed.push_back(change.after = applied.source);
        for (const Fix* fix : applied.fixes) {
          const size_t findings = std::max<size_t>(fix->rewrites.size(), 1);
          change.fixed += findings;
          (fix->no_numbers.empty() ? change.verdicts[fix->validation ? fix->validation->status : Status::NotRun]
                                   : change.without_numbers) += findings;
        }
      } catch (const Error& error) {
        console.warn(fmt::format("{} was not fixed: {}", console.shown_path(path), error.what()));
        abandoned.insert(path);
      }
    }
    if (changed.empty()) break;
    analysis.findings.clear();
    workspace.replace(changed);
    analysis = run.analyze(workspace);
  }
  std::vector<FileChange> list;
  list.reserve(changes.size());
  for (auto& [path, change] : changes) list.push_back(std::move(change));
  return list;
}

void require_inside(const Workspace& workspace, const SourceFile& file) {
  if (!real_path_within(workspace.project().root(), file.path())) throw Error("a link leads it out of the project");
}

void write_change(const SourceFile& before, const SourceFile& after) {
  // An encoding that does not give the same bytes back shows up as a changed file, which is left alone.
  replace_file(before.path(), before.bytes(), after.bytes());
}

}  // namespace castlint
