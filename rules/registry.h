#pragma once

#include <span>
#include <string>
#include <string_view>

#include "rules/rule.h"

namespace castlint {

// In the order of their codes.
std::span<const Rule* const> all_rules();

// By code or by name.
const Rule* find_rule(std::string_view key);
// The complaint about a code or name that no rule has, with the nearest that one has.
std::string unknown_rule(std::string_view key);

}  // namespace castlint
