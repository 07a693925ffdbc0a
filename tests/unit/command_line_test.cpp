#include <gmock/gmock.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kLegacy = "import torch\nx = torch.LongTensor([1])\n";
constexpr const char* kTwoRules = "import torch\nx = torch.LongTensor([1])\ny = torch.Tensor(2, dtype=torch.half)\n";

class CommandLine : public testing::Test, protected Sandbox {};

TEST_F(CommandLine, ExitStatusSaysWhatRemains) {
  write("a.py", kLegacy);
  EXPECT_EQ(run("check").status, 1);
  EXPECT_EQ(run("check --exit-zero").status, 0);
  EXPECT_EQ(run("check --diff").status, 1);
  EXPECT_EQ(read("a.py"), kLegacy);
  EXPECT_EQ(run("check --fix --validate off").status, 0);
  EXPECT_EQ(run("check").out, "All checks passed!\n");
  EXPECT_EQ(run("check --diff").status, 0);
  write("a.py", kLegacy);
  EXPECT_EQ(run("check --fix --validate off --exit-non-zero-on-fix").status, 1);
  for (const char* usage :
       {"", "check --bogus", "check --output-format xml", "check --torch-version new", "rule CL999"})
    EXPECT_EQ(run(usage).status, 2) << usage;
}

TEST_F(CommandLine, NoFilesIsOnlyAWarning) {
  const Result result = run("check");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("no files"));
}

TEST_F(CommandLine, BadFilesAreNamedAndTheRestChecked) {
  write("good.py", kLegacy);
  write("binary.py", std::string("\0\1", 2));
  write("latin.py", "x = 1\ny = '\xE9'\n");
  write("broken.py", std::string(kLegacy) + "def f():\n    x = = 1\n");
  mkfifo("pipe.py", 0600);
  std::filesystem::create_directory_symlink(".", "loop");
  const Result result = run("check --output-format concise . missing.py");
  EXPECT_EQ(result.status, 1);
  for (const char* cause :
       {"binary.py was not checked: it is not text", "latin.py was not checked: line 2 is not valid UTF-8",
        "pipe.py was not checked: it is not a regular file", "missing.py was not checked: No such file",
        "broken.py:4:9: `f` was not checked: invalid syntax"}) {
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  EXPECT_THAT(findings(), ElementsAre("broken.py:2 CL101", "good.py:2 CL101"));
  EXPECT_THAT(run("check --fix --validate off").err,
              HasSubstr("broken.py was not fixed: it has a syntax error at line 4"));
  EXPECT_THAT(findings(), ElementsAre("broken.py:2 CL101"));
}

TEST_F(CommandLine, TheMoreSpecificSelectorWinsAndFlagsBeatTheFile) {
  write("a.py", kTwoRules);
  EXPECT_THAT(findings("--select CL107"), ElementsAre("a.py:3 CL107"));
  EXPECT_THAT(findings("--ignore CL1 --select failing-constructor"), ElementsAre("a.py:3 CL107"));
  EXPECT_THAT(findings("--ignore CL107"), ElementsAre("a.py:2 CL101", "a.py:3 CL101"));
  write("pyproject.toml", "[tool.castlint]\nignore = ['CL101']\n");
  EXPECT_THAT(findings(), ElementsAre("a.py:3 CL107"));
  EXPECT_THAT(findings("--select CL101,CL107"), ElementsAre("a.py:2 CL101", "a.py:3 CL107"));
  EXPECT_THAT(findings("--isolated"), ElementsAre("a.py:2 CL101", "a.py:3 CL107"));
}

TEST_F(CommandLine, EachFileTakesItsNearestSettings) {
  write("a.py", kLegacy);
  write("old/b.py", kLegacy);
  write("old/castlint.toml", "select = ['CL2']\n");
  write("old/pyproject.toml", "[tool.castlint]\nselect = ['ALL']\n");
  write("other/c.py", kLegacy);
  write("other/pyproject.toml", "[project]\nname = 'other'\n");
  EXPECT_THAT(findings(), ElementsAre("a.py:2 CL101", "other/c.py:2 CL101"));
  EXPECT_THAT(findings("--config old/castlint.toml"), IsEmpty());
}

TEST_F(CommandLine, BadSettingsAreNamedWithASuggestion) {
  const std::pair<const char*, const char*> faults[] = {
      {"\nselct = []", "castlint.toml: line 2: unknown setting `selct`; did you mean `select`?"},
      {"select = ['legacy-nw']", "unknown rule `legacy-nw`; did you mean `legacy-new`?"},
      {"torch-version = 2.4", "`torch-version` must be a string in quotes"},
      {"validate = 'yes'", "`validate` must be one of auto, required, off"},
      {"select = [", "castlint.toml: line 1:"},
  };
  for (const auto& [settings, message] : faults) {
    write("castlint.toml", settings);
    const Result result = run("check --exit-zero");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

TEST_F(CommandLine, IgnoredFilesAreCheckedOnlyWhenNamed) {
  for (const char* name :
       {"a.py", "out/b.py", "gen_c.py", "gen_keep.py", "deep/x/d.py", ".venv/e.py", "vendor/f.py", "sub/g.py", "h.py"})
    write(name, kLegacy);
  write(".gitignore", "out/\r\ngen_*.py\n!gen_keep.py\n/deep/**/d.py\n");
  write("sub/.gitignore", "g.py\n");
  write(".ignore", "h.py\n");
  write("castlint.toml", "extend-exclude = ['vendor']\n");
  EXPECT_THAT(findings(), ElementsAre("a.py:2 CL101", "gen_keep.py:2 CL101"));
  EXPECT_THAT(findings("out vendor/f.py"), ElementsAre("out/b.py:2 CL101", "vendor/f.py:2 CL101"));
  EXPECT_EQ(findings("--no-respect-gitignore").size(), 7);
}

TEST_F(CommandLine, OneFileIsCheckedInTheLightOfItsProject) {
  write("kinds.py", "import torch\nTYPES = (torch.tensor,)\nx = torch.LongTensor([1])\n");
  write("use.py",
        "from kinds import TYPES\ndef f(x):\n    return isinstance(x, TYPES)\ndef g(make):\n    return make(2, 3)\n");
  write("caller.py", "import torch\nfrom use import g\ng(torch.tensor)\n");
  EXPECT_THAT(findings("use.py"), ElementsAre("use.py:3 CL201", "use.py:5 CL108"));
}

TEST_F(CommandLine, FullFormatShowsErrorsLastWithTheirDerivation) {
  write("a.py", "import torch\nx = torch.LongTensor([1])\nKINDS = torch.tensor\nisinstance(x, KINDS)\n");
  EXPECT_EQ(run("check").out,
            R"(warning[CL101]: [*] `torch.LongTensor` is a legacy tensor constructor
 --> a.py:2:5
2 | x = torch.LongTensor([1])
  |     ^^^^^^^^^^^^^^^^^^^^^
  = help: use `torch.tensor` with `dtype=` and `device=`
  = fix: x = torch.tensor([1], dtype=torch.long, device="cpu")

error[CL201]: `isinstance` raises TypeError: `KINDS` is the function `torch.tensor`, which is not a type
 --> a.py:4:1
4 | isinstance(x, KINDS)
  | ^^^^^^^^^^^^^^^^^^^^
 ::: a.py:3:9
3 | KINDS = torch.tensor
  |         ------------ this is the function `torch.tensor`
  = help: test the tensor's `dtype`

Found 2 findings (1 error, 1 warning).
[*] 1 fixable with `--fix`.
)");
  EXPECT_THAT(run("check", true).out, HasSubstr("\x1b[1;31merror[CL201]:"));
  EXPECT_THAT(run("check --output-format concise").out, HasSubstr("a.py:2:5: CL101 [*] `torch.LongTensor` is"));
  EXPECT_THAT(run("check --statistics").out,
              HasSubstr("1\tCL101\t[*] legacy-constructor\n1\tCL201\t[ ] isinstance-of-factory\nLimits met"));
}

TEST_F(CommandLine, TextFromAFileCannotDriveTheTerminal) {
  write("a.py", "import torch\nx = torch.LongTensor([1])  # \x1b[2J {0}\n");
  EXPECT_THAT(run("check").out, testing::AllOf(Not(HasSubstr("\x1b")), HasSubstr("[2J {0}")));
}

TEST_F(CommandLine, JsonCountsCodePointsAndHoldsWholeFixes) {
  write("a.py", "from torch import LongTensor\ns = '\xF0\x9F\x98\x80'; x = LongTensor([1])\n");
  const nlohmann::json finding = nlohmann::json::parse(run("check --output-format json").out).at(0);
  EXPECT_EQ(finding["location"], nlohmann::json({{"row", 2}, {"column", 14}}));
  EXPECT_EQ(finding["severity"], "warning");
  EXPECT_EQ(finding["fix"]["applicability"], "safe");
  EXPECT_TRUE(finding["cell"].is_null() && finding["fix"]["validation"].is_null());
  std::vector<std::string> written;
  for (const nlohmann::json& edit : finding["fix"]["edits"]) written.push_back(edit["content"]);
  EXPECT_THAT(written, ElementsAre("import torch\n", "", "torch.tensor", ", dtype=torch.long, device='cpu'"));
}

TEST_F(CommandLine, RuleExplainsOneOrListsAll) {
  EXPECT_THAT(run("rule CL105").out, HasSubstr("# CL105 legacy-variable"));
  EXPECT_THAT(run("rule").out, HasSubstr("CL204  error    comparison-never-true"));
}

}  // namespace
}  // namespace castlint
