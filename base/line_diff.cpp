#include "base/line_diff.h"

#include "base/text.h"

namespace castlint {

// Fixes are local, so after a difference the two texts meet again at the nearest pair of equal lines.
std::vector<DiffLine> align_lines(std::string_view before, std::string_view after) {
  const std::vector<std::string_view> a = lines_of(before);
  const std::vector<std::string_view> b = lines_of(after);
  std::vector<DiffLine> lines;
  size_t i = 0;
  size_t j = 0;
  const auto meet = [&](size_t x, size_t y) {
    return (x == a.size() && y == b.size()) || (x < a.size() && y < b.size() && a[x] == b[y]);
  };
  while (i < a.size() || j < b.size()) {
    size_t removed = 0;
    size_t distance = 0;
    while (!meet(i + removed, j + distance - removed)) removed = removed == distance ? (++distance, 0) : removed + 1;
    if (distance == 0) lines.push_back({' ', a[i++]}), ++j;
    for (size_t k = 0; k < removed; ++k) lines.push_back({'-', a[i++]});
    for (size_t k = removed; k < distance; ++k) lines.push_back({'+', b[j++]});
  }
  return lines;
}

}  // namespace castlint
