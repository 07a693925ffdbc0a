#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "analyzer/python/name_set.h"

namespace castlint {

// Like NameSet, for many names. The hashes lie in the order of their top byte, so each is near where its value points.
class NameTable {
 public:
  NameTable() = default;
  // `storage` must outlive the table.
  NameTable(std::span<const uint32_t> hashes, std::vector<uint32_t>& storage) {
    std::array<uint32_t, 257> starts{};
    for (const uint32_t hashed : hashes) ++starts[bucket(hashed) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    storage.resize(hashes.size());
    for (const uint32_t hashed : hashes) storage[starts[bucket(hashed)]++] = hashed;
    hashes_ = storage;
  }

  bool has(std::string_view name) const { return has(NameSet::hash(name)); }
  bool has(uint32_t hashed) const {
    size_t at = uint64_t{hashed} * hashes_.size() >> 32;
    while (at > 0 && bucket(hashes_[at - 1]) >= bucket(hashed)) --at;
    for (; at < hashes_.size() && bucket(hashes_[at]) <= bucket(hashed); ++at) {
      if (hashes_[at] == hashed) return true;
    }
    return false;
  }
  std::span<const uint32_t> hashes() const { return hashes_; }
  CASTLINT_PACKED(hashes_)

 private:
  static uint32_t bucket(uint32_t hashed) { return hashed >> 24; }

  std::span<const uint32_t> hashes_;
};

}  // namespace castlint
