#pragma once

// Compares two buffers in one pass. Equal memory costs only its loads; the arithmetic is for elements that differ.

#include "formats.h"

namespace castlint::kernels {

template <typename T>
CASTLINT_SHARED void raise_to(T& largest, T value) {
  if (value > largest) largest = value;
}

CASTLINT_SHARED void merge(CastlintComparison& total, const CastlintComparison& part) {
  total.differing += part.differing;
  total.nan_mismatches += part.nan_mismatches;
  total.infinity_mismatches += part.infinity_mismatches;
  if (part.first < total.first) total.first = part.first;
  raise_to(total.ulp, part.ulp);
  raise_to(total.absolute, part.absolute);
  raise_to(total.relative, part.relative);
}

template <typename Format>
CASTLINT_SHARED void compare_element(typename Format::Bits a, typename Format::Bits b, uint64_t index,
                                     CastlintComparison& found) {
  if (a == b) return;
  ++found.differing;
  if (index < found.first) found.first = index;
  if constexpr (Format::kFloating) {
    if (Format::is_nan(a) || Format::is_nan(b)) {
      found.nan_mismatches += Format::is_nan(a) != Format::is_nan(b) ? 1 : 0;
      return;
    }
    if (Format::is_infinite(a) || Format::is_infinite(b)) {
      ++found.infinity_mismatches;
      return;
    }
  }
  const uint64_t apart = static_cast<uint64_t>(Format::rank(a)) - static_cast<uint64_t>(Format::rank(b));
  const uint64_t steps = Format::rank(a) > Format::rank(b) ? apart : 0 - apart;
  const double error = Format::kFloating ? fabs(Format::decode(a) - Format::decode(b)) : static_cast<double>(steps);
  raise_to(found.ulp, steps);
  raise_to(found.absolute, error);
  if (error > 0) raise_to(found.relative, error / fabs(Format::decode(a)));
}

struct alignas(16) Block {
  uint64_t low;
  uint64_t high;
};

CASTLINT_SHARED Block load_block(const void* buffer, uint64_t index) {
#ifdef __CUDA_ARCH__
  const ulonglong2 loaded = __ldcs(static_cast<const ulonglong2*>(buffer) + index);  // read once, so not cached
  return {loaded.x, loaded.y};
#else
  Block block;
  __builtin_memcpy(&block, static_cast<const Block*>(buffer) + index, sizeof block);
  return block;
#endif
}

template <typename Format>
CASTLINT_SHARED CastlintComparison compare_lane(const void* a, const void* b, uint64_t count, Lane lane) {
  using Bits = typename Format::Bits;
  constexpr int kSize = Vector<Format>::kSize;
  constexpr int kInFlight = 4;  // blocks of each buffer that a thread asks for before it looks at one
  CastlintComparison found;
  const auto compare_range = [&](uint64_t begin, uint64_t end, uint64_t step) {
    for (uint64_t at = begin; at < end; at += step)
      compare_element<Format>(static_cast<const Bits*>(a)[at], static_cast<const Bits*>(b)[at], at, found);
  };
  const uint64_t blocks = is_aligned(a) && is_aligned(b) ? count / kSize : 0;
  for (uint64_t at = lane.index; at < blocks; at += kInFlight * lane.count) {
    uint64_t difference = 0;
    for (int step = 0; step < kInFlight; ++step) {
      // Past the end the first block is read again, so that no load waits behind a branch.
      const uint64_t block = at + step * lane.count < blocks ? at + step * lane.count : at;
      const Block left = load_block(a, block);
      const Block right = load_block(b, block);
      difference |= (left.low ^ right.low) | (left.high ^ right.high);
    }
    for (int step = 0; difference != 0 && step < kInFlight; ++step) {
      const uint64_t block = at + step * lane.count;
      if (block < blocks) compare_range(block * kSize, (block + 1) * kSize, 1);
    }
  }
  compare_range(blocks * kSize + lane.index, count, lane.count);
  return found;
}

}  // namespace castlint::kernels
