#include <fmt/core.h>

#include "base/text.h"
#include "fixers/config_edits.h"
#include "rules/precision/launchers.h"

namespace castlint::rules::accelerate_conflict {
namespace {

void check_config(const ConfigNode& map, Reporter& reporter) {
  const DeepSpeedLaunch launch = deepspeed_launch(map, reporter.configs());
  if (launch.file_name == nullptr || reporter.versions().accelerate.all_before(kAccelerateRefusesConflicts)) return;
  const auto refuse = [&](const ConfigNode& entry) {
    reporter
        .report(entry.entry(),
                fmt::format("Accelerate raises: `{}` may not stand beside `deepspeed_config_file`", entry.key))
        .note(launch.file_name->entry(), "the file is named here")
        .help("delete the key, and keep the setting in the DeepSpeed file")
        .fix(remove_entry(entry));
  };
  if (launch.precision != nullptr) refuse(*launch.precision);
  for (const ConfigNode& entry : launch.section->children) {
    if (conflicts_with_config_file(entry.key)) refuse(entry);
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL503",
    .name = "accelerate-conflict",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL504",
    .check_config = check_config,
    .summary = "A key that Accelerate refuses beside `deepspeed_config_file`.",
    .explanation =
        R"(Since 0.16 Accelerate raises when its own file repeats what belongs in DeepSpeed's: gradient accumulation and
clipping, the ZeRO stage and offloading, and `mixed_precision` with any value, 'no' included. The fix deletes the
key; check that the DeepSpeed file says what you want.)",
    .bad = R"(distributed_type: DEEPSPEED
deepspeed_config:
  deepspeed_config_file: zero2.json
mixed_precision: 'no'
)",
    .good = R"(distributed_type: DEEPSPEED
deepspeed_config:
  deepspeed_config_file: zero2.json
)",
    .example_file = "accelerate.yaml",
};

}  // namespace castlint::rules::accelerate_conflict
