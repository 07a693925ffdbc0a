#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/project/project.h"

namespace castlint {

// The units from which a path of names leads to one of the given words: they mention it, or mention something that
// such a unit defines. Nothing else can give rise to a finding, so nothing else is a root.
class Relevance {
 public:
  Relevance(const Project& project, const std::vector<std::string_view>& triggers);
  // Holds every unit.
  Relevance() = default;

  bool includes(const Module& module, const Unit& unit) const;

 private:
  std::unordered_map<const Module*, std::vector<bool>> units_;
};

}  // namespace castlint
