#pragma once

#include <optional>
#include <string>

#include "driver/options.h"

namespace castlint {

// Reads castlint.toml, or the `[tool.castlint]` table of pyproject.toml; nothing when there is no such table.
// Throws Error, naming the file and line, for anything that it does not understand.
std::optional<Options> read_settings_file(const std::string& path);

}  // namespace castlint
