#pragma once

// Makes operands. An element depends only on its index, so every grid gives the same buffer.

#include "formats.h"

namespace castlint::kernels {

// The edge values repeat after 64: 32 magnitudes, each with both signs.
template <typename Format>
CASTLINT_SHARED typename Format::Bits edge_value(uint64_t index) {
  using Bits = typename Format::Bits;
  const bool negative = index % 2 != 0;
  const uint64_t which = index / 2 % 32;
  if (which < 20) {
    const int power = which < 5 ? 8 : which < 10 ? 11 : which < 15 ? 24 : 53;
    return Format::whole((uint64_t{1} << power) + which % 5 - 1, negative);
  }
  if (which < 23) return Format::whole(which - 20, negative);
  if constexpr (Format::kFloating) {
    constexpr uint64_t kNormal = Format::kSmallestNormal;
    constexpr uint64_t kInfinity = Format::kInfinity;
    constexpr uint64_t kOne = Format::kBias * kNormal;
    const uint64_t special[] = {
        1, kNormal - 1, kNormal, kOne - 1, kOne + 1, kInfinity - 1, kInfinity, kInfinity + 1, kInfinity + kNormal / 2};
    return static_cast<Bits>(special[which - 23] | (negative ? Format::kSign : 0));
  } else {
    return Format::whole(uint64_t{Format::kSign} + which - 27, negative);  // around the ends of the range
  }
}

// SplitMix64.
CASTLINT_SHARED uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t state = seed * 0xD1342543DE82EF95 + (index + 1) * 0x9E3779B97F4A7C15;
  state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9;
  state = (state ^ (state >> 27)) * 0x94D049BB133111EB;
  return state ^ (state >> 31);
}

// Floating values lie between 2^-4 and 2^4 in size, as activations do, and use every bit of the mantissa.
template <typename Format>
CASTLINT_SHARED typename Format::Bits noise_value(uint64_t seed, uint64_t index) {
  using Bits = typename Format::Bits;
  const uint64_t bits = random_bits(seed, index);
  if constexpr (Format::kFloating) {
    const uint64_t exponent = Format::kBias - 4 + (bits >> 56 & 7);
    return static_cast<Bits>((bits & (Format::kSign | (Format::kSmallestNormal - 1))) | exponent << Format::kMantissa);
  } else {
    return static_cast<Bits>(bits) & Format::kUsed;
  }
}

template <typename Format>
CASTLINT_SHARED typename Format::Bits operand_value(CastlintPattern pattern, uint64_t start, uint64_t index) {
  if (pattern == CastlintPattern::Noise) return noise_value<Format>(start, index);
  if (pattern == CastlintPattern::Edges) return edge_value<Format>(start + index);
  if constexpr (Format::kFloating) return static_cast<typename Format::Bits>(start + index);
  return Format::whole(start + index, false);
}

template <typename Format>
CASTLINT_SHARED void fill_lane(void* data, uint64_t count, CastlintPattern pattern, uint64_t start, Lane lane) {
  constexpr int kSize = Vector<Format>::kSize;
  const uint64_t vectors = is_aligned(data) ? count / kSize : 0;
  for (uint64_t at = lane.index; at < vectors; at += lane.count) {
    Vector<Format> vector;
    for (int item = 0; item < kSize; ++item)
      vector.items[item] = operand_value<Format>(pattern, start, at * kSize + item);
    static_cast<Vector<Format>*>(data)[at] = vector;
  }
  for (uint64_t at = vectors * kSize + lane.index; at < count; at += lane.count)
    static_cast<typename Format::Bits*>(data)[at] = operand_value<Format>(pattern, start, at);
}

}  // namespace castlint::kernels
