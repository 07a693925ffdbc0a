#pragma once

#include "analyzer/infer/analysis.h"
#include "driver/workspace.h"

// What the commands that show values have in common.
namespace castlint {

// Evaluates a module's roots in one scenario, or in all that they tell apart, with events for parameters and weights
// too.
void inspect(const Workspace& workspace, const Module& module, Observer& observer, std::optional<Scenario> scenario);

// Each is empty when it is not known.
std::string known_dtype(const Value& value);
std::string known_device(const Value& value);

}  // namespace castlint
