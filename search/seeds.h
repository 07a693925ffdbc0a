#pragma once

#include "analyzer/infer/analysis.h"

namespace castlint {

// A seed is code where a finding can begin: it makes something special, such as a half tensor or a legacy class, or it
// has a form that a rule reports by itself. Every derivation passes through one.

// Whether the unit's words are reason enough to look at its syntax.
bool may_hold_seed(std::string_view code, const Unit& unit, const AnalysisSettings& settings);
// The words that are seeds.
std::vector<const Node*> seeds_in(const Tree& tree, const Unit& unit, const AnalysisSettings& settings);
// Whether what is imported under this name is special under any other name too.
bool is_special_import(std::string_view name);

}  // namespace castlint
