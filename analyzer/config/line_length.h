#pragma once

#include <optional>
#include <string>

namespace castlint {

// The line length that the files of `folder` set for Ruff or Black; of two, the smaller.
std::optional<int> read_line_length(const std::string& folder);

}  // namespace castlint
