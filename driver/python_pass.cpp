#include "driver/python_pass.h"

#include <set>

#include "analyzer/evaluator/analyze.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "driver/cache/stored_findings.h"
#include "rules/collector.h"
#include "rules/merge.h"
#include "rules/unused_suppression.h"

namespace castlint {
namespace {

// Modules are known by their places in the project's list.
class PythonPass {
 public:
  PythonPass(const Workspace& workspace, const Request& request, Analysis& analysis)
      : workspace_(workspace),
        project_(workspace.project()),
        notes_(workspace.notes()),
        request_(request),
        analysis_(analysis) {}

  std::vector<Finding> run(Suppressions& suppressions) {
    const std::vector<const Module*> checked = workspace_.checked_modules();
    // A comment in a checked file may be there for a finding in another.
    const bool counts_comments = std::ranges::any_of(checked, [&](const Module* one) {
      return workspace_.file(*one).settings->enables(rules::unused_suppression::kRule);
    });
    std::vector<Target> targets = find_targets(with_users(checked));
    parallel_for(counts_comments ? 0 : targets.size(), default_thread_count(),
                 [&](size_t at) { targets[at].findings = recall(targets[at]); });
    std::set<uint32_t> needed;
    for (const Target& target : targets) {
      std::ranges::copy_if(target.sources, std::inserter(needed, needed.end()),
                           [&](uint32_t source) { return !target.findings && reports_[source].empty(); });
    }
    evaluate({needed.begin(), needed.end()});
    parallel_for(targets.size(), default_thread_count(), [&](size_t at) {
      if (!targets[at].findings) merge(targets[at], suppressions);
    });
    std::vector<Finding> all;
    for (Target& target : targets) {
      if (target.changed) ++analysis_.news;
      for (Finding& finding : *target.findings) {
        if (!is_asked_for(finding, workspace_)) continue;
        if (!file(target.index).checked) finding.fix = nullptr;
        all.push_back(std::move(finding));
      }
    }
    return all;
  }

 private:
  // A module that the roots of some modules report in.
  struct Target {
    uint32_t index;
    std::vector<uint32_t> sources;
    std::optional<std::vector<Finding>> findings{};  // from the cache, or once they are merged
    bool changed = false;
  };

  const Module& module(uint32_t index) const { return *project_.modules()[index]; }
  const FoundFile& file(uint32_t index) const { return workspace_.file(module(index)); }

  // The modules from whose roots a finding can lead into a checked file.
  std::vector<const Module*> with_users(std::vector<const Module*> checked) const {
    if (checked.size() < notes_.size() && checks_deepspeed_config(workspace_)) {
      for (const auto& one : project_.modules()) {
        if (one->mentions("deepspeed") || one->mentions("DeepSpeedPlugin")) checked.push_back(one.get());
      }
    }
    if (!request_.hurried) return project_.with_dependents(checked);
    std::vector<const Module*> users;
    for (const Module* one : checked) std::ranges::copy(project_.with_few_dependents(*one), std::back_inserter(users));
    std::ranges::sort(users, {}, &Module::path);
    users.erase(std::ranges::unique(users).begin(), users.end());
    return users;
  }

  std::vector<Target> find_targets(const std::vector<const Module*>& modules) {
    std::vector<uint32_t> unknown;
    for (const Module* one : modules) {
      if (!notes_[project_.index_of(*one)].evaluation.made) unknown.push_back(project_.index_of(*one));
    }
    evaluate(unknown);
    std::map<uint32_t, std::vector<uint32_t>> sources;
    for (const Module* one : modules) {
      const Evaluation& evaluation = notes_[project_.index_of(*one)].evaluation;
      analysis_.caps += evaluation.caps;
      for (const uint32_t target : evaluation.reported_in) sources[target].push_back(project_.index_of(*one));
    }
    std::vector<Target> targets;
    for (auto& [index, some] : sources) targets.push_back({index, std::move(some)});
    return targets;
  }

  void evaluate(std::vector<uint32_t> modules) {
    // Those that import most take most memory, so they go first, before the trees of all the others are parsed.
    std::ranges::stable_sort(modules, std::greater(),
                             [&](uint32_t index) { return module(index).digest().imports.size(); });
    const auto is_new = [&](uint32_t index) { return !notes_[index].evaluation.made; };
    analysis_.news += std::ranges::count_if(modules, is_new);
    std::atomic<size_t> done = 0;
    parallel_for(modules.size(), default_thread_count(), [&](size_t at) {
      notes_[modules[at]].evaluation = evaluation_of(modules[at]);
      if (request_.progress) request_.progress(++done, modules.size());
    });
  }

  Evaluation evaluation_of(uint32_t index) {
    const World world = workspace_.world_of(module(index));
    std::optional<Footprint> footprint;
    if (remembers_) footprint.emplace();
    Collector collector(world);
    Evaluation result{.made = true, .caps = analyze_module(world, summaries_, collector)};
    for (Report& report : collector.take()) {
      if (const Module* target = project_.find(report.finding.location.file->path()))
        reports_[index][project_.index_of(*target)].push_back(std::move(report));
    }
    for (const auto& [target, some] : reports_[index]) result.reported_in.push_back(target);
    if (!footprint) return result;
    Footprint::Record read = footprint->take_whole();
    result.reusable = read.complete;
    result.questions = std::move(read.questions);
    result.read.reserve(read.parts.size());
    uint64_t contents = 0;
    for (const auto [key, content] : read.parts) {
      result.read.push_back(key);
      contents = contents * 1000003 + content;
    }
    Packer sources;
    sources(index, notes_[index].settings, notes_[index].surroundings, result.questions, result.read, contents);
    result.identity = hash_of(sources.bytes());
    return result;
  }

  // 0 when the findings cannot be kept.
  uint64_t key_of(const Target& target) const {
    Packer sources;
    for (const Rule* rule : file(target.index).settings->rules) sources(rule->code);
    for (const uint32_t source : target.sources) {
      const Evaluation& evaluation = notes_[source].evaluation;
      if (!evaluation.reusable) return 0;
      sources(evaluation.identity);
    }
    return hash_of(sources.bytes()) | 1;
  }

  std::optional<std::vector<Finding>> recall(const Target& target) const {
    const Notes& notes = notes_[target.index];
    if (notes.findings_key == 0 || notes.findings_key != key_of(target)) return std::nullopt;
    std::vector<Finding> findings = unpack_findings(notes.findings, project_);
    const bool fixable = std::ranges::any_of(findings, [](const Finding& finding) { return finding.fix != nullptr; });
    return request_.rewrites && fixable ? std::nullopt : std::optional(std::move(findings));
  }

  // Takes only the reports in its own file, so targets can be merged side by side.
  void merge(Target& target, Suppressions& suppressions) {
    const Settings& settings = *file(target.index).settings;
    std::vector<Report> own;
    for (const uint32_t source : target.sources) {
      for (Report& report : reports_[source].at(target.index)) {
        if (settings.enables(*report.finding.rule)) own.push_back(std::move(report));
      }
    }
    target.findings =
        merge_reports(std::move(own), [&](const Finding& finding) { return suppressions.suppresses(finding); });
    std::optional<std::string> packed = remembers_ ? pack_findings(*target.findings, project_) : std::nullopt;
    const uint64_t key = packed ? key_of(target) : 0;
    target.changed = std::exchange(notes_[target.index].findings_key, key) != key;
    notes_[target.index].findings = std::move(packed).value_or("");
  }

  const Workspace& workspace_;
  const Project& project_;
  std::vector<Notes>& notes_;
  const Request& request_;
  Analysis& analysis_;
  Summaries summaries_{project_, workspace_.configs()};
  const bool remembers_ = workspace_.has_cache() || request_.rewrites;  // fixing checks again after each round
  // Of each module that was evaluated in this run, by the module that they lie in.
  std::vector<std::map<uint32_t, std::vector<Report>>> reports_{notes_.size()};
};

}  // namespace

std::vector<Finding> check_python_files(const Workspace& workspace, const Request& request, Suppressions& suppressions,
                                        Analysis& analysis) {
  return PythonPass(workspace, request, analysis).run(suppressions);
}

}  // namespace castlint
