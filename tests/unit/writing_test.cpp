#include <gmock/gmock.h>
#include <sys/xattr.h>

#include <atomic>
#include <thread>

#include "base/error.h"
#include "base/file_io.h"
#include "base/signals.h"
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

TEST_F(Writing, KeepsTheAccessListAndGainsNoneFromTheFolder) {
  using namespace std::string_literals;
  // The owner and user 65534 may read and write; the group and others may not.
  const std::string list =
      "\2\0\0\0\1\0\6\0\xFF\xFF\xFF\xFF\2\0\6\0\xFE\xFF\0\0\4\0\0\0\xFF\xFF\xFF\xFF"
      "\x10\0\6\0\xFF\xFF\xFF\xFF\x20\0\0\0\xFF\xFF\xFF\xFF"s;
  const auto list_of = [](const char* path) {
    std::string value(200, '\0');
    value.resize(std::max<ssize_t>(getxattr(path, "system.posix_acl_access", value.data(), value.size()), 0));
    return value;
  };
  write("a.py", kBefore);
  write("b.py", kBefore);
  if (setxattr("a.py", "system.posix_acl_access", list.data(), list.size(), 0) != 0)
    GTEST_SKIP() << "this file system has no access lists";
  ASSERT_EQ(setxattr(".", "system.posix_acl_default", list.data(), list.size(), 0), 0);
  EXPECT_EQ(run("check --fix --validate off").status, 0);
  EXPECT_EQ(read("a.py"), kAfter);
  EXPECT_EQ(list_of("a.py"), list);
  EXPECT_EQ(list_of("b.py"), "");
}

TEST_F(Writing, FollowsNoLinkOutOfTheProjectOrIntoExcludedCode) {
  write("project/.git/HEAD", "");
  write("project/castlint.toml", "extend-exclude = ['vendor']");
  write("project/vendor/deep/ops.py", kBefore);
  write("outside.py", kBefore);
  fs::create_symlink("vendor/deep/ops.py", "project/ops.py");
  fs::create_symlink("../outside.py", "project/model.py");
  EXPECT_THAT(findings("project"), testing::ElementsAre("project/model.py:3 CL101"));
  for (const std::string command : {"--fix project", "--fix project/model.py", "--add-ignores project"}) {
    EXPECT_THAT(run("check --validate off " + command).err, testing::HasSubstr("a link leads it out of the project"));
    EXPECT_EQ(read("outside.py"), kBefore);
    EXPECT_EQ(read("project/vendor/deep/ops.py"), kBefore);
  }
}

TEST_F(Writing, ASignalWaitsUntilTheFileIsInPlace) {
  static std::atomic<int> received = 0;
  const auto earlier = std::signal(SIGTERM, [](int) { ++received; });
  {
    const DeferredSignals deferred;
    std::thread([] { std::raise(SIGTERM); }).join();
    EXPECT_EQ(received, 0);
  }
  EXPECT_EQ(received.exchange(0), 1);
  std::signal(SIGTERM, earlier);
}

TEST_F(Writing, IgnoreCommentsStayOutOfStrings) {
  const std::string yaml =
      "a: {train_batch_size: 8, fp16: {enabled: true}, bf16: {enabled: true}, job_name: \"must be\n  short\"}\n";
  write("a.yaml", yaml);
  write("a.py", "import torch\nprint(torch.LongTensor([1]), 'castlint: ignore[x]')\n");
  EXPECT_THAT(run("check --add-ignores").err, testing::HasSubstr("is left, since no comment could be put there"));
  EXPECT_EQ(read("a.yaml"), yaml);
  EXPECT_THAT(read("a.py"), testing::HasSubstr("'castlint: ignore[x]')  # castlint: ignore[CL101]"));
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
