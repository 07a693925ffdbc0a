#include "server/documents.h"

namespace castlint::lsp {

void Documents::set(const std::string& path, std::string text) {
  if (texts_.insert_or_assign(path, std::move(text)).second) return reload();
  edited_.insert(path);
  forget_results();
}

void Documents::close(const std::string& path) {
  texts_.erase(path);
  reload();
}

void Documents::reload() {
  forget_results();
  run_.reset();
}

void Documents::forget_results() {
  analyses_.clear();
  annotations_.clear();
  unheard_.str("");
  invocation_.validating = false;
}

void Documents::update() {
  if (!run_ && !texts_.empty()) {
    invocation_.paths.clear();
    for (const auto& [path, text] : texts_) invocation_.paths.push_back(path);
    invocation_.options.force_exclude = true;
    invocation_.options.fix = false;
    invocation_.in_editor = true;
    run_.emplace(invocation_, console_, &texts_);
    edited_.clear();
  }
  for (const std::string& path : std::exchange(edited_, {})) {
    for (size_t index = 0; run_ && index < run_->workspaces().size(); ++index) {
      Workspace& workspace = run_->workspaces()[index];
      // A file that could not be read when it was opened has no place in the project yet.
      if (workspace.checks(path) && workspace.unreadable() > 0) return reload(), update();
      if (workspace.checks(path)) workspace.replace({std::make_shared<SourceFile>(path, texts_.at(path))});
    }
  }
}

const Workspace* Documents::workspace_of(const std::string& path) {
  update();
  if (!run_) return nullptr;
  const auto found = std::ranges::find_if(run_->workspaces(), [&](const Workspace& one) { return one.checks(path); });
  return found != run_->workspaces().end() ? &*found : nullptr;
}

std::vector<Entry> Documents::findings(const std::string& path, bool with_fixes) {
  const Workspace* workspace = workspace_of(path);
  if (workspace == nullptr) return {};
  // Findings that were remembered have only the outline of their fixes.
  if (with_fixes && !std::exchange(invocation_.validating, true)) analyses_.clear();
  if (!analyses_.contains(workspace)) analyses_.emplace(workspace, run_->analyze(*workspace));
  std::vector<Entry> entries;
  for (const Finding& finding : analyses_.at(workspace).findings) {
    if (finding.location.file->path() == path) entries.push_back({&finding, &workspace->project()});
  }
  return entries;
}

const Annotations& Documents::annotations(const std::string& path) {
  const Workspace* workspace = workspace_of(path);
  const Module* module = workspace != nullptr ? workspace->project().find(path) : nullptr;
  if (module == nullptr || annotations_.contains(path)) return annotations_[path];
  return annotations_[path] = annotate(*workspace, *module, workspace->project().with_few_dependents(*module), 1);
}

}  // namespace castlint::lsp
