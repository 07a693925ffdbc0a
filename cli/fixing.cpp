#include "cli/fixing.h"

#include <fmt/core.h>

#include <set>

#include "analyzer/source/error.h"
#include "analyzer/source/file_io.h"
#include "fixers/apply.h"

namespace castlint {
namespace {

constexpr int kMaxPasses = 100;

bool accepts(const FixPolicy& policy, Fix& fix) {
  if (!fix.safe && !policy.unsafe) return false;
  if (policy.validator != nullptr) policy.validator->validate(fix);
  const Status status = fix.validation ? fix.validation->status : Status::NotRun;
  return policy.required ? status == Status::Confirmed : status != Status::Refuted;
}

}  // namespace

std::vector<FileChange> fix_workspace(Workspace& workspace, Analysis& analysis, const FixPolicy& policy,
                                      bool every_root, Console& console) {
  std::map<std::string, FileChange> changes;
  std::set<std::string> abandoned;
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    std::map<const SourceFile*, std::vector<const Fix*>> wanted;
    for (const Finding& finding : analysis.findings) {
      if (finding.fix && accepts(policy, *finding.fix)) wanted[finding.location.file].push_back(finding.fix.get());
    }
    std::vector<std::shared_ptr<const Module>> changed;
    for (const auto& module : workspace.project().modules()) {
      const std::string& path = module->source().path();
      const auto fixes = wanted.find(&module->source());
      if (fixes == wanted.end() || abandoned.contains(path)) continue;
      try {
        const Applied applied = apply_fixes(workspace.project(), *module, fixes->second);
        if (!applied.module) continue;
        FileChange& change = changes.try_emplace(path, FileChange{module, nullptr}).first->second;
        changed.push_back(change.after = applied.module);
        for (const Fix* fix : applied.fixes) {
          change.fixed += fix->rewrites.size();
          change.verdicts[fix->validation ? fix->validation->status : Status::NotRun] += fix->rewrites.size();
        }
      } catch (const Error& error) {
        console.warn(fmt::format("{} was not fixed: {}", console.shown_path(path), error.what()));
        abandoned.insert(path);
      }
    }
    if (changed.empty()) break;
    analysis.findings.clear();
    workspace.replace(changed);
    analysis = analyze(workspace, every_root);
  }
  std::vector<FileChange> list;
  list.reserve(changes.size());
  for (auto& [path, change] : changes) list.push_back(std::move(change));
  return list;
}

void write_change(const FileChange& change) {
  // An encoding that does not give the same bytes back shows up as a changed file, which is left alone.
  const SourceFile& before = change.before->source();
  replace_file(before.path(), encode(before.text(), before.encoding()),
               encode(change.after->source().text(), before.encoding()));
}

}  // namespace castlint
