#pragma once

#include <span>
#include <string_view>

#include "rules/rule.h"

namespace castlint {

// In the order of their codes.
std::span<const Rule* const> all_rules();

// By code or by name.
const Rule* find_rule(std::string_view key);

}  // namespace castlint
