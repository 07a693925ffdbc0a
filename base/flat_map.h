#pragma once

#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

namespace castlint {

// A hash table in two arrays, for small keys and values. Nothing is ever taken out, and an insertion moves the values.
template <typename Key, typename Mapped, typename Hash = std::hash<Key>>
class FlatMap {
 public:
  // `expected` is a power of two.
  explicit FlatMap(size_t expected = 16) : slots_(expected * 2) { entries_.reserve(expected + 1); }

  const Mapped* find(const Key& key) const {
    const Slot& slot = slots_[place(key, code_of(key))];
    return slot.code != 0 ? &entries_[slot.entry].second : nullptr;
  }

  const Mapped& at(const Key& key) const {
    if (const Mapped* found = find(key)) return *found;
    throw std::out_of_range("FlatMap::at");
  }

  // The key's value, and whether it was added by this call.
  std::pair<Mapped&, bool> try_emplace(const Key& key, Mapped value = {}) {
    if (entries_.size() * 2 > slots_.size()) grow();
    const uint32_t code = code_of(key);
    Slot& slot = slots_[place(key, code)];
    if (slot.code != 0) return {entries_[slot.entry].second, false};
    slot = {code, static_cast<uint32_t>(entries_.size())};
    return {entries_.emplace_back(key, value).second, true};
  }

  Mapped& operator[](const Key& key) { return try_emplace(key).first; }

 private:
  struct Slot {
    uint32_t code;  // 0 while it is empty
    uint32_t entry;
  };

  static uint32_t code_of(const Key& key) {
    return static_cast<uint32_t>(Hash()(key) * 0x9E3779B97F4A7C15 >> 32) | 1U << 31;
  }

  size_t place(const Key& key, uint32_t code) const {
    const size_t mask = slots_.size() - 1;
    for (size_t index = code & mask;; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (slot.code == 0 || (slot.code == code && entries_[slot.entry].first == key)) return index;
    }
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 4));
    const size_t mask = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.code == 0) continue;
      size_t index = slot.code & mask;
      while (slots_[index].code != 0) index = (index + 1) & mask;
      slots_[index] = slot;
    }
    entries_.reserve(slots_.size() / 2 + 1);
  }

  std::vector<Slot> slots_;
  std::vector<std::pair<Key, Mapped>> entries_;
};

}  // namespace castlint
