#include "cli/pipeline.h"

#include <fmt/core.h>

#include <set>

#include "analyzer/cpp/client.h"
#include "analyzer/source/parallel.h"
#include "analyzer/source/text.h"
#include "cli/cpp_pass.h"
#include "cli/report/report.h"
#include "cli/suppression.h"
#include "rules/collector.h"
#include "rules/config_maps.h"
#include "rules/merge.h"
#include "rules/registry.h"
#include "rules/unused_suppression.h"

namespace castlint {
namespace {

SyntaxProblem problem_of(const Module& module, const Unit& unit) {
  return unit.problem || unit.suspect || module.is_parsed(unit) ? module.tree(unit).problem : SyntaxProblem();
}

// A comment can be called unused only where its rules ran, on the whole file.
void add_unused_suppressions(const Workspace& workspace, Suppressions& suppressions, Analysis& analysis) {
  for (const FoundFile* file : workspace.checked_files()) {
    if (!file->settings->enables(kUnusedSuppression) || !was_read_whole(workspace, analysis, file->path)) continue;
    const SourceFile* source = workspace.source(file->path);
    if (source != nullptr)
      std::ranges::move(suppressions.unused(*source, file->settings->rules), std::back_inserter(analysis.findings));
  }
  std::ranges::stable_sort(analysis.findings, {},
                           [](const Finding& one) { return std::tie(one.location.file->path(), one.location.span); });
}

void check_configs(const Workspace& workspace, std::vector<Report>& all) {
  const std::vector<const FoundFile*> files = workspace.checked_files(Language::Config);
  std::vector<std::vector<Report>> reports(files.size());
  parallel_for(files.size(), default_thread_count(), [&](size_t index) {
    const ConfigFile* config = workspace.configs().candidate(files[index]->path);
    if (config == nullptr) return;
    const Settings& settings = *files[index]->settings;
    for (const Rule* rule : settings.rules) {
      Reporter reporter(*rule, settings.analysis.versions, workspace.configs(), reports[index]);
      check_maps(*rule, config->root, reporter);
    }
  });
  for (std::vector<Report>& some : reports) std::ranges::move(some, std::back_inserter(all));
}

}  // namespace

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
  // A comment in a checked file may be there for a finding in another.
  const bool counts_comments = std::ranges::count(rules, &kUnusedSuppression) > 0;
  const Collector::Selection selected = [&](const SourceFile& source, const Rule& rule) {
    const FoundFile* file = workspace.find(source.path());
    return file != nullptr && (file->checked || counts_comments) && file->settings->enables(rule);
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
  check_configs(workspace, all);
  std::ranges::move(check_cpp_files(workspace, analysis), std::back_inserter(all));
  Suppressions suppressions;
  analysis.findings =
      merge_reports(std::move(all), [&](const Finding& finding) { return suppressions.suppresses(finding); });
  std::erase_if(analysis.findings, [&](const Finding& finding) {
    const FoundFile* file = workspace.find(finding.location.file->path());
    return file != nullptr && !file->checked;
  });
  add_unused_suppressions(workspace, suppressions, analysis);
  return analysis;
}

bool was_read_whole(const Workspace& workspace, const Analysis& analysis, const std::string& path) {
  if (language_of(path) == Language::Config) return true;
  if (language_of(path) == Language::Cpp) return !analysis.failures.contains(path) && !find_clang_helper().empty();
  const Module* module = workspace.project().find(path);
  return module != nullptr && std::ranges::none_of(module->units(), [&](const Unit& unit) {
           return static_cast<bool>(problem_of(*module, unit));
         });
}

Skipped report_skipped(const Workspace& workspace, const Analysis& analysis, Console& console) {
  constexpr int kMostPerFile = 5;
  size_t total = 0;
  for (const Module* module : workspace.checked_modules()) {
    int shown = 0;
    for (const Unit& unit : module->units()) {
      const SyntaxProblem problem = problem_of(*module, unit);
      if (!problem || ++shown > kMostPerFile) continue;
      console.warn(fmt::format("{}: {} was not checked: {}",
                               place_text({&module->source(), {problem.offset, problem.offset}}, console),
                               unit.name.empty() ? "a statement" : fmt::format("`{}`", unit.name), problem.message));
    }
    if (shown > kMostPerFile)
      console.warn(fmt::format("{}: {} more parts do not parse", console.shown_path(module->source().path()),
                               shown - kMostPerFile));
    total += shown;
  }
  const auto checked = [&](const std::string& path) {
    return workspace.find(path) != nullptr && workspace.find(path)->checked;
  };
  for (const auto& [path, cause] : workspace.configs().broken(checked)) {
    console.warn(
        fmt::format("{} is named as a DeepSpeed config, and was not checked: {}", console.shown_path(path), cause));
    ++total;
  }
  for (const auto& [path, message] : analysis.warnings)
    console.warn(path.empty() ? message : fmt::format("{}: {}", console.shown_path(path), message));
  for (const auto& [path, cause] : analysis.failures)
    console.fail(fmt::format("{} was not checked: {}", console.shown_path(path), cause));
  return {analysis.failures.size(), total};
}

}  // namespace castlint
