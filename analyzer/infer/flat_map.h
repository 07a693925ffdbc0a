#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace castlint {

// A hash table in one array, for small keys and values. Nothing is ever taken out, and an insertion moves the values.
template <typename Key, typename Mapped, typename Hash = std::hash<Key>>
class FlatMap {
 public:
  Mapped* find(const Key& key) {
    Entry& entry = place(key, code_of(key));
    return entry.code != 0 ? &entry.value : nullptr;
  }

  // The key's value, and whether it was added by this call.
  std::pair<Mapped&, bool> try_emplace(const Key& key, Mapped value = {}) {
    if (size_ * 2 > entries_.size()) grow();
    const uint32_t code = code_of(key);
    Entry& entry = place(key, code);
    const bool fresh = entry.code == 0;
    if (fresh) entry = {key, value, code};
    size_ += fresh ? 1 : 0;
    return {entry.value, fresh};
  }

  Mapped& operator[](const Key& key) { return try_emplace(key).first; }

 private:
  struct Entry {
    Key key{};
    Mapped value{};
    uint32_t code = 0;  // 0 while it is empty
  };

  static uint32_t code_of(const Key& key) {
    return static_cast<uint32_t>(Hash()(key) * 0x9E3779B97F4A7C15 >> 32) | 1U << 31;
  }

  Entry& place(const Key& key, uint32_t code) {
    for (size_t index = code;; ++index) {
      Entry& entry = entries_[index & (entries_.size() - 1)];
      if (entry.code == 0 || (entry.code == code && entry.key == key)) return entry;
    }
  }

  void grow() {
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(entries_.size() * 4))) {
      if (entry.code != 0) place(entry.key, entry.code) = entry;
    }
  }

  std::vector<Entry> entries_{16};
  size_t size_ = 0;
};

}  // namespace castlint
