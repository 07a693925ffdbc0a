#include "analyzer/python/body.h"

#include <algorithm>

namespace castlint {

bool Body::builds(const Unit& unit) {
  return unit.parent >= 0 && (unit.name.starts_with("__") || unit.mentions.has("register_buffer"));
}

Body::Body(const std::vector<Unit>& all, int32_t parent) {
  for (size_t index = parent + 1; index < all.size() && all[index].parent >= parent; ++index) {
    const Unit& unit = all[index];
    if (unit.parent != parent) continue;
    const auto position = static_cast<uint32_t>(units_.size());
    units_.push_back(&unit);
    for (const uint32_t name : unit.binds.hashes()) binders_.push_back({name, position});
    if (parent < 0) continue;
    for (const uint32_t name : unit.stores.hashes()) storers_.push_back({name, position});
    if (builds(unit)) std::ranges::copy(unit.mentions.hashes(), std::back_inserter(building_words_));
  }
  for (std::vector<Entry>* entries : {&binders_, &storers_}) {
    std::ranges::sort(*entries, {}, [](const Entry& entry) { return uint64_t{entry.name} << 32 | entry.position; });
    entries->erase(std::unique(entries->begin(), entries->end()), entries->end());
    for (const Entry& entry : *entries) slots_.set(entry.name % slots_.size());
  }
  std::ranges::sort(building_words_);
}

std::span<const Body::Entry> Body::find(const std::vector<Entry>& entries, uint32_t name) const {
  if (!slots_[name % slots_.size()] || entries.empty()) return {};
  // A binary search without branches, which the processor could not foresee.
  auto first = entries.begin();
  for (auto count = std::ssize(entries); count > 1; count -= count / 2)
    first += first[count / 2 - 1].name < name ? count / 2 : 0;
  auto last = first;
  while (last != entries.end() && last->name == name) ++last;
  return {first, last};
}

}  // namespace castlint
