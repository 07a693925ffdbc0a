#pragma once

#include <string_view>

namespace castlint {

// Matches as git does: `*`, `?` and `[...]` stay within one name, and `**` spans folders.
bool glob_matches(std::string_view pattern, std::string_view path);

// Whether a pattern from the settings covers `path`, or a folder above it. Without a slash it may match any one name;
// with one it counts from `base`.
bool pattern_covers(std::string_view pattern, std::string_view base, std::string_view path);

}  // namespace castlint
