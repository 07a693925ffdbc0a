#pragma once

#include <array>

#include "analyzer/project/project.h"

namespace castlint {

// Finds the modules that mention a name, without looking at each.
class MentionIndex {
 public:
  MentionIndex(const Project& project, const std::vector<bool>& scope);

  // Looks these names up, on all cores.
  void prepare(const std::vector<uint32_t>& names);
  // Those in the scope, in order, for a name that has been prepared.
  const std::vector<uint32_t>& modules_with(uint32_t name) const { return answers_.at(name); }

 private:
  static constexpr uint32_t kSlots = 1 << 13;
  // A Bloom filter for each of 64 modules, side by side.
  using Group = std::array<uint64_t, kSlots>;

  std::vector<uint32_t> look_up(uint32_t name) const;

  const Project& project_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> answers_;
  std::vector<std::unique_ptr<Group>> groups_;
};

}  // namespace castlint
