#include "base/line_diff.h"

#include <gtest/gtest.h>

namespace castlint {
namespace {

TEST(LineDiff, ALongFileWhoseEveryLineChangedIsAligned) {
  constexpr int kLines = 200000;
  std::string before;
  std::string after;
  for (int row = 0; row < kLines; ++row) {
    before += "old " + std::to_string(row) + "\n";
    after += "new " + std::to_string(row) + "\n";
  }
  const std::vector<DiffLine> lines = align_lines(before += "same\n", after += "same\n");
  EXPECT_EQ(lines.size(), 2 * kLines + 1);
  EXPECT_EQ(lines[kLines].text, "new 0\n");
  EXPECT_EQ(lines.back().mark, ' ');
}

}  // namespace
}  // namespace castlint
