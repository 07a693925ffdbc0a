#include "analyzer/evaluator/analyze.h"

#include <map>
#include <set>

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"

namespace castlint {
namespace {

// The GPU counts that the code can tell apart.
std::set<int> machines_to_try(const Inquiries& asked) {
  if (asked.consulted == 0) return {};
  if (!asked.meetings && !asked.names_gpu) return {};
  if (!asked.meetings) return asked.exposed ? std::set{0, 1} : std::set{1};
  if ((asked.consulted & kGpuCount) == 0) return {0, 1};
  std::set<int> machines{0, 1, 2, 8};
  for (int count = 1; count <= 64 && machines.size() < limits::kMachines; ++count) {
    if ((asked.compared >> (count - 1) & 1) != 0) machines.insert(count);
  }
  return machines;
}

// A function, a member of a class, or a class's header together with the methods that it inherits.
bool is_root(const Module& module, const Unit& unit) {
  return unit.parent < 0 ? unit.kind != UnitKind::Statement : module.units()[unit.parent].parent < 0;
}

// The roots of a module share an evaluator for each scenario, and with it all that the evaluator remembers.
class Evaluators {
 public:
  Evaluators(const World& world, Summaries& summaries, Observer& observer)
      : world_(world), asker_(summaries), observer_(observer) {}

  Evaluator& in(const Scenario& scenario) {
    const auto size = [](const auto& kept) { return kept.second->values().arena().size(); };
    size_t total = 0;
    for (const auto& kept : evaluators_) total += size(kept);
    if (total > limits::kBytesPerModule) evaluators_.erase(std::ranges::max_element(evaluators_, {}, size));
    std::unique_ptr<Evaluator>& kept = evaluators_[scenario];
    if (!kept) kept = std::make_unique<Evaluator>(world_, scenario, asker_, observer_, caps);
    return *kept;
  }

  CapCounts caps;

 private:
  const World& world_;
  Summaries::Asker asker_;
  Observer& observer_;
  std::map<Scenario, std::unique_ptr<Evaluator>> evaluators_;
};

}  // namespace

void analyze_module_in(const Scenario& scenario, const World& world, Summaries& summaries, Observer& observer) {
  Evaluators evaluators(world, summaries, observer);
  if (!scenario.stand_ins) evaluators.in(scenario).run(nullptr);
  for (const Unit& unit : world.module.units()) {
    if (!is_root(world.module, unit)) continue;
    if (!scenario.stand_ins) evaluators.in(scenario).run(&unit);
    if (scenario.stand_ins && unit.kind == UnitKind::Function) evaluators.in(scenario).run_with_stand_ins(unit);
  }
}

CapCounts analyze_module(const World& world, Summaries& summaries, Observer& observer) {
  const Footprint::ByUnit by_unit;
  const Module& module = world.module;
  Evaluators evaluators(world, summaries, observer);
  bool needs_gpu = false;
  const auto in_each_scenario = [&](const Unit* root) {
    const Inquiries asked = evaluators.in({}).run(root);
    std::set<int> machines = machines_to_try(asked);
    if (world.settings.inspecting && asked.consulted != 0) machines.insert({0, 1});
    if (root == nullptr && asked.consulted == 0) needs_gpu = asked.needs_cuda;
    for (const int gpus : machines) {
      const bool largest = gpus > 0 && gpus == *machines.rbegin();
      const Inquiries there =
          evaluators.in({.gpus = gpus, .largest = largest, .unmeant = gpus == 0 && needs_gpu}).run(root);
      if (root == nullptr && gpus == 0) needs_gpu = there.needs_cuda;
    }
    if (asked.has_settings) evaluators.in({.gpus = 1, .defaults = true}).run(root);
    if (root == nullptr || root->kind != UnitKind::Function) return;
    if (asked.mixes_unknown) evaluators.in({.stand_ins = true}).run_with_stand_ins(*root);
    for (const Dtype half : world.settings.assume_half)
      evaluators.in({.stand_ins = true, .half = half}).run_with_stand_ins(*root);
  };
  in_each_scenario(nullptr);
  for (const Unit& unit : module.units()) {
    if (is_root(module, unit)) in_each_scenario(&unit);
  }
  return evaluators.caps;
}

}  // namespace castlint
