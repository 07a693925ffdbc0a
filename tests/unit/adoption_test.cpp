#include <gmock/gmock.h>

#include "base/file_io.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string kImport = "import torch\n";
const std::string kFault = "x = torch.LongTensor([1])\n";
constexpr const char* kBaseline = ".castlint-baseline.json";

class Adopting : public testing::Test, protected Sandbox {};

TEST_F(Adopting, AnApplicationSaysHowManyWarningsItLeavesOut) {
  write("train.py", "if __name__ == \"__main__\":\n    pass\n");
  write("spare.py", kImport + "def narrow(x: torch.Tensor):\n    x.half()\n");
  EXPECT_EQ(run("check").out,
            "All checks passed!\nNo program of the project can meet 1 warning, which `--library` shows.\n");
  EXPECT_THAT(findings("--library"), ElementsAre("spare.py:3 CL409"));
  // The cache holds the warning, though its own file stays as it was.
  write("train.py", "import spare\n\nif __name__ == \"__main__\":\n    print(spare.narrow)\n");
  EXPECT_THAT(findings("spare.py"), ElementsAre("spare.py:3 CL409"));
}

TEST_F(Adopting, ABaselineSurvivesMovedLinesFormattingAndRenames) {
  write("a.py", kImport + kFault);
  EXPECT_EQ(run("check --write-baseline").out, ".castlint-baseline.json holds 1 finding.\n");
  write("a.py", kImport + "\n\nif 1:\n    y = torch.LongTensor(\n        [1],\n    )\n");
  EXPECT_EQ(run("check").out, "All checks passed!\nThe baseline hides 1 finding.\n");
  EXPECT_THAT(findings("--ignore-baseline"), ElementsAre("a.py:5 CL101"));
  write("b.py", kImport + kFault);
  EXPECT_THAT(findings(), ElementsAre("b.py:2 CL101"));
  std::filesystem::remove("a.py");
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Adopting, OfTwoEqualFindingsTheNewOneIsReportedAndFixed) {
  write("a.py", kImport + "a = 1\n" + kFault);
  run("check --write-baseline");
  write("a.py", kImport + kFault + "a = 1\n" + kFault);
  EXPECT_THAT(findings(), ElementsAre("a.py:2 CL101"));
  EXPECT_EQ(run("check --fix --validate off").status, 0);
  EXPECT_THAT(read("a.py"), testing::EndsWith("device=\"cpu\")\na = 1\n" + kFault));
}

TEST_F(Adopting, PruningDropsOnlyWhatThisRunCouldHaveFound) {
  for (const char* name : {"fixed.py", "gone.py", "broken.py", "other%\xFF.py"}) write(name, kImport + kFault);
  run("check --write-baseline");
  write("fixed.py", kImport + "y = torch.FloatTensor([2])\n");
  write("broken.py", kImport + "x = torch.LongTensor([1]\n");
  std::filesystem::remove("gone.py");
  EXPECT_THAT(run("check --prune-baseline --select CL2").out, HasSubstr("holds 3 findings; it held 4"));
  EXPECT_THAT(run("check --prune-baseline fixed.py broken.py").out, HasSubstr("holds 2 findings"));
  EXPECT_THAT(findings(), ElementsAre("fixed.py:2 CL101"));
}

TEST_F(Adopting, AVersion1BaselineStillMatches) {
  write(kBaseline, read_file(CASTLINT_SOURCE "/tests/programs/baseline-v1.json"));
  write("a.py", kImport + kFault + "a = 1\n" + kFault);
  EXPECT_THAT(findings(), ElementsAre("a.py:2 CL101"));
}

TEST_F(Adopting, ABaselineThatCannotBeReadIsAnErrorAndIsKept) {
  write("a.py", kImport + kFault);
  for (const char* text :
       {"{\"version\": 2, \"findings\": []}", "<<<<<<< HEAD", "{\"version\": 1, \"findings\": [1]}"}) {
    write(kBaseline, text);
    EXPECT_THAT(run("check").err, HasSubstr(kBaseline));
    EXPECT_EQ(run("check --write-baseline").status, 2);
    EXPECT_EQ(read(kBaseline), text);
  }
  EXPECT_THAT(run("check --baseline missing.json").err, HasSubstr("missing.json does not exist"));
}

TEST_F(Adopting, AddIgnoresWritesTrailingCommentsWhereOneCanStand) {
  write("a.py",
        "import torch\r\nx = torch.LongTensor([1])  # why\r\ny = torch.LongTensor([1])  # castlint: ignore[CL102]\r\nz "
        "= torch.LongTensor([1]), 'a\\\r\nb'\r\n");
  write("ds.yaml", "train_batch_size: 1\nfp16: {enabled: true}\nbf16: {enabled: true}\n");
  EXPECT_THAT(run("check --add-ignores").err, HasSubstr("a.py:4:5: CL101 is left"));
  EXPECT_THAT(
      read("a.py"),
      HasSubstr("# why  # castlint: ignore[CL101]\r\ny = torch.LongTensor([1])  # castlint: ignore[CL102, CL101]\r\n"));
  EXPECT_THAT(findings(), ElementsAre("a.py:4 CL101"));
}

TEST_F(Adopting, PerFileIgnores) {
  for (const char* name : {"a.py", "tests/b.py", "tests/deep/c.py"}) write(name, kImport + kFault);
  write("castlint.toml", "[per-file-ignores]\n\"tests/**\" = [\"CL1\"]\n");
  EXPECT_THAT(findings(), ElementsAre("a.py:2 CL101"));
  EXPECT_THAT(findings("--per-file-ignores !b.py:CL101"), ElementsAre("tests/b.py:2 CL101"));
  EXPECT_THAT(run("check --per-file-ignores a.py:CL1O1").err, HasSubstr("did you mean `CL101`"));
}

TEST_F(Adopting, ForceExcludeAppliesToNamedFiles) {
  write("dist/a.py", kImport + kFault);
  EXPECT_EQ(run("check dist/a.py").status, 1);
  EXPECT_EQ(run("check --force-exclude dist/a.py").status, 0);
}

TEST_F(Adopting, StandardInputStandsInForAFileOfTheProject) {
  write("kinds.py", kImport + "Make = torch.LongTensor\n");
  EXPECT_THAT(run("check --stdin-filename new.py -", false, "from kinds import Make\nMake([1])\n").out,
              HasSubstr("new.py:2:1"));
  const Result fixed = run("check --fix --validate off --stdin-filename kinds.py", false, kImport + kFault);
  EXPECT_EQ(fixed.out, kImport + "x = torch.tensor([1], dtype=torch.long, device=\"cpu\")\n");
  EXPECT_THAT(fixed.err, HasSubstr("Fixed 1 finding"));
  EXPECT_THAT(read("kinds.py"), Not(HasSubstr("tensor(")));
  EXPECT_EQ(run("check --fix -", false, "pass\n").out, "pass\n");
  EXPECT_THAT(run("check --stdin-filename ds.yaml", false,
                  "train_batch_size: 1\nfp16: {enabled: true}\nbf16: {enabled: true}\n")
                  .out,
              HasSubstr("CL501"));
}

TEST_F(Adopting, ACommentForAFindingInAnotherFileIsNotUnused) {
  write("kinds.py", kImport + "Make = torch.LongTensor  # castlint: ignore[CL101]\n");
  write("user.py", "from kinds import Make\nMake([1])\n");
  EXPECT_THAT(findings("--extend-select CL001 kinds.py"), IsEmpty());
}

TEST_F(Adopting, TheReportCanGoToAFile) {
  write("a.py", kImport + kFault);
  EXPECT_EQ(run("check -o report.txt").out, "");
  EXPECT_THAT(read("report.txt"), HasSubstr("CL101"));
  EXPECT_EQ(run("check -o missing/report.txt").status, 2);
}

}  // namespace
}  // namespace castlint
