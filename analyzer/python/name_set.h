#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/packing.h"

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

  bool has(std::string_view name) const { return !hashes_.empty() && has(hash(name)); }
  bool has(uint32_t hashed) const {
    constexpr size_t kAtOnce = 16;  // which the compiler makes into vector instructions
    size_t at = 0;
    for (; at + kAtOnce <= hashes_.size(); at += kAtOnce) {
      uint32_t found = 0;
      for (size_t lane = 0; lane < kAtOnce; ++lane) found |= hashes_[at + lane] == hashed ? ~0U : 0;
      if (found != 0) return true;
    }
    return std::ranges::count(hashes_.subspan(at), hashed) > 0;
  }
  std::span<const uint32_t> hashes() const { return hashes_; }
  CASTLINT_PACKED(hashes_)

 private:
  std::span<const uint32_t> hashes_;
};

}  // namespace castlint
