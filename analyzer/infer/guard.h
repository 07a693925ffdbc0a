#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace castlint {

// The id of a value that is taken to be true, or its negative for one taken to be false.
using Literal = int32_t;

// The conditions under which one option of a union holds.
class Guard {
 public:
  std::span<const Literal> literals() const { return {literals_.data(), size_}; }
  bool has(Literal literal) const {
    using Four = Literal __attribute__((vector_size(16)));
    Four low;
    Four high;
    std::memcpy(&low, &literals_[0], sizeof low);  // the unused ones are 0
    std::memcpy(&high, &literals_[3], sizeof high);
    const auto found = std::bit_cast<std::array<uint64_t, 2>>((low == literal) | (high == literal));
    return (found[0] | found[1]) != 0;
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
    if (size_ == 0 && !dropped_) return void(*this = other);
    for (const Literal literal : other.literals()) add(literal);
    dropped_ = dropped_ || other.dropped_;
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
  bool dropped_ = false;
};

}  // namespace castlint
