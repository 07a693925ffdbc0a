#include "driver/inspect/describe.h"

#include "analyzer/evaluator/analyze.h"

namespace castlint {

void inspect(const Workspace& workspace, const Module& module, Observer& observer, std::optional<Scenario> scenario) {
  AnalysisSettings settings = workspace.file(module).settings->analysis;
  settings.inspecting = true;
  settings.assume_half.clear();
  const World world{workspace.project(), workspace.defaults(), workspace.configs(), settings, module};
  Summaries summaries(workspace.project(), workspace.configs());
  scenario ? analyze_module_in(*scenario, world, summaries, observer)
           : void(analyze_module(world, summaries, observer));
}

std::string known_dtype(const Value& value) {
  const bool holds_numbers = value.is(Kind::Tensor) || value.is(Kind::Array);
  return std::string(holds_numbers && !value.facts.guessed() ? info(value.facts.dtype).name : "");
}

std::string known_device(const Value& value) {
  return std::string(value.is(Kind::Tensor) ? device_name(value.facts.device) : "");
}

}  // namespace castlint
