#pragma once

#include <string>
#include <string_view>

#include "analyzer/torch/version.h"

namespace castlint {

// The first requirement on `package` in the text of a requirements file, pyproject.toml, setup script or conda
// environment: `torch>=1.8,<2`, `torch = "^2.1"`, `- pytorch=1.10`.
VersionRange find_pin(std::string_view text, std::string_view package);

// Whether an entry of a folder may be, or hold, one of its packaging files.
bool may_hold_pins(std::string_view name);
// The pins in the packaging files of `folder`.
Versions read_pins(const std::string& folder);

}  // namespace castlint
