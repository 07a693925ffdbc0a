#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "analyzer/infer/certainty.h"

namespace castlint {

// The id of a value that is taken to be true, or its negative for one taken to be false.
using Literal = int32_t;

// The conditions under which one option of a union holds.
class Guard {
 public:
  static Guard lost() {
    Guard guard;
    return guard.drop(), guard;
  }

  std::span<const Literal> literals() const { return {literals_.data(), size_}; }
  bool has(Literal literal) const { return std::ranges::find(literals(), literal) != literals().end(); }
  bool full() const { return size_ == literals_.size(); }
  Certainty certainty() const { return certainty_; }
  // A condition was lost, so the option is no witness.
  bool dropped() const { return certainty_ == Certainty::Lost; }
  void drop() { certainty_ = Certainty::Lost; }

  void add(Literal literal) {
    if (has(literal)) return;
    if (full()) return drop();
    literals_[size_++] = literal;
  }

  void add(const Guard& other) {
    if (size_ == 0 && !dropped()) return void(*this = other);
    for (const Literal literal : other.literals()) add(literal);
    certainty_ = weakest(certainty_, other.certainty_);
  }

  bool contradicts(const Guard& other) const {
    for (size_t index = 0; other.size_ > 0 && index < size_; ++index) {
      if (other.has(-literals_[index])) return true;
    }
    return false;
  }

  size_t count_shared(const Guard& other) const {
    size_t count = 0;
    for (size_t index = 0; index < size_; ++index) count += other.has(literals_[index]) ? 1 : 0;
    return count;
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
  Certainty certainty_ = Certainty::Proved;
};

}  // namespace castlint
