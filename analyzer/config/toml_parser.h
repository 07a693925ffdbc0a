#pragma once

#include <optional>

#include "analyzer/config/config_node.h"

namespace castlint {

// Throws Error, with the line and the cause. The tree points into `source`, at the line of each key.
ConfigNode parse_toml(const SourceFile& source);

// The value of a number, or of a string, that is whole and above 0.
std::optional<int> positive_number(const ConfigNode& node);

}  // namespace castlint
