#include "driver/python_pass.h"

#include "analyzer/infer/groundwork.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "driver/cache/stored_findings.h"
#include "rules/collector.h"
#include "rules/merge.h"
#include "rules/unused_suppression.h"
#include "search/spread.h"
#include "search/warmth.h"

namespace castlint {
namespace {

class Watcher : public Collector {
 public:
  explicit Watcher(const World& world) : Collector(world), settings_(world.settings) {}

  void observe(const Trace& trace) override {
    Collector::observe(trace);
    warmth.add(trace, settings_);
  }

  Warmth warmth;

 private:
  const AnalysisSettings& settings_;
};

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
    std::map<uint32_t, std::vector<RootRef>> sources;  // the roots that report in each file
    for (const RootRef& root : find_roots(project_.with_dependents(checked))) {
      const RootResult& result = notes_[root.module].roots.at(root.root);
      analysis_.caps += result.caps;
      for (const uint32_t target : result.reported_in) {
        if (counts_comments || file(target).checked) sources[target].push_back(root);
      }
    }
    std::vector<Target> targets;
    for (auto& [index, roots] : sources) targets.push_back({index, std::move(roots)});
    parallel_for(counts_comments ? 0 : targets.size(), default_thread_count(),
                 [&](size_t at) { targets[at].findings = recall(targets[at].index, targets[at].roots); });
    std::set<RootRef> needed;
    for (const Target& target : targets) {
      std::ranges::copy_if(target.roots, std::inserter(needed, needed.end()), [&](const RootRef& root) {
        return !target.findings && !reports_.contains({root, target.index});
      });
    }
    evaluate({needed.begin(), needed.end()});
    parallel_for(targets.size(), default_thread_count(), [&](size_t at) {
      if (!targets[at].findings) merge(targets[at], suppressions);
    });
    std::vector<Finding> all;
    for (Target& target : targets) {
      if (target.news) ++analysis_.news;
      if (target.findings && file(target.index).checked) std::ranges::move(*target.findings, std::back_inserter(all));
    }
    return all;
  }

 private:
  using ByModule = std::map<uint32_t, std::vector<Report>>;

  // A module that some roots report in.
  struct Target {
    uint32_t index;
    std::vector<RootRef> roots;
    std::optional<std::vector<Finding>> findings{};  // from the cache, or once they are merged
    bool news = false;
  };

  const Module& module(uint32_t index) const { return *project_.modules()[index]; }
  const FoundFile& file(uint32_t index) const { return workspace_.file(module(index)); }

  std::set<RootRef> find_roots(const std::vector<const Module*>& modules) {
    const auto evaluate_unknown = [&](std::vector<RootRef> roots) {
      std::erase_if(roots, [&](const RootRef& root) { return notes_[root.module].roots.contains(root.root); });
      evaluate(std::move(roots));
    };
    std::set<RootRef> roots;
    if (!request_.every_root)
      roots = Spread(project_, notes_, project_.with_dependencies(modules)).run(evaluate_unknown);
    std::vector<RootRef> further;
    for (const Module* one : modules) {
      const AnalysisSettings& settings = workspace_.file(*one).settings->analysis;
      for (const RootId root :
           request_.every_root || !settings.assume_half.empty() ? all_roots(*one, settings) : std::vector<RootId>()) {
        if (request_.every_root || root >= kInHalf) further.push_back({project_.index_of(*one), root});
      }
    }
    evaluate_unknown(further);
    roots.insert(further.begin(), further.end());
    return roots;
  }

  void evaluate(std::vector<RootRef> roots) {
    // A class's root runs all that it inherits, and would keep one thread busy after the others have finished.
    std::ranges::sort(roots);
    std::ranges::stable_partition(roots, [&](const RootRef& root) {
      const auto sketch = notes_[root.module].sketches.find(root.root);
      return sketch != notes_[root.module].sketches.end() && sketch->second.kind == UnitKind::Class;
    });
    std::vector<RootResult> results(roots.size());
    std::vector<ByModule> reports(roots.size());
    parallel_for(roots.size(), default_thread_count(),
                 [&](size_t index) { results[index] = evaluate(roots[index], reports[index]); });
    for (size_t index = 0; index < roots.size(); ++index) {
      if (results[index].reusable && !notes_[roots[index].module].roots.contains(roots[index].root)) ++analysis_.news;
      notes_[roots[index].module].roots[roots[index].root] = std::move(results[index]);
      for (auto& [target, some] : reports[index]) reports_[{roots[index], target}] = std::move(some);
    }
  }

  RootResult evaluate(const RootRef& root, ByModule& reports) {
    const World world = workspace_.world_of(module(root.module));
    std::optional<Footprint> footprint;
    if (remembers_) footprint.emplace();
    Watcher watcher(world);
    RootResult result{.caps = analyze_root(world, root.root, watcher, groundwork_)};
    for (Report& report : watcher.take()) {
      if (const Module* target = project_.find(report.finding.location.file->path()))
        reports[project_.index_of(*target)].push_back(std::move(report));
    }
    result.warmth = watcher.warmth;
    for (const auto& [target, some] : reports) result.reported_in.push_back(target);
    if (!footprint) return result;
    Footprint::Record read = footprint->take();
    result.reusable = read.complete;
    result.questions = std::move(read.questions);
    result.read.reserve(read.parts.size());
    uint64_t contents = 0;
    for (const auto [key, content] : read.parts) {
      result.read.push_back(key);
      contents = contents * 1000003 + content;
    }
    Packer sources;
    sources(root, notes_[root.module].settings, notes_[root.module].surroundings, result.questions, result.read,
            contents);
    result.identity = hash_of(sources.bytes());
    return result;
  }

  // 0 when the findings cannot be kept.
  uint64_t key_of(uint32_t target, const std::vector<RootRef>& roots) const {
    Packer sources;
    for (const Rule* rule : file(target).settings->rules) sources(rule->code);
    for (const RootRef& root : roots) {
      const RootResult& result = notes_[root.module].roots.at(root.root);
      if (!result.reusable) return 0;
      sources(result.identity);
    }
    return hash_of(sources.bytes()) | 1;
  }

  std::optional<std::vector<Finding>> recall(uint32_t target, const std::vector<RootRef>& roots) const {
    const Notes& notes = notes_[target];
    if (notes.findings_key == 0 || notes.findings_key != key_of(target, roots)) return std::nullopt;
    std::vector<Finding> findings = unpack_findings(notes.findings, project_);
    const bool fixable = std::ranges::any_of(findings, [](const Finding& finding) { return finding.fix != nullptr; });
    return request_.rewrites && fixable ? std::nullopt : std::optional(std::move(findings));
  }

  // Takes only the reports in its own file, so targets can be merged side by side.
  void merge(Target& target, Suppressions& suppressions) {
    const Settings& settings = *file(target.index).settings;
    std::vector<Report> own;
    for (const RootRef& root : target.roots) {
      const auto found = reports_.find({root, target.index});
      for (Report& report : found != reports_.end() ? std::span(found->second) : std::span<Report>()) {
        if (settings.enables(*report.finding.rule)) own.push_back(std::move(report));
      }
    }
    target.findings =
        merge_reports(std::move(own), [&](const Finding& finding) { return suppressions.suppresses(finding); });
    std::optional<std::string> packed = remembers_ ? pack_findings(*target.findings, project_) : std::nullopt;
    const uint64_t key = packed ? key_of(target.index, target.roots) : 0;
    target.news = std::exchange(notes_[target.index].findings_key, key) != key;
    notes_[target.index].findings = std::move(packed).value_or("");
  }

  const Workspace& workspace_;
  const Project& project_;
  std::vector<Notes>& notes_;
  const Request& request_;
  Analysis& analysis_;
  Groundwork groundwork_;
  const bool remembers_ = workspace_.has_cache() || request_.rewrites;  // fixing checks again after each round
  // Of the roots that were evaluated in this run, for each module that they report in.
  std::map<std::pair<RootRef, uint32_t>, std::vector<Report>> reports_;
};

}  // namespace

std::vector<Finding> check_python_files(const Workspace& workspace, const Request& request, Suppressions& suppressions,
                                        Analysis& analysis) {
  return PythonPass(workspace, request, analysis).run(suppressions);
}

}  // namespace castlint
