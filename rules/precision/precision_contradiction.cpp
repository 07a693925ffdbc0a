#include <fmt/core.h>

#include "base/text.h"
#include "rules/precision/launchers.h"

namespace castlint::rules::precision_contradiction {
namespace {

constexpr const char* kHelp = "write \"auto\" in the DeepSpeed config, or make the two agree";

// The Trainer and Accelerate do not know the section `bfloat16`.
const ConfigNode* launcher_switch(const ConfigNode& deepspeed, std::string_view precision) {
  return deepspeed.find(precision) != nullptr ? precision_switch(deepspeed, precision) : nullptr;
}

void check_mode(std::string_view mode, Location place, const ConfigNode& deepspeed, Reporter& reporter) {
  const char* other = mode == "fp16" ? "bf16" : mode == "bf16" ? "fp16" : nullptr;
  const ConfigNode* enabled = other != nullptr ? launcher_switch(deepspeed, other) : nullptr;
  if (enabled == nullptr || !enabled->truth) return;
  reporter
      .report(place, fmt::format("Accelerate raises: the mode is {}, and the DeepSpeed config enables {}", mode, other))
      .note(enabled->entry(), fmt::format("{} is enabled here", other))
      .help("set the precision only in the DeepSpeed config");
}

void check_config(const ConfigNode& map, Reporter& reporter) {
  const DeepSpeedLaunch launch = deepspeed_launch(map, reporter.configs());
  if (launch.file != nullptr && launch.precision != nullptr)
    check_mode(launch.mode, launch.precision->entry(), *launch.file, reporter);
}

void check_flags(const Event& call, const ConfigNode& deepspeed, Context& context) {
  for (const std::string precision : {"fp16", "bf16"}) {
    ValueRef flag = call.arguments.value(precision);
    ValueRef full_eval = call.arguments.value(precision + "_full_eval");
    const ConfigNode* enabled = launcher_switch(deepspeed, precision);
    if (flag == nullptr || enabled == nullptr || !flag->is_constant(Kind::Bool) || enabled->is(flag->integer != 0))
      continue;
    if (enabled->truth && (call.arguments.spread() || (full_eval != nullptr && full_eval->number() != 0.0))) continue;
    context
        .report(call.site,
                fmt::format("the Trainer raises: `{0}` is {1} here, and the DeepSpeed config {2} it", precision,
                            enabled->truth ? "off" : "on", enabled->truth ? "enables" : "disables"))
        .note(enabled->entry(), "the DeepSpeed config says this")
        .help(kHelp);
  }
}

void check(const Event& call, Context& context) {
  const Argument* mode = accelerator_mode(call);
  if (const Event* plugin = mode != nullptr ? deepspeed_plugin(call, context) : nullptr) {
    const std::optional<ConfigNode> config = named_config(*plugin, plugin->arguments.value(0, "hf_ds_config"), context);
    if (config) check_mode(lowercase(mode->value->text), call.site.location(), *config, context);
  }
  // TRL's SFTConfig and its kin are TrainingArguments too.
  ValueRef given = call.arguments.value("deepspeed");
  const std::string_view name = given != nullptr && !call.indirect ? call.node()[0].text() : "";
  if (!name.ends_with("Arguments") && !name.ends_with("Config")) return;
  if (const std::optional<ConfigNode> config = named_config(call, given, context)) check_flags(call, *config, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL505",
    .name = "precision-contradiction",
    .severity = Severity::Error,
    .supersedes = "CL503",
    .events = on({EventKind::Call}),
    .calls = Calls::WithKeywords,
    .check = check,
    .check_config = check_config,
    .summary = "Explicit flags or a launcher's mode contradict the DeepSpeed config that they name.",
    .explanation =
        R"(The Trainer and Accelerate fill in "auto", and raise for a literal that disagrees with them. Flags that are left at
their defaults are not reported. A file's name is looked up from the naming file's folder and from each above it in
the project.)",
    .bad = R"(from transformers import TrainingArguments

arguments = TrainingArguments("runs", fp16=False, deepspeed={"fp16": {"enabled": True}})
)",
    .good = R"(from transformers import TrainingArguments

arguments = TrainingArguments("runs", fp16=False, deepspeed={"fp16": {"enabled": "auto"}})
)",
};

}  // namespace castlint::rules::precision_contradiction
