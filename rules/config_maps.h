#pragma once

#include "analyzer/config/config_node.h"
#include "rules/report.h"

// Brings Python dicts and settings files to the rules in one form.
namespace castlint {

// A dict, as an event shows it.
ConfigNode config_of(const Value& value, int depth = 0);
// The dicts about precision that an event takes out of the evaluator's sight, and that are therefore finished.
std::vector<ConfigNode> dicts_handed_on(const Event& event);
// Runs a rule on every map under `root`.
void check_maps(const Rule& rule, const ConfigNode& root, Reporter& reporter);

}  // namespace castlint
