// The host runs the kernels as one thread. These tests run them as the grid of a GPU does, one thread after another.

#include <gtest/gtest.h>

#include <random>

#include "../../gpu_validate/kernels/compare.h"
#include "../../gpu_validate/kernels/fill.h"

namespace castlint::kernels {
namespace {

using Half = Floating<uint16_t, 10>;

TEST(Kernels, EveryGridGivesWhatOneThreadGives) {
  std::mt19937 draw(0);
  for (int round = 0; round < 300; ++round) {
    const uint64_t count = draw() % 3000 + 1;
    const uint64_t threads = draw() % 70 + 1;
    const size_t offset = draw() % 2;  // breaks the alignment
    std::vector<uint16_t> a(count + offset);
    std::vector<uint16_t> b(count + offset);
    fill_lane<Half>(&a[offset], count, CastlintPattern::Noise, round, {});
    for (uint64_t lane = 0; lane < threads; ++lane)
      fill_lane<Half>(&b[offset], count, CastlintPattern::Noise, round, {lane, threads});
    ASSERT_EQ(a, b);
    for (int planted = 0; planted < 20; ++planted) b[offset + draw() % count] = draw();
    CastlintComparison wanted;
    for (uint64_t at = 0; at < count; ++at) compare_element<Half>(a[offset + at], b[offset + at], at, wanted);
    CastlintComparison found;
    for (uint64_t lane = 0; lane < threads; ++lane)
      merge(found, compare_lane<Half>(&a[offset], &b[offset], count, {lane, threads}));
    const auto fields = [](const CastlintComparison& one) {
      return std::tuple(one.differing, one.first, one.nan_mismatches, one.infinity_mismatches, one.ulp, one.absolute,
                        one.relative);
    };
    ASSERT_EQ(fields(found), fields(wanted));
  }
}

}  // namespace
}  // namespace castlint::kernels
