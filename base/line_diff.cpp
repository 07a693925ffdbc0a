#include "base/line_diff.h"

#include <unordered_map>

#include "base/text.h"

namespace castlint {

// Fixes are local, so after a difference the two texts meet again at the nearest pair of equal lines.
std::vector<DiffLine> align_lines(std::string_view before, std::string_view after) {
  const std::vector<std::string_view> a = lines_of(before);
  const std::vector<std::string_view> b = lines_of(after);
  std::unordered_map<std::string_view, std::vector<size_t>> places;  // in `b`, from the last to the first
  for (size_t j = b.size(); j-- > 0;) places[b[j]].push_back(j);
  std::vector<DiffLine> lines;
  size_t i = 0;
  size_t j = 0;
  while (i < a.size() || j < b.size()) {
    size_t removed = a.size() - i;
    size_t distance = removed + b.size() - j;
    // It looks at no more lines than it then passes.
    for (size_t skipped = 0; skipped < distance && i + skipped < a.size(); ++skipped) {
      std::vector<size_t>& equal = places[a[i + skipped]];
      while (!equal.empty() && equal.back() < j) equal.pop_back();
      if (equal.empty() || skipped + equal.back() - j >= distance) continue;
      removed = skipped;
      distance = skipped + equal.back() - j;
    }
    if (distance == 0) lines.push_back({' ', a[i++]}), ++j;
    for (size_t k = 0; k < removed; ++k) lines.push_back({'-', a[i++]});
    for (size_t k = removed; k < distance; ++k) lines.push_back({'+', b[j++]});
  }
  return lines;
}

}  // namespace castlint
