#include "cli/workspace.h"

#include <fmt/core.h>

#include <set>

#include "analyzer/source/error.h"
#include "analyzer/source/parallel.h"
#include "analyzer/source/text.h"
#include "cli/suppression.h"
#include "rules/collector.h"
#include "rules/merge.h"
#include "rules/registry.h"

namespace castlint {

Workspace::Workspace(const FoundProject& found, Console& console) {
  std::vector<std::shared_ptr<const Module>> modules(found.files.size());
  std::vector<std::string> failures(found.files.size());
  parallel_for(modules.size(), default_thread_count(), [&](size_t index) {
    try {
      modules[index] = std::make_shared<Module>(SourceFile::load(found.files[index].path));
    } catch (const Error& error) {
      failures[index] = error.what();
    }
  });
  for (size_t index = 0; index < modules.size(); ++index) {
    const FoundFile& file = found.files[index];
    files_[file.path] = &file;
    if (modules[index] || !file.checked) continue;
    console.fail(fmt::format("{} was not checked: {}", console.shown_path(file.path), failures[index]));
    ++unreadable_;
  }
  std::erase(modules, nullptr);
  this->index(found.root, std::move(modules));
}

void Workspace::index(std::string root, std::vector<std::shared_ptr<const Module>> modules) {
  project_ = std::make_unique<Project>(std::move(root), std::move(modules));
  defaults_ = std::make_unique<Defaults>(*project_);
}

std::vector<const Module*> Workspace::checked_modules() const {
  std::vector<const Module*> checked;
  for (const auto& module : project_->modules()) {
    if (file(*module).checked) checked.push_back(module.get());
  }
  return checked;
}

void Workspace::replace(const std::vector<std::shared_ptr<const Module>>& changed) {
  std::map<std::string_view, std::shared_ptr<const Module>> by_path;
  for (const auto& module : changed) by_path[module->source().path()] = module;
  std::vector<std::shared_ptr<const Module>> modules = project_->modules();
  for (auto& module : modules) {
    if (const auto found = by_path.find(module->source().path()); found != by_path.end()) module = found->second;
  }
  index(project_->root(), std::move(modules));
}

Analysis analyze(const Workspace& workspace, bool every_root) {
  const Project& project = workspace.project();
  const std::vector<const Module*> checked = workspace.checked_modules();
  std::set<const Settings*> in_use;
  for (const Module* module : checked) in_use.insert(workspace.file(*module).settings);
  std::vector<const Rule*> rules;
  std::vector<std::string_view> triggers;
  for (const Rule* rule : all_rules()) {
    if (std::none_of(in_use.begin(), in_use.end(), [&](const Settings* settings) { return settings->enables(*rule); }))
      continue;
    rules.push_back(rule);
    for (const std::string_view word : words(rule->triggers)) triggers.push_back(word);
  }
  const Relevance relevance = every_root ? Relevance() : Relevance(project, triggers);
  const Collector::Selection selected = [&](const Module& module, const Rule& rule) {
    const FoundFile& file = workspace.file(module);
    return file.checked && file.settings->enables(rule);
  };

  const std::vector<const Module*> roots = project.with_dependents(checked);
  std::vector<std::vector<Report>> reports(roots.size());
  std::vector<CapCounts> caps(roots.size());
  parallel_for(roots.size(), default_thread_count(), [&](size_t index) {
    const World world = workspace.world_of(*roots[index]);
    Collector collector(world, rules, selected);
    caps[index] = analyze_module(world, relevance, collector);
    reports[index] = collector.take();
  });

  Analysis analysis;
  std::vector<Report> all;
  for (size_t index = 0; index < roots.size(); ++index) {
    analysis.caps += caps[index];
    std::move(reports[index].begin(), reports[index].end(), std::back_inserter(all));
  }
  Suppressions suppressions;
  analysis.findings =
      merge_reports(std::move(all), [&](const Finding& finding) { return suppressions.suppresses(finding); });
  return analysis;
}

size_t report_syntax_errors(const Workspace& workspace, Console& console) {
  constexpr int kMostPerFile = 5;
  size_t total = 0;
  for (const Module* module : workspace.checked_modules()) {
    int shown = 0;
    for (const Unit& unit : module->units()) {
      const SyntaxProblem problem =
          unit.problem || unit.suspect || module->is_parsed(unit) ? module->tree(unit).problem : SyntaxProblem();
      if (!problem || ++shown > kMostPerFile) continue;
      const Position at = module->source().position(problem.offset);
      console.warn(fmt::format("{}:{}:{}: {} was not checked: {}", console.shown_path(module->source().path()), at.row,
                               at.column, unit.name.empty() ? "a statement" : fmt::format("`{}`", unit.name),
                               problem.message));
    }
    if (shown > kMostPerFile)
      console.warn(fmt::format("{}: {} more parts do not parse", console.shown_path(module->source().path()),
                               shown - kMostPerFile));
    total += shown;
  }
  return total;
}

}  // namespace castlint
