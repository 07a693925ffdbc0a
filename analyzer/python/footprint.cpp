#include "analyzer/python/footprint.h"

#include <algorithm>

namespace castlint {
namespace {

template <typename T>
void make_set(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

void Footprint::include(const Record& other) {
  if (current_ == nullptr) return;
  Record& own = current_->record_;
  own.parts.insert(own.parts.end(), other.parts.begin(), other.parts.end());
  own.questions.insert(own.questions.end(), other.questions.begin(), other.questions.end());
  own.complete = own.complete && other.complete;
}

Footprint::Record Footprint::take() {
  make_set(record_.parts);
  make_set(record_.questions);
  return std::move(record_);
}

}  // namespace castlint
