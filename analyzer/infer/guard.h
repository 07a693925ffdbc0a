#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace castlint {

// The id of a value that is taken to be true, or its negative for one taken to be false.
using Literal = int32_t;

// The conditions under which one option of a union holds.
class Guard {
 public:
  std::span<const Literal> literals() const { return {literals_.data(), size_}; }
  bool has(Literal literal) const {
    int found = 0;
    for (const Literal own : literals_) found |= static_cast<int>(own == literal);  // the unused ones are 0
    return found != 0;
  }
  bool full() const { return size_ == literals_.size(); }
  // A condition was lost, so the option may not be possible at all, and is no witness.
  bool dropped() const { return dropped_; }
  void drop() { dropped_ = true; }

  void add(Literal literal) {
    if (has(literal)) return;
    if (full()) return drop();
    literals_[size_++] = literal;
  }

  void add(const Guard& other) {
    for (const Literal literal : other.literals()) add(literal);
    dropped_ = dropped_ || other.dropped_;
  }

  bool contradicts(const Guard& other) const {
    return std::any_of(literals_.begin(), literals_.begin() + size_,
                       [&](Literal literal) { return other.has(-literal); });
  }

  size_t count_shared(const Guard& other) const {
    return std::ranges::count_if(literals(), [&](Literal literal) { return other.has(literal); });
  }
  bool implies(const Guard& other) const { return size_ >= other.size_ && count_shared(other) == other.size_; }

  Guard common(const Guard& other) const {
    Guard shared;
    for (const Literal literal : literals()) {
      if (other.has(literal)) shared.add(literal);
    }
    return shared;
  }

 private:
  std::array<Literal, 7> literals_{};
  uint8_t size_ = 0;
  bool dropped_ = false;
};

}  // namespace castlint
