#include "analyzer/python/footprint.h"

#include <algorithm>

#include "base/flat_map.h"

namespace castlint {
namespace {

template <typename T>
void make_set(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

Footprint::Record Footprint::take() {
  make_set(record_.parts);
  make_set(record_.questions);
  make_set(record_.included);
  return std::move(record_);
}

Footprint::Record Footprint::take_whole() {
  FlatMap<const Record*, bool> seen;
  FlatMap<uint32_t, uint64_t> contents;
  while (!record_.included.empty()) {
    const Record& other = *record_.included.back();
    record_.included.pop_back();
    if (!seen.try_emplace(&other).second) continue;
    for (const Part& part : other.parts) {
      const auto [content, fresh] = contents.try_emplace(part.key, part.content);
      if (fresh || content != part.content) record_.parts.push_back(part);
    }
    record_.questions.insert(record_.questions.end(), other.questions.begin(), other.questions.end());
    record_.included.insert(record_.included.end(), other.included.begin(), other.included.end());
    record_.complete = record_.complete && other.complete;
  }
  return take();
}

}  // namespace castlint
