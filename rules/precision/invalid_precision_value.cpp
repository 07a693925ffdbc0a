#include <fmt/core.h>

#include "analyzer/torch/libraries.h"
#include "base/text.h"
#include "fixers/config_edits.h"
#include "rules/precision/launchers.h"

namespace castlint::rules::invalid_precision_value {
namespace {

using Type = ConfigNode::Type;

std::string short_name(std::string_view written) {
  const std::string name = lowercase(last_component(written));
  return one_of(name, {"float16", "half"})    ? "fp16"
         : name == "bfloat16"                 ? "bf16"
         : one_of(name, {"float32", "float"}) ? "fp32"
                                              : "";
}

// Placeholders that something else fills in.
bool is_literal_text(const ConfigNode& entry) {
  return entry.type == Type::String &&
         std::ranges::all_of(entry.text, [](char c) { return is_name_char(c) || c == '.' || c == '-'; }) &&
         std::ranges::none_of(entry.text, [](char c) { return c == '_'; });
}

std::shared_ptr<Fix> respell(const ConfigNode& entry, const std::string& text) {
  return text.empty() || !entry.editable
             ? nullptr
             : replace_value(entry, replace_all(entry.at.file->text(entry.at.span), entry.text, text));
}

void check_deepspeed(const ConfigNode& map, Reporter& reporter) {
  const bool old = reporter.versions().deepspeed.all_before(kDeepSpeedValidates);
  for (const std::string_view precision : {"fp16", "bf16"}) {
    const ConfigNode* section = precision_section(map, precision);
    for (const ConfigNode& entry : section != nullptr ? std::span(section->children) : std::span<const ConfigNode>()) {
      if (old && entry.key == "enabled" && entry.type == Type::String && lowercase(entry.text) == "false") {
        reporter
            .report(entry.entry(),
                    fmt::format("this switches {} on: the pinned DeepSpeed takes any string for true", precision))
            .help("write it without quotes")
            .fix(replace_with_bool(entry, false));
      } else if (!old && reporter.versions().deepspeed.lowest != kAnyRelease.lowest &&
                 !is_precision_key(precision, entry.key) && entry.text != "auto") {
        reporter
            .report(entry.entry(),
                    fmt::format("DeepSpeed 0.17.1 and later raise: `{}` {}", entry.key,
                                is_fp16_only_key(entry.key) ? "belongs to the `fp16` section only"
                                                            : fmt::format("is no key of `{}`", precision)))
            .help("delete the key; earlier releases ignore it")
            .fix(is_fp16_only_key(entry.key) ? remove_entry(entry) : nullptr);
      }
    }
  }
  const ConfigNode* type = map.find("communication_data_type");
  if (type == nullptr || !is_literal_text(*type) ||
      one_of(lowercase(type->text), {"fp16", "bf16", "fp32", "bfp16", "auto"}))
    return;
  reporter.report(type->entry(), fmt::format("DeepSpeed raises: \"{}\" is no communication data type", type->text))
      .help("use fp16, bf16 or fp32")
      .fix(respell(*type, short_name(type->text)));
}

Report& unknown_mode(Reporter& reporter, Location place, std::string_view mode) {
  return reporter.report(place, fmt::format("Accelerate raises: \"{}\" is no mode of mixed precision", mode))
      .help("use 'no', fp16, bf16 or fp8");
}

void check_config(const ConfigNode& map, Reporter& reporter) {
  if (is_deepspeed_config(map)) check_deepspeed(map, reporter);
  const ConfigNode* mode = is_accelerate_config(map) ? map.find("mixed_precision") : nullptr;
  if (mode == nullptr) return;
  const VersionRange& pinned = reporter.versions().accelerate;
  const bool repaired = pinned.lowest >= kAccelerateRepairsNo.lowest && pinned.all_before(*kAccelerateRepairsNo.below);
  if (mode->is(false) && !repaired) {
    reporter.report(mode->entry(), "Accelerate raises: YAML reads this as the boolean false, and a string is needed")
        .help("write 'no' in quotes")
        .fix(replace_value(*mode, mode->in_braces ? "\"no\"" : "'no'"));
  } else if (mode->is(true) || (is_literal_text(*mode) && !is_accelerate_mode(mode->text))) {
    const std::string meant = short_name(mode->text);
    unknown_mode(reporter, mode->entry(), mode->text).fix(respell(*mode, is_accelerate_mode(meant) ? meant : ""));
  }
}

void check_lightning(const Event& call, Context& context) {
  ValueRef given = call.arguments.value("precision");
  if (given == nullptr || !call.callee->is(Kind::External) ||
      !one_of(library_row(call.callee->text).behaviour, {Behaviour::LightningTrainer, Behaviour::Fabric}) ||
      call.callee->text.starts_with("lightning_fabric.") ||
      (!given->is_constant(Kind::Str) && !given->is_constant(Kind::Int)))
    return;
  const std::string name = given->is(Kind::Str) ? std::string(given->text) : std::to_string(given->integer);
  const Versions& versions = context.versions();
  const VersionRange& pinned =
      call.callee->text.starts_with("lightning.") ? versions.lightning : versions.pytorch_lightning;
  const std::optional<Version> since = lightning_precision_since(name);
  if (since ? !pinned.all_before(*since) : !pinned.all_have(kLightningNamesPrecisions)) return;
  context
      .report(call.site, since ? fmt::format("the pinned Lightning raises: the precision \"{}\" came in {}.{}", name,
                                             since->major, since->minor)
                               : fmt::format("Lightning raises: \"{}\" is none of its precisions", name))
      .note(given->origin, "it is written here")
      .help(since ? "upgrade Lightning, or use 16, \"bf16\", 32 or 64"
                  : R"(use "16-mixed", "bf16-mixed", "16-true", "bf16-true", "32-true" or "64-true")");
}

void check(const Event& call, Context& context) {
  check_lightning(call, context);
  const Argument* mode = accelerator_mode(call);
  if (mode != nullptr && !is_accelerate_mode(mode->value->text))
    unknown_mode(context, call.site.location(), mode->value->text).note(mode->value->origin, "it is written here");
}

}  // namespace

extern const Rule kRule{
    .code = "CL504",
    .name = "invalid-precision-value",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Call}),
    .calls = Calls::WithKeywords,
    .check = check,
    .check_config = check_config,
    .summary = "A precision setting that the pinned DeepSpeed, Accelerate or Lightning misreads or refuses.",
    .explanation =
        R"(Up to 0.17.0 DeepSpeed takes the string "false" for true. From 0.17.1 it raises for loss-scale keys and `auto_cast`
under `bf16`. Accelerate raises for an unknown mode and, except from 0.19 to 0.33, for a bare `no`, which YAML reads
as a boolean. Lightning raises for an unknown `precision`: "16-mixed" and its kin came in 2.0, and "16-true" and
"bf16-true" in 2.1.)",
    .bad = R"(distributed_type: MULTI_GPU
mixed_precision: no
num_processes: 2
)",
    .good = R"(distributed_type: MULTI_GPU
mixed_precision: 'no'
num_processes: 2
)",
    .example_file = "accelerate.yaml",
};

}  // namespace castlint::rules::invalid_precision_value
