#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "analyzer/config/releases.h"

namespace castlint {

// A set of the places where PyTorch may be installed. Each is a platform with one end of a series of Python.
using Environments = std::bitset<160>;

// Where something holds. The two differ when it depends on more than platform and Python.
struct Marker {
  Environments surely = ~Environments();
  Environments perhaps = ~Environments();

  Marker operator&(const Marker& other) const { return {surely & other.surely, perhaps & other.perhaps}; }
  Marker operator|(const Marker& other) const { return {surely | other.surely, perhaps | other.perhaps}; }
};

inline const Marker kPerhaps{{}, ~Environments()};

// Reads an environment marker of PEP 508. One that cannot be read may hold anywhere.
Marker read_marker(std::string_view text);
// Those whose series of Python has one of these releases.
Environments with_python(const Releases& pythons);

}  // namespace castlint
