#pragma once

#include <bitset>
#include <span>
#include <vector>

#include "analyzer/python/outline.h"

namespace castlint {

// The statements of a module or of a class, found by the names that they touch.
class Body {
 public:
  struct Entry {
    uint32_t name;
    uint32_t position;  // in `units`
    auto operator<=>(const Entry&) const = default;
  };

  // Those of `all` whose parent this is.
  Body(const std::vector<Unit>& all, int32_t parent);

  const std::vector<const Unit*>& units() const { return units_; }
  // Both in source order.
  std::span<const Entry> binders(uint32_t name) const { return find(binders_, name); }
  std::span<const Entry> storers(uint32_t attribute) const { return find(storers_, attribute); }
  // Whether it is a special method, or one that registers buffers.
  static bool builds(const Unit& unit);
  // Whether such a method has this word in it.
  bool builds_with(uint32_t word) const { return std::ranges::binary_search(building_words_, word); }

 private:
  std::span<const Entry> find(const std::vector<Entry>& entries, uint32_t name) const;

  std::vector<const Unit*> units_;
  std::bitset<1024> slots_;  // of the names in both lists
  std::vector<Entry> binders_;
  std::vector<Entry> storers_;
  std::vector<uint32_t> building_words_;
};

}  // namespace castlint
