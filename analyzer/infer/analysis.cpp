#include "analyzer/infer/analysis.h"

#include "analyzer/infer/evaluator.h"
#include "analyzer/infer/limits.h"

namespace castlint {
namespace {

// Following a whole model through its layers pays only where something sets a precision, or a file is converted.
bool speaks_of_precision(const Unit& unit) {
  for (const std::string_view word :
       {"half", "float16", "bfloat16", "autocast", "from_numpy", "save", "save_file", "init_process_group"}) {
    if (unit.mentions.has(word)) return true;
  }
  return false;
}

// The GPU counts that the code can tell apart.
std::set<int> machines_to_try(const Machine& asked) {
  if (asked.consulted == 0) return {};
  if ((asked.consulted & kGpuCount) == 0) return {0, 1};
  std::set<int> machines{0, 1, 2, 8};
  for (const int count : asked.compared) {
    if (machines.size() < limits::kMachines) machines.insert(count);
  }
  return machines;
}

}  // namespace

CapCounts analyze_module(const World& world, const Relevance& relevance, Observer& observer) {
  const Module& module = world.module;
  CapCounts caps;
  bool deep = false;
  const auto evaluate = [&](FunctionRef<void(Evaluator&)> roots, Scenario scenario = {}) {
    scenario.steps_per_call = scenario.concrete() || deep ? limits::kStepsPerCall : limits::kStepsPerPlainCall;
    Evaluator evaluator(world, scenario, observer, caps);
    roots(evaluator);
    caps.options += evaluator.values().overflows();
    if (scenario.concrete()) return;
    const std::set<int> machines = machines_to_try(evaluator.machine());
    scenario.first_root = evaluator.roots_before_machine();
    scenario.steps_per_call = limits::kStepsPerCall;
    for (const int gpus : machines) {
      scenario.gpus = gpus;
      scenario.largest = gpus == *machines.rbegin();
      Evaluator on_machine(world, scenario, observer, caps);
      roots(on_machine);
    }
  };
  // Hugging Face models name the layers that stay float32 when the rest is cast.
  const bool partly_single = !world.settings.assume_half.empty() && (module.mentions("_keep_in_fp32_modules") ||
                                                                     module.mentions("_keep_in_fp32_modules_strict"));
  bool body_matters = false;
  const std::vector<Unit>& units = module.units();
  for (size_t index = 0; index < units.size();) {
    const Unit& unit = units[index];
    bool matters = relevance.includes(module, unit);
    deep = speaks_of_precision(unit);
    for (++index; index < units.size() && units[index].parent >= 0; ++index) {
      matters = matters || relevance.includes(module, units[index]);
      deep = deep || speaks_of_precision(units[index]);
    }
    for (const Dtype half : unit.has_members && !partly_single ? world.settings.assume_half : std::vector<Dtype>()) {
      evaluate([&](Evaluator& evaluator) { evaluator.run_in_half(module, unit); }, {half});
    }
    if (matters && unit.kind == UnitKind::Statement) body_matters = true;
    if (matters && unit.kind != UnitKind::Statement) {
      evaluate([&](Evaluator& evaluator) { evaluator.run_definition(module, unit, relevance); });
    }
  }
  deep = true;
  if (body_matters) evaluate([&](Evaluator& evaluator) { evaluator.run_module(module); });
  return caps;
}

}  // namespace castlint
