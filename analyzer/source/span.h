#pragma once

#include <compare>
#include <cstdint>

namespace castlint {

// A half-open range of byte offsets into a file's UTF-8 text.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
  bool contains(Span other) const { return begin <= other.begin && other.end <= end; }
  auto operator<=>(const Span&) const = default;
};

}  // namespace castlint
