#include <gmock/gmock.h>

#include "driver/settings.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

class LineLength : public testing::Test, protected Sandbox {
 protected:
  uint32_t in(const std::string& folder, const Invocation& invocation = {}) const {
    return SettingsResolver(invocation).in(root() / folder).analysis.line_length;
  }
};

TEST_F(LineLength, IsTheNearestThatRuffOrBlackIsGiven) {
  write("a/b/main.py", "");
  EXPECT_EQ(in("a/b"), 88);
  write("pyproject.toml", "[tool.black]\nline_length = '110'\n");
  EXPECT_EQ(in("a/b"), 110);
  write("pyproject.toml", "[tool.black]\nline-length = 110\n[tool.ruff]\nline-length = 100\n");
  EXPECT_EQ(in("a/b"), 100);
  write("ruff.toml", "line-length = 105\n");
  EXPECT_EQ(in("a/b"), 105);
  write("a/.ruff.toml", "extend = '../styles/narrow.toml'\n");
  write("styles/narrow.toml", "line-length = 70\n");
  EXPECT_EQ(in("a/b"), 70);
  write("styles/narrow.toml", "extend = 'narrow.toml'\n");
  EXPECT_EQ(in("a/b"), 105);
  EXPECT_EQ(in("a/b", {.isolated = true}), 88);
  write("a/.git/HEAD", "");
  EXPECT_EQ(in("a/b"), 88) << "another repository has a style of its own";
}

TEST_F(LineLength, TheSettingBeatsThemAndTheFlagBeatsIt) {
  write("a/pyproject.toml", "[tool.ruff]\nline-length = 100\n");
  write("castlint.toml", "line-length = 79\n");
  EXPECT_EQ(in("a"), 79);
  EXPECT_EQ(in("a", {.options = {.line_length = 60}}), 60);
}

TEST_F(LineLength, MustBeAWholeNumberAboveZero) {
  EXPECT_EQ(run("check --line-length 0").status, 2);
  EXPECT_EQ(run("check --line-length 100").status, 0);
  for (const std::string value : {"0", "-3", "'88'", "8.5", "99999999999"}) {
    write("castlint.toml", "\nline-length = " + value);
    EXPECT_THAT(run("check").err, testing::HasSubstr("line 2: `line-length` must be a whole number above 0")) << value;
  }
}

}  // namespace
}  // namespace castlint
