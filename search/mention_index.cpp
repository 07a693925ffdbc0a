#include "search/mention_index.h"

#include <bit>

#include "base/parallel.h"

namespace castlint {

MentionIndex::MentionIndex(const Project& project, const std::vector<bool>& scope)
    : project_(project), groups_((scope.size() + 63) / 64) {
  parallel_for(groups_.size(), default_thread_count(), [&](size_t number) {
    Group& group = *(groups_[number] = std::make_unique<Group>());
    for (size_t index = number * 64; index < std::min(scope.size(), number * 64 + 64); ++index) {
      if (!scope[index]) continue;
      const uint64_t bit = uint64_t{1} << index % 64;
      for (const uint32_t name : project.modules()[index]->digest().mentions.hashes()) {
        group[name % kSlots] |= bit;
        group[name / kSlots % kSlots] |= bit;
      }
    }
  });
}

void MentionIndex::prepare(const std::vector<uint32_t>& names) {
  std::vector<std::pair<const uint32_t, std::vector<uint32_t>>*> open;
  for (const uint32_t name : names) {
    if (const auto [entry, fresh] = answers_.try_emplace(name); fresh) open.push_back(&*entry);
  }
  parallel_for(open.size(), default_thread_count(), [&](size_t at) { open[at]->second = look_up(open[at]->first); });
}

std::vector<uint32_t> MentionIndex::look_up(uint32_t name) const {
  std::vector<uint32_t> found;
  for (uint32_t number = 0; number < groups_.size(); ++number) {
    const Group& group = *groups_[number];
    for (uint64_t bits = group[name % kSlots] & group[name / kSlots % kSlots]; bits != 0; bits &= bits - 1) {
      const uint32_t index = number * 64 + std::countr_zero(bits);
      if (project_.modules()[index]->digest().mentions.has(name)) found.push_back(index);
    }
  }
  return found;
}

}  // namespace castlint
