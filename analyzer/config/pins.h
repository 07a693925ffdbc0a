#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/torch/version.h"

namespace castlint {

// What the packaging files of a folder, and of those above it, allow.
struct Pins {
  Versions stated{};
  std::vector<std::pair<std::string, std::string>> problems{};  // a file that could not be read, and the cause

  // With what follows from the Pythons that are allowed, and from the problems.
  Versions versions() const;
  bool operator==(const Pins&) const = default;
};

// Whether an entry of a folder may be, or hold, one of its packaging files.
bool may_hold_pins(std::string_view name);
// Lays the pins in the packaging files of `folder` over those of the folders above it.
Pins read_pins(const std::string& folder, Pins outer);

}  // namespace castlint
