#include <fmt/core.h>

#include "base/text.h"
#include "fixers/config_edits.h"
#include "rules/precision/launchers.h"

namespace castlint::rules::deepspeed_auto_cast {
namespace {

constexpr const char* kSupplied =
    "Accelerate turns DeepSpeed's `auto_cast` on for fp16, and this release of DeepSpeed then casts token ids to "
    "float16 too";
constexpr const char* kRemedy = "upgrade DeepSpeed to 0.15.3, or give it an `fp16` section with `\"auto_cast\": false`";

bool halves_integers(const Reporter& reporter) {
  const VersionRange& pinned = reporter.versions().deepspeed;
  return pinned.all_before(kDeepSpeedCastsOnlyFloats) && !pinned.all_before(kDeepSpeedAutoCast);
}

void check_config(const ConfigNode& map, Reporter& reporter) {
  const DeepSpeedLaunch launch = deepspeed_launch(map, reporter.configs());
  if (launch.mode == "fp16" && launch.file_name == nullptr && halves_integers(reporter))
    reporter.report(launch.precision->entry(), kSupplied).help(kRemedy);

  const ConfigNode* enabled = precision_switch(map, "fp16");
  const ConfigNode* cast =
      enabled != nullptr && enabled->truth ? precision_section(map, "fp16")->find("auto_cast") : nullptr;
  const bool pinned = reporter.versions().deepspeed.known();
  if (cast == nullptr || !cast->is(true) || (pinned && !halves_integers(reporter)) || !is_deepspeed_config(map)) return;
  reporter
      .report(cast->entry(),
              fmt::format("{} casts every positional input to float16 under `auto_cast`, token ids included",
                          pinned ? "this release of DeepSpeed" : "before 0.15.3, DeepSpeed"))
      .help("switch it off and cast float inputs yourself, or pin `deepspeed>=0.15.3`")
      .fix(replace_with_bool(*cast, false));
}

void check(const Event& call, Context& context) {
  const Argument* mode = accelerator_mode(call);
  const Event* plugin = mode != nullptr && mode->value->text == "fp16" ? deepspeed_plugin(call, context) : nullptr;
  if (plugin == nullptr || !halves_integers(context) || plugin->arguments.spread() ||
      call.site.unit()->mentions.has("auto_cast"))
    return;
  ValueRef given = plugin->arguments.value(0, "hf_ds_config");
  const std::optional<ConfigNode> config = named_config(*plugin, given, context);
  if (given != nullptr && (!config || config->find("fp16") != nullptr)) return;
  context.report(call.site, kSupplied).note(plugin->site, "the plugin has no `fp16` section").help(kRemedy);
}

}  // namespace

extern const Rule kRule{
    .code = "CL502",
    .name = "deepspeed-auto-cast",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Call}),
    .calls = Calls::WithKeywords,
    .check = check,
    .check_config = check_config,
    .summary = "DeepSpeed's `fp16.auto_cast` with a release that also halves token ids.",
    .explanation =
        R"(It is not PyTorch's autocast: it calls `.half()` on the positional arguments of the engine. From 0.7.0 to 0.15.2
that includes integers, so id 2049 becomes 2048.0 and the embedding raises. Accelerate turns it on when it adds the
`fp16` section itself, which is reported only when such a release is pinned.)",
    .bad = R"({
  "train_batch_size": 8,
  "fp16": {"enabled": true, "auto_cast": true}
}
)",
    .good = R"({
  "train_batch_size": 8,
  "fp16": {"enabled": true, "auto_cast": false}
}
)",
    .example_file = "ds_config.json",
};

}  // namespace castlint::rules::deepspeed_auto_cast
