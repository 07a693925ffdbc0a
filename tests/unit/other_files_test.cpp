// Findings that depend on files other than the one that they lie in.
#include <gmock/gmock.h>

#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kLibrary = R"(import torch
old = torch.LongTensor([1])
def is_kind(x, kind):
    return isinstance(x, kind)
def make(factory):
    return factory([1])
def embed(x):
    return torch.nn.functional.embedding(x, torch.ones(2, 2))
)";
const std::string kCaller = R"(import torch
from lib.tools import is_kind, make
is_kind(torch.ones(1), torch.float32)
make(torch.LongTensor)
)";

class OtherFiles : public testing::Test, protected Sandbox {
 protected:
  OtherFiles() {
    write(".git/HEAD", "");
    write("lib/__init__.py", "");
    write("lib/tools.py", kLibrary);
    write("train.py", kCaller);
  }
};

TEST_F(OtherFiles, OnlyTheFaultsThatANamedFileCausesAreReported) {
  write("other.py", "import lib.tools\n");
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(findings("train.py"), ElementsAre("lib/tools.py:4 CL201"));
    EXPECT_THAT(findings("other.py"), IsEmpty());
  }
  EXPECT_THAT(findings("train.py --extend-exclude lib"), IsEmpty());
  EXPECT_THAT(findings("train.py --per-file-ignores lib/*:CL2"), IsEmpty());
  write(".gitignore", "lib\n");
  EXPECT_THAT(findings("train.py"), IsEmpty());
}

TEST_F(OtherFiles, AFileThatIsNotNamedIsNotEdited) {
  write("train.py", "import torch\nfrom lib.tools import embed\nembed(torch.ones(2, 2))\n");
  ASSERT_THAT(run("check --diff --unsafe-fixes --select CL4").out, HasSubstr("lib/tools.py"));
  EXPECT_EQ(run("check train.py --fix --unsafe-fixes --validate off").status, 1);
  EXPECT_THAT(run("check train.py --add-ignores").err, HasSubstr("that file was not named"));
  EXPECT_EQ(read("lib/tools.py"), kLibrary);
}

TEST_F(OtherFiles, TheBaselineKeepsTheEntriesOfAFileThatIsNotNamed) {
  run("check train.py --write-baseline");
  EXPECT_THAT(findings("train.py"), IsEmpty());
  run("check --write-baseline");
  const std::string whole = read(".castlint-baseline.json");
  EXPECT_THAT(findings("train.py"), IsEmpty());
  for (const std::string flag : {"--prune-baseline", "--write-baseline"}) {
    run("check train.py " + flag);
    EXPECT_EQ(read(".castlint-baseline.json"), whole) << flag;
  }
}

TEST_F(OtherFiles, ANamedDeepSpeedConfigShowsWhatContradictsIt) {
  write("ds.json", R"({"bf16": {"enabled": true}})");
  write("run.py", "import transformers\ntransformers.TrainingArguments('o', bf16=False, deepspeed='ds.json')\n");
  write("launch.yaml",
        "distributed_type: DEEPSPEED\nmixed_precision: fp16\ndeepspeed_config:\n  deepspeed_config_file: ds.json\n");
  EXPECT_THAT(findings("ds.json"), ElementsAre("launch.yaml:2 CL505", "run.py:2 CL505"));
}

TEST_F(OtherFiles, AShellScriptWithoutAnExtensionIsNotTakenForPython) {
  write("build", "#!/usr/bin/env bash\r\nif true; then echo $1; fi\r\n");
  const Result result = run("check --force-exclude build lib/__init__.py");
  EXPECT_EQ(result.out + result.err, "All checks passed!\n");
}

TEST(SettingsFiles, TheCacheNoticesWhenOneComesChangesOrGoes) {
  const Sandbox sandbox;
  sandbox.write("main.py", R"(import json, torch
from accelerate import Accelerator
dtype = getattr(torch, json.load(open("settings.json"))["dtype"])
net = torch.nn.Linear(2, 2).to(dtype)
net, optimizer = Accelerator().prepare(net, torch.optim.AdamW(net.parameters()))
optimizer.step()
)");
  const auto after = [&](const std::string& name, const std::string& text) {
    sandbox.write(name, text);
    return sandbox.findings("main.py").size();
  };
  EXPECT_EQ(after("settings.json", R"({"dtype": "float16"})"), 0);
  EXPECT_EQ(after("run.sh", "accelerate launch --config_file launch.yaml main.py\n"), 0);
  EXPECT_EQ(after("launch.yaml", "distributed_type: MULTI_GPU\nmixed_precision: fp16\n"), 1);
  EXPECT_EQ(after("settings.json", R"({"dtype": "float32"})"), 0);
  EXPECT_EQ(after("settings.json", "\xEF\xBB\xBF{\"dtype\": \"float16\"}\r\n"), 1);
  EXPECT_EQ(after("launch.yaml", "distributed_type: FSDP\nmixed_precision: fp16\n"), 0);
  EXPECT_EQ(after("run.sh",
                  "\xEF\xBB\xBF"
                  "accelerate launch \\\r\n  --mixed_precision fp16 main.py\r\n"),
            1);
  std::filesystem::remove("settings.json");
  EXPECT_THAT(sandbox.findings("main.py"), IsEmpty());
}

TEST(SettingsFiles, TheCommentForAHeredocGoesOnTheLineThatOpensIt) {
  const Sandbox sandbox;
  const std::string body = "{\"fp16\": {\"enabled\": true},\r\n\"bf16\": {\"enabled\": true}}\r\nEOT\r\n";
  sandbox.write("run.sh", "cat > ds.json <<EOT\r\n" + body);
  EXPECT_EQ(sandbox.run("check --add-ignores").status, 0);
  EXPECT_EQ(sandbox.read("run.sh"), "cat > ds.json <<EOT  # castlint: ignore[CL501]\r\n" + body);
}

}  // namespace
}  // namespace castlint
