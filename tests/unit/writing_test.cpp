#include <gmock/gmock.h>

#include "base/error.h"
#include "base/file_io.h"
#include "base/text.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBefore = "from torch import LongTensor\nif 1:\n\tx = LongTensor(\n\t\t[1]\n\t)  # note";
constexpr const char* kAfter =
    "import torch\nif 1:\n\tx = torch.tensor(\n\t\t[1],\n\t\tdtype=torch.long,\n\t\tdevice=\"cpu\",\n\t)  # note";

class Writing : public testing::Test, protected Sandbox {
 protected:
  std::string fixed(const std::string& bytes) {
    write("a.py", bytes);
    EXPECT_EQ(run("check --fix --validate off").status, 0);
    return read("a.py");
  }
};

TEST_F(Writing, KeepsLineEndingsAndAMissingFinalOne) {
  for (const char* newline : {"\n", "\r\n", "\r"})
    EXPECT_EQ(fixed(replace_all(kBefore, "\n", newline)), replace_all(kAfter, "\n", newline));
}

TEST_F(Writing, KeepsTheEncodingAndTheByteOrderMark) {
  for (const std::string start : {"\xEF\xBB\xBF", "# -*- coding: latin-1 -*-\n# caf\xE9\n",
                                  "#!/usr/bin/python\n# coding=gbk\n# \xD6\xD0\x81\x5C\n"}) {
    EXPECT_EQ(fixed(start + kBefore), start + kAfter);
  }
}

TEST_F(Writing, KeepsPermissionsAndLinks) {
  write("real.txt", kBefore);
  fs::permissions("real.txt", fs::perms(0750));
  fs::create_symlink("real.txt", "a.py");
  EXPECT_EQ(run("check --fix --validate off").status, 0);
  EXPECT_TRUE(fs::is_symlink("a.py"));
  EXPECT_EQ(read("real.txt"), kAfter);
  EXPECT_EQ(fs::status("real.txt").permissions(), fs::perms(0750));
}

TEST_F(Writing, FixesAFileOnceThoughItHasTwoNames) {
  write("a.py", kBefore);
  fs::create_symlink("a.py", "b.py");
  const Result result = run("check --fix --validate off");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(read("b.py"), kAfter);
}

TEST_F(Writing, LeavesAFileThatChangedSinceItWasRead) {
  write("a.py", "newer");
  EXPECT_THROW(replace_file("a.py", "older", "fixed"), Error);
  EXPECT_EQ(read("a.py"), "newer");
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 2) << "the temporary file was left";
}

TEST_F(Writing, TheDiffIsOneThatPatchApplies) {
  const std::string before =
      std::string("import torch\na = torch.LongTensor(2)\n") + std::string(9, '\n') + "b = torch.LongTensor(\n    2\n)";
  const std::string after = fixed(before);
  write("a.py", before);
  write("change.diff", run("check --diff").out);
  ASSERT_EQ(std::system("patch -s -p0 < change.diff"), 0);
  EXPECT_EQ(read("a.py"), after);
}

}  // namespace
}  // namespace castlint
