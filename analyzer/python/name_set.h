#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include "analyzer/source/packing.h"

namespace castlint {

// A view of some identifiers, kept as hashes in no order: it may hold a name that was never added, but never loses one.
class NameSet {
 public:
  NameSet() = default;
  explicit NameSet(std::span<const uint32_t> hashes) : hashes_(hashes) {}

  static uint32_t hash(std::string_view name) {
    const auto read = [&](size_t at, auto word) {
      return std::memcpy(&word, name.data() + at, sizeof word), uint64_t{word};
    };
    const auto mix = [](uint64_t state, uint64_t word) { return (state ^ state >> 29 ^ word) * 0x9E3779B97F4A7C15; };
    const size_t size = name.size();
    uint64_t state = mix(0, size);
    for (size_t at = 0; at + 8 < size; at += 8) state = mix(state, read(at, uint64_t{}));
    const uint64_t last = size >= 8   ? read(size - 8, uint64_t{})
                          : size >= 4 ? read(0, uint32_t{}) << 32 | read(size - 4, uint32_t{})
                          : size > 0
                              ? read(0, uint8_t{}) << 16 | read(size / 2, uint8_t{}) << 8 | read(size - 1, uint8_t{})
                              : 0;
    return static_cast<uint32_t>(mix(mix(state, last), 0) >> 32);
  }

  bool has(std::string_view name) const { return has(hash(name)); }
  bool has(uint32_t hashed) const { return std::find(hashes_.begin(), hashes_.end(), hashed) != hashes_.end(); }
  std::span<const uint32_t> hashes() const { return hashes_; }
  CASTLINT_PACKED(hashes_)

 private:
  std::span<const uint32_t> hashes_;
};

}  // namespace castlint
