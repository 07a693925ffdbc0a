#pragma once

#include "analyzer/evaluator/summaries.h"

namespace castlint {

// Evaluates every root of `world.module`, in every scenario that it can tell apart. The result does not depend on
// which other modules are evaluated.
CapCounts analyze_module(const World& world, Summaries& summaries, Observer& observer);
// The same in one scenario.
void analyze_module_in(const Scenario& scenario, const World& world, Summaries& summaries, Observer& observer);

}  // namespace castlint
