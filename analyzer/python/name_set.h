#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/hash.h"
#include "base/packing.h"

namespace castlint {

// A view of some identifiers, kept as hashes in no order: it may hold a name that was never added, but never loses one.
class NameSet {
 public:
  NameSet() = default;
  explicit NameSet(std::span<const uint32_t> hashes) : hashes_(hashes) {}

  static uint32_t hash(std::string_view name) { return static_cast<uint32_t>(hash_of(name)); }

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
