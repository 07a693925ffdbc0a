#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/python/outline.h"

namespace castlint {

// A unit's text, respelt so that the grammar reads it as CPython does. No byte moves, so names and values are taken
// from the original.
struct BlankedText {
  struct Star {
    uint32_t operand;
    uint32_t star;
  };

  std::string text;
  uint32_t offset = 0;      // of `text` in the file
  std::vector<Star> stars;  // the unpacking stars that were taken out, in order
};

BlankedText blank_unit(std::string_view source, const Unit& unit);

}  // namespace castlint
