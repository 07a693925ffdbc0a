#include "driver/pipeline.h"

#include <fmt/core.h>

#include <set>

#include "analyzer/config/frameworks.h"
#include "analyzer/cpp/client.h"
#include "base/parallel.h"
#include "base/text.h"
#include "driver/cpp_pass.h"
#include "driver/python_pass.h"
#include "driver/relevance.h"
#include "driver/suppression.h"
#include "rules/config_maps.h"
#include "rules/merge.h"
#include "rules/unused_suppression.h"

namespace castlint {
namespace {

const std::vector<Problem>& problems_of(const Workspace& workspace, const Module& module) {
  return workspace.notes()[workspace.project().index_of(module)].survey.problems;
}

// A comment can be called unused only where its rules ran, on the whole file.
void add_unused_suppressions(const Workspace& workspace, Suppressions& suppressions, Analysis& analysis) {
  for (const FoundFile* file : workspace.checked_files()) {
    if (!file->settings->enables(rules::unused_suppression::kRule) || !was_read_whole(workspace, analysis, file->path))
      continue;
    const SourceFile* source = workspace.source(file->path);
    if (source != nullptr)
      std::ranges::move(suppressions.unused(*source, file->settings->rules), std::back_inserter(analysis.findings));
  }
}

// What a hook passes or a folder holds may be data or a template. It is ours only if it names a key of DeepSpeed or
// Accelerate.
std::string problem_of_config(const FoundFile& file, const Workspace& workspace) {
  const bool asked_for = file.named && file.settings->options.force_exclude != true;
  return asked_for || workspace.configs().is_broken_candidate(file.path) ? workspace.configs().problem_in(file.path)
                                                                         : "";
}

void check_configs(const Workspace& workspace, std::vector<Report>& all) {
  const auto is_left_out = [](const FoundFile& file) { return !file.checked && !file.excluded; };
  const bool all_files =
      std::ranges::any_of(workspace.found().files, is_left_out) && checks_deepspeed_config(workspace);
  std::vector<const FoundFile*> files;
  for (const FoundFile& file : workspace.found().files) {
    if (holds_settings(language_of(file.path)) && (file.checked || (all_files && is_left_out(file))))
      files.push_back(&file);
  }
  std::vector<std::vector<Report>> reports(files.size());
  parallel_for(files.size(), default_thread_count(), [&](size_t index) {
    const ConfigFile* config = workspace.configs().candidate(files[index]->path);
    if (config == nullptr) return;
    const Settings& settings = *files[index]->settings;
    Reporter reporter(settings.analysis.versions, workspace.configs(), reports[index]);
    for (const Rule* rule : settings.rules) check_maps(*rule, config->root, reporter);
  });
  for (std::vector<Report>& some : reports) std::ranges::move(some, std::back_inserter(all));
}

}  // namespace

bool is_asked_for(const Finding& finding, const Workspace& workspace) {
  const FoundFile& file = *workspace.find(finding.location.file->path());
  const auto is_checked = [&](const Note& step) { return workspace.checks(step.location.file->path()); };
  return file.checked || (!file.excluded && is_fault(finding) && std::ranges::any_of(finding.related, is_checked));
}

bool checks_deepspeed_config(const Workspace& workspace) {
  return std::ranges::any_of(workspace.checked_files(Language::Config), [&](const FoundFile* file) {
    const ConfigFile* config = workspace.configs().candidate(file->path);
    return config != nullptr && is_deepspeed_config(config->root);
  });
}

void sort_by_place(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {},
                           [](const Finding& one) { return std::tie(one.location.file->path(), one.location.span); });
}

Analysis analyze(const Workspace& workspace, const Request& request) {
  Analysis analysis;
  Suppressions suppressions;
  analysis.findings = check_python_files(workspace, request, suppressions, analysis);
  std::vector<Report> others = check_cpp_files(workspace, analysis);
  check_configs(workspace, others);
  for (Finding& finding :
       merge_reports(std::move(others), [&](const Finding& one) { return suppressions.suppresses(one); })) {
    const FoundFile* file = workspace.find(finding.location.file->path());
    if (file != nullptr && !file->checked) {
      if (!holds_settings(language_of(file->path)) || !is_asked_for(finding, workspace)) continue;
      finding.fix = nullptr;
    }
    analysis.findings.push_back(std::move(finding));
  }
  analysis.irrelevant = drop_irrelevant(analysis.findings, workspace);
  add_unused_suppressions(workspace, suppressions, analysis);
  sort_by_place(analysis.findings);
  workspace.remember(analysis.news, request.hurried);
  return analysis;
}

bool was_read_whole(const Workspace& workspace, const Analysis& analysis, const std::string& path) {
  if (holds_settings(language_of(path))) return workspace.configs().problem_in(path).empty();
  if (language_of(path) == Language::Cpp) return !analysis.failures.contains(path) && !find_clang_helper().empty();
  const Module* module = workspace.project().find(path);
  return module != nullptr && problems_of(workspace, *module).empty();
}

Skipped report_skipped(const Workspace& workspace, const Analysis& analysis, Console& console) {
  constexpr int kMostPerFile = 5;
  size_t total = workspace.absent();
  for (const Module* module : workspace.checked_modules()) {
    int shown = 0;
    for (const Problem& problem : problems_of(workspace, *module)) {
      if (++shown > kMostPerFile) continue;
      console.warn(fmt::format(
          "{}: {} was not checked: {}", place_text({&module->source(), {problem.offset, problem.offset}}, console),
          problem.unit.empty() ? "a statement" : fmt::format("`{}`", problem.unit), problem.message));
    }
    if (shown > kMostPerFile)
      console.warn(fmt::format("{}: {} more parts do not parse", console.shown_path(module->source().path()),
                               shown - kMostPerFile));
    total += shown;
  }
  const auto checked = [&](const std::string& path) { return workspace.checks(path); };
  const std::map<std::string, std::string> broken = workspace.configs().broken(checked);
  for (const auto& [path, cause] : broken) {
    console.warn(
        fmt::format("{} is named as a DeepSpeed config, and was not checked: {}", console.shown_path(path), cause));
    ++total;
  }
  for (const auto& [path, message] : analysis.warnings)
    console.warn(path.empty() ? message : fmt::format("{}: {}", console.shown_path(path), message));
  std::map<std::string, std::string> failures = analysis.failures;
  for (const FoundFile* file : workspace.checked_files(Language::Config)) {
    const std::string cause = broken.contains(file->path) && !file->named ? "" : problem_of_config(*file, workspace);
    if (cause.empty()) continue;
    if (file->named && file->settings->options.force_exclude != true) {
      failures[file->path] = cause;
    } else if (!broken.contains(file->path)) {
      console.warn(fmt::format("{} was not checked: {}", console.shown_path(file->path), cause));
      ++total;
    }
  }
  for (const auto& [path, cause] : failures)
    console.fail(fmt::format("{} was not checked: {}", console.shown_path(path), cause));
  return {failures.size(), total};
}

}  // namespace castlint
