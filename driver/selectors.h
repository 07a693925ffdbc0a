#pragma once

#include "driver/options.h"
#include "rules/rule.h"

// What lists of codes, prefixes and names say of one rule, in one layer of the settings.
namespace castlint {

// How closely a selector names a rule; 0 when it does not. Opt-in rules answer only to their own code or name, and ALL.
size_t specificity(std::string_view selector, const Rule& rule, bool selecting = false);

// Each is given what the layers below have said. The more specific selector wins, and the refusal wins a tie.
bool enabled_after(const Options& layer, const Rule& rule, bool before);
bool fixable_after(const Options& layer, const Rule& rule, bool before);
std::optional<Severity> severity_after(const Options& layer, const Rule& rule, std::optional<Severity> before);

}  // namespace castlint
