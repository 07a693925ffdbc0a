#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/file_io.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Gating : public testing::Test {
 protected:
  static constexpr const char* kOld = "import torch\nids = torch.LongTensor([1])\n";
  static constexpr const char* kFault = "import torch\nx = torch.ones(2).cuda() + torch.ones(2)\n";

  Sandbox box_;
};

TEST_F(Gating, WhatAHelperChoseUnderAnOpenTestIsOnlyAWarning) {
  const auto status_with = [&](const std::string& test) {
    box_.write("images.py", "import torch\n\n\ndef load(picture):\n    if " + test +
                                ":\n        return torch.zeros(4, dtype=torch.float16)\n    raise ValueError\n\n\n"
                                "def train(picture):\n    return torch.ones(4)[load(picture)]\n");
    EXPECT_THAT(box_.run("check images.py").out, HasSubstr("CL407"));
    return box_.run("check images.py --fail-on error").status;
  };
  EXPECT_EQ(status_with("True"), 1);
  EXPECT_EQ(status_with("picture.mode == 'I'"), 0);
}

TEST_F(Gating, FailOnAndSeverityDecideTheStatus) {
  box_.write("old.py", kOld);
  EXPECT_EQ(box_.run("check").status, 1);
  EXPECT_EQ(box_.run("check --fail-on error").status, 0);
  EXPECT_EQ(box_.run("check --fail-on error --severity CL1:error").status, 1);
  box_.write("a.py", kFault);
  box_.write("castlint.toml", "fail-on = \"error\"\n");
  EXPECT_EQ(box_.run("check").status, 1);
  EXPECT_EQ(box_.run("check --fail-on never").status, 0);
  const std::string report = box_.run("check").out;
  EXPECT_LT(report.find("warning[CL101]"), report.find("error[CL309]"));
  box_.write("castlint.toml", "fail-on = \"error\"\n[severity]\nCL3 = \"error\"\nmixed-devices = \"warning\"\n");
  EXPECT_EQ(box_.run("check").status, 0);
  EXPECT_THAT(box_.run("check --output-format github").out, Not(HasSubstr("::error")));
  EXPECT_THAT(box_.run("check --severity CL101:fatal").err, HasSubstr("CODE:error or CODE:warning"));
}

TEST_F(Gating, StaleCastsAreAnErrorOnlyForAWholeModel) {
  for (const auto& [trained, status] : {std::pair("layer.parameters()", 1), {"picked_params", 0}}) {
    box_.write("train.py", std::string("import torch\n"
                                       "def train(layer, batches, picked_params):\n"
                                       "    optimizer = torch.optim.AdamW(") +
                               trained +
                               ")\n"
                               "    with torch.autocast('cuda', dtype=torch.bfloat16):\n"
                               "        for batch in batches:\n"
                               "            layer(batch).backward()\n"
                               "            optimizer.step()\n");
    const auto run = box_.run("check --fail-on error");
    EXPECT_THAT(run.out, HasSubstr("CL414"));
    EXPECT_EQ(run.status, status);
  }
}

TEST_F(Gating, OnlyFixableRulesAreFixed) {
  box_.write("old.py", kOld);
  for (const std::string flag : {"--unfixable CL1", "--fixable CL2"}) {
    EXPECT_THAT(box_.run("check --fix --validate off " + flag).out, Not(HasSubstr("[*]")));
    EXPECT_EQ(box_.read("old.py"), kOld);
  }
  box_.write("a.py", kFault);
  const Sandbox::Result result = box_.run("check --fix-only --validate off --unfixable CL1 --fixable CL101");
  EXPECT_EQ(std::pair(result.status, result.out), std::pair(0, std::string("Fixed 1 finding (1 not validated).\n")));
}

TEST_F(Gating, AFileIsLaidOverTheOneThatItExtends) {
  box_.write("castlint.toml", "ignore = [\"CL101\", \"CL309\"]\nextend-exclude = [\"team/vendored\"]\n");
  box_.write("team/castlint.toml", "extend = \"../castlint.toml\"\nextend-select = [\"CL101\"]\n");
  for (const char* name : {"old.py", "team/old.py", "team/vendored/old.py"}) box_.write(name, kOld);
  box_.write("team/a.py", kFault);
  EXPECT_THAT(box_.findings(), ElementsAre("team/old.py:2 CL101"));
  EXPECT_EQ(box_.run("check --show-files team").out, "team/a.py\nteam/old.py\n");
  EXPECT_THAT(box_.run("check --show-settings team").out,
              testing::AllOf(HasSubstr("\"CL101\",\"CL102\""), HasSubstr("team/vendored")));
  EXPECT_THAT(box_.run("check -v team").err, HasSubstr("team/castlint.toml"));
  box_.write("castlint.toml", "extend = \"team/castlint.toml\"\n");
  EXPECT_THAT(box_.run("check").err, HasSubstr("extends itself"));
}

TEST_F(Gating, WhatWasNotCheckedNeverPasses) {
  box_.write("model.pt", "PK");
  box_.write("ds.json", "{\"zero_optimization\": {}, \"fp16\": ");
  box_.write("chart.yaml", "precision: {{ .Values }: [");
  box_.write(".clang-format", "---\nBasedOnStyle: Google\n");
  box_.write("a.py", "x = 1\n");
  for (const std::string name : {"model.pt", "ds.json", "chart.yaml"}) {
    const Sandbox::Result named = box_.run("check -q a.py " + name);
    EXPECT_EQ(std::pair(named.status, named.out), std::pair(1, std::string())) << name;
    EXPECT_THAT(named.err, HasSubstr("error: " + name + " was not checked: "));
  }
  const Sandbox::Result hook = box_.run("check --force-exclude a.py model.pt chart.yaml .clang-format");
  EXPECT_EQ(std::tuple(hook.status, hook.out, hook.err), std::tuple(0, "All checks passed!\n", ""));
  EXPECT_THAT(box_.run("check").err, HasSubstr("warning: ds.json was not checked"));
  box_.write("ds.json", "{}");
  box_.write("demo.ipynb", "version https://git-lfs.github.com/spec/v1\n");
  const Sandbox::Result pointer = box_.run("check");
  EXPECT_EQ(std::pair(pointer.status, pointer.out),
            std::pair(0, std::string("1 part was skipped: see the warnings.\n")));
}

TEST_F(Gating, PruningKeepsTheEntriesOfAConfigThatDoesNotParse) {
  box_.write("ds.json", R"({"train_batch_size": 8, "fp16": {"enabled": true}, "bf16": {"enabled": true}})");
  box_.run("check --write-baseline");
  box_.write("ds.json", R"({"train_batch_size": 8, "fp16": {"enabled": )");
  EXPECT_THAT(box_.run("check --prune-baseline").out, HasSubstr("holds 1 finding"));
}

TEST_F(Gating, APackageIsCheckedWhateverItsName) {
  for (const char* name : {"dist/built.py", "engine/dist/__init__.py"}) box_.write(name, kOld);
  EXPECT_THAT(box_.findings(), ElementsAre("engine/dist/__init__.py:2 CL101"));
}

TEST_F(Gating, ADiffSendsNoEscapesToATerminal) {
  box_.write("a b.py", std::string(kOld) + "# \x1b]0;title\x07\n");
  EXPECT_THAT(box_.run("check --diff").out, testing::AllOf(HasSubstr("--- a b.py\t\n"), HasSubstr("\x1b]0;")));
  EXPECT_THAT(box_.run("check --diff", true).out, Not(HasSubstr("\x1b]0;")));
}

TEST_F(Gating, ALongSharedFixIsListedOnce) {
  std::string code =
      "import torch\ncuda = torch.cuda.is_available()\nTensor = torch.cuda.FloatTensor if cuda else "
      "torch.FloatTensor\n";
  for (int use = 0; use < 30; ++use) code += "print(Tensor([1.0]))\n";
  box_.write("a.py", code);
  const nlohmann::json found = nlohmann::json::parse(box_.run("check --output-format json").out);
  EXPECT_GT(found[0]["fix"]["edits"].size(), 30);
  EXPECT_EQ(found[29]["fix"]["edits"].size(), 0);
  EXPECT_EQ(found[29]["fix"]["edits_at"], found[0]["fingerprint"]);
  EXPECT_THAT(box_.run("check --output-format rdjson").out, Not(HasSubstr("suggestions")));
}

TEST_F(Gating, SarifCountsFromOneBaseAndIsCutErrorsFirst) {
  std::string many = "import torch\n";
  for (int file = 0; file < 500; ++file) many += "torch.LongTensor(n)\n";
  for (int file = 0; file < 50; ++file) box_.write("one/m" + std::to_string(file) + ".py", many);
  box_.write("two/a.py", kFault);
  for (const char* name : {"one/.git/HEAD", "two/.git/HEAD"}) box_.write(name, "");
  const Sandbox::Result result = box_.run("check --output-format sarif one two");
  const nlohmann::json results = nlohmann::json::parse(result.out)["runs"][0]["results"];
  EXPECT_EQ(results.size(), 25'000);
  EXPECT_EQ(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "two/a.py");
  EXPECT_THAT(result.err, HasSubstr("25000 of 25001"));
}

TEST_F(Gating, TheSchemaFileIsUpToDate) {
  EXPECT_EQ(box_.run("schema").out, read_file(CASTLINT_SOURCE "/castlint.schema.json"))
      << "run `castlint schema > castlint.schema.json`";
}

}  // namespace
}  // namespace castlint
