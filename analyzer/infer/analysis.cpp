#include "analyzer/infer/analysis.h"

#include "analyzer/infer/evaluator.h"

namespace castlint {

CapCounts analyze_module(const World& world, const Relevance& relevance, Observer& observer) {
  const Module& module = world.module;
  CapCounts caps;
  const auto evaluate = [&](FunctionRef<void(Evaluator&)> roots, Scenario scenario = {}) {
    Evaluator evaluator(world, scenario, observer, caps);
    roots(evaluator);
    caps.options += evaluator.values().overflows();
  };
  bool body_matters = false;
  const std::vector<Unit>& units = module.units();
  for (size_t index = 0; index < units.size();) {
    const Unit& unit = units[index];
    bool matters = relevance.includes(module, unit);
    for (++index; index < units.size() && units[index].parent >= 0; ++index) {
      matters = matters || relevance.includes(module, units[index]);
    }
    for (const Dtype half : unit.has_members ? world.settings.assume_half : std::vector<Dtype>()) {
      evaluate([&](Evaluator& evaluator) { evaluator.run_in_half(module, unit); }, {half});
    }
    if (matters && unit.kind == UnitKind::Statement) body_matters = true;
    if (matters && unit.kind != UnitKind::Statement) {
      evaluate([&](Evaluator& evaluator) { evaluator.run_definition(module, unit, relevance); });
    }
  }
  if (body_matters) evaluate([&](Evaluator& evaluator) { evaluator.run_module(module); });
  return caps;
}

}  // namespace castlint
