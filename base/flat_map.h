#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <utility>

namespace castlint {

// A hash table for small keys and values. An insertion moves the values.
template <typename Key, typename Mapped, typename Hash = std::hash<Key>>
class FlatMap {
 public:
  explicit FlatMap(size_t expected = 16) : map_(expected * 2) {}

  const Mapped* find(const Key& key) const {
    const auto found = map_.find(key);
    return found != map_.end() ? &found->second : nullptr;
  }

  const Mapped& at(const Key& key) const { return map_.at(key); }

  // The key's value, and whether it was added by this call.
  std::pair<Mapped&, bool> try_emplace(const Key& key, Mapped value = {}) {
    const auto [entry, added] = map_.try_emplace(key, std::move(value));
    return {entry.value(), added};
  }

  Mapped& operator[](const Key& key) { return map_[key]; }

 private:
  // The table takes a hash's low bits, which all pointers share.
  struct Spread {
    size_t operator()(const Key& key) const { return uint64_t{Hash()(key)} * 0x9E3779B97F4A7C15 >> 32; }
  };

  tsl::robin_map<Key, Mapped, Spread> map_;
};

}  // namespace castlint
