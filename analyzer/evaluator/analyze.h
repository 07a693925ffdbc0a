#pragma once

#include "analyzer/infer/analysis.h"

namespace castlint {

// Evaluates every root of `world.module`, in every scenario that it can tell apart. The result does not depend on
// which other modules are evaluated.
CapCounts analyze_module(const World& world, Observer& observer);

}  // namespace castlint
