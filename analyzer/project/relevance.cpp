#include "analyzer/project/relevance.h"

#include <algorithm>

namespace castlint {

Relevance::Relevance(const Project& project, const std::vector<std::string_view>& triggers) {
  // Names are followed without regard to scope, which can only add units.
  constexpr uint32_t kMask = (1U << 24) - 1;
  std::vector<bool> hot(kMask + 1);
  for (const std::string_view word : triggers) hot[NameSet::hash(word) & kMask] = true;
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& module : project.modules()) {
      const std::vector<Unit>& units = module->units();
      std::vector<bool>& included = units_[module.get()];
      included.resize(units.size());
      for (size_t index = 0; index < units.size(); ++index) {
        const Unit& unit = units[index];
        const std::vector<uint32_t>& mentions = unit.mentions.hashes();
        if (included[index] ||
            std::none_of(mentions.begin(), mentions.end(), [&](uint32_t name) { return hot[name & kMask]; })) {
          continue;
        }
        included[index] = grew = true;
        for (const uint32_t name : unit.binds.hashes()) hot[name & kMask] = true;
        for (const uint32_t name : unit.stores.hashes()) hot[name & kMask] = true;
        if (unit.parent >= 0) hot[NameSet::hash(units[unit.parent].name) & kMask] = true;
      }
    }
  }
}

bool Relevance::includes(const Module& module, const Unit& unit) const {
  return units_.empty() || units_.at(&module)[&unit - module.units().data()];
}

}  // namespace castlint
