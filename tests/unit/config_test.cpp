#include <fmt/core.h>
#include <gmock/gmock.h>

#include "analyzer/config/config_parser.h"
#include "base/error.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Config, PositionsAreBytesWhateverComesBefore) {
  const SourceFile file("a.json",
                        "{\r\n\t\"é😀\": \"\\ud83d\\ude00 // no comment\" # comment\r\n\t\"b\": [1, true,],\r\n}");
  const ConfigNode root = parse_config(file);
  EXPECT_EQ(file.text(root.find("b")->at.span), "[1, true,]");
  EXPECT_EQ(file.text(root.find("é😀")->key_at.span), "\"é😀\"");
  EXPECT_TRUE(root.find("b")->children[1].is(true));
}

TEST(Config, MergedAndAliasedEntriesAreReadButNotEdited) {
  const SourceFile file("a.yaml", "base: &base {x: yes}\nuse:\n  <<: *base\n  y: 'no'\n");
  const ConfigNode root = parse_config(file);
  EXPECT_TRUE(root.find("use")->find("x")->is(true));
  EXPECT_FALSE(root.find("use")->find("x")->editable);
  EXPECT_TRUE(root.find("use")->find("y")->editable);
}

TEST(Config, AliasesAndNestingAreBounded) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  EXPECT_THROW(parse_config(SourceFile("a.yaml", bomb)), Error);
  EXPECT_THROW(parse_config(SourceFile("a.json", std::string(100000, '['))), Error);
}

TEST(Config, ABrokenFileIsSilentUntilAConfigNamesIt) {
  const Sandbox sandbox;
  sandbox.write("ds.json", "{\n\"fp16\": {\"enabled\": true]\n");
  sandbox.write("template.yaml", "{% if fp16 %}\n: [\n");
  EXPECT_EQ(sandbox.run("check").err, "");
  sandbox.write("launch.yaml",
                "distributed_type: DEEPSPEED\ndeepspeed_config: {deepspeed_config_file: ds.json, zero_stage: 2}\n");
  EXPECT_THAT(sandbox.run("check").err,
              HasSubstr("ds.json is named as a DeepSpeed config, and was not checked: line 2"));
  EXPECT_THAT(sandbox.findings(), ElementsAre("launch.yaml:2 CL503"));
}

TEST(Config, FixesKeepEveryOtherByte) {
  for (const std::string start : {"\xEF\xBB\xBF", "# caf\xE9\r\n"}) {
    const Sandbox sandbox;
    const std::string head = start + "distributed_type: MULTI_GPU\r\nnum_processes: 2\r\nmixed_precision: ";
    sandbox.write("a.yml", head + "no # why");
    EXPECT_THAT(sandbox.run("check --fix --unsafe-fixes --validate required").out,
                HasSubstr("1 not run, since they compute nothing"));
    EXPECT_EQ(sandbox.read("a.yml"), head + "'no' # why");
  }
}

TEST(Machines, AMessageNamesTheMachineAndBothChoices) {
  const Sandbox sandbox;
  sandbox.write("a.py", R"(import torch
backend = "nccl" if torch.cuda.device_count() > 1 else "gloo"
kind = "cuda" if torch.cuda.is_available() else "cpu"
torch.distributed.init_process_group(backend)
torch.distributed.init_device_mesh(kind, (1,))
)");
  const std::string report = sandbox.run("check").out;
  EXPECT_THAT(report, HasSubstr("with 1 GPU, the backend is gloo and the device type is cuda"));
  EXPECT_THAT(report, HasSubstr("the backend is gloo here"));
  EXPECT_THAT(report, HasSubstr("the device type is cuda here"));
}

}  // namespace
}  // namespace castlint
