#include "analyzer/infer/analysis.h"

#include "analyzer/infer/groundwork.h"
#include "analyzer/infer/limits.h"

namespace castlint {
namespace {

// The GPU counts that the code can tell apart.
std::set<int> machines_to_try(const Machine& asked) {
  if (asked.consulted == 0) return {};
  if (!asked.meetings) return asked.names_gpu && asked.exposed ? std::set{0} : std::set<int>();
  if ((asked.consulted & kGpuCount) == 0) return {0, 1};
  std::set<int> machines{0, 1, 2, 8};
  for (const int count : asked.compared) {
    if (machines.size() < limits::kMachines) machines.insert(count);
  }
  return machines;
}

}  // namespace

RootId root_of(const Module& module, const Unit& unit) {
  const std::vector<Unit>& units = module.units();
  const Unit* own = &unit;
  while (own->parent >= 0 && units[own->parent].parent >= 0) own = &units[own->parent];
  return own->parent < 0 && own->kind == UnitKind::Statement ? kBodyRoot : own - units.data();
}

std::vector<RootId> all_roots(const Module& module, const AnalysisSettings& settings) {
  std::vector<RootId> roots{kBodyRoot};
  for (RootId index = 0; index < module.units().size(); ++index) {
    const Unit& unit = module.units()[index];
    if (root_of(module, unit) == index) roots.push_back(index);
    if (unit.has_members && unit.parent < 0 && !settings.assume_half.empty()) roots.push_back(index + kInHalf);
  }
  return roots;
}

CapCounts analyze_root(const World& world, RootId root, Observer& observer, Groundwork& groundwork) {
  const Footprint::ByUnit by_unit;
  const Module& module = world.module;
  const Unit* unit = root == kBodyRoot ? nullptr : &module.units()[root & ~kInHalf];
  CapCounts caps;
  if (root >= kInHalf) {
    // Hugging Face models name the layers that stay float32 when the rest is cast.
    if (module.mentions("_keep_in_fp32_modules") || module.mentions("_keep_in_fp32_modules_strict")) return caps;
    for (const Dtype half : world.settings.assume_half)
      Evaluator(world, {half}, observer, caps).run_in_half(module, *unit);
    return caps;
  }
  const auto evaluate = [&](const Scenario& scenario) {
    const Evaluator* prepared = unit != nullptr ? groundwork.for_root(world, *unit, scenario, caps) : nullptr;
    Evaluator evaluator =
        prepared != nullptr ? Evaluator(*prepared, observer, caps) : Evaluator(world, scenario, observer, caps);
    unit != nullptr ? evaluator.run_definition(module, *unit) : evaluator.run_module(module);
    if (scenario.gpus == Machine::kAny) caps.options += evaluator.values().overflows();
    return machines_to_try(evaluator.machine());
  };
  const std::set<int> machines = evaluate({});
  for (const int gpus : machines) evaluate({.gpus = gpus, .largest = gpus > 0 && gpus == *machines.rbegin()});
  return caps;
}

}  // namespace castlint
