#include <fmt/core.h>

#include "rules/precision/launchers.h"

namespace castlint::rules::fp16_and_bf16 {
namespace {

constexpr const char* kHelp = "switch one of them off";

void check_config(const ConfigNode& map, Reporter& reporter) {
  const ConfigNode* first = precision_switch(map, "fp16");
  const ConfigNode* second = precision_switch(map, "bf16");
  if (first == nullptr || second == nullptr || !first->truth || !second->truth || !map.complete ||
      !is_deepspeed_config(map))
    return;
  if (first->key_at.span > second->key_at.span) std::swap(first, second);
  reporter.report(second->entry(), "DeepSpeed raises: fp16 and bf16 are both enabled")
      .note(first->entry(), "the other is enabled here")
      .help(kHelp);
}

bool both_on(const Value& a, const Value& b) {
  return a.is_constant(Kind::Bool) && b.is_constant(Kind::Bool) && a.integer != 0 && b.integer != 0;
}

// Setting one flag and then clearing the other is a way to switch.
bool is_cleared_before_use(const Event& flags, const Context& context) {
  const uint32_t object = flags.receiver.value->id;
  const auto is_object = [&](const Argument& given) { return given.value != nullptr && given.value->id == object; };
  const std::span<const Event* const> events = context.events();
  for (auto next = std::ranges::find(events, &flags) + 1; next != events.end(); ++next) {
    const Event& event = **next;
    if (event.kind == EventKind::Flags && is_object(event.receiver))
      return !both_on(*event.operands[0].value, *event.operands[1].value);
    if (event.kind == EventKind::Call && (is_object(event.receiver) || std::ranges::any_of(event.arguments, is_object)))
      break;
  }
  return false;
}

void check(const Event& event, Context& context) {
  if (event.kind == EventKind::Call) {
    ValueRef fp16 = event.arguments.value("fp16_full_eval");
    ValueRef bf16 = event.arguments.value("bf16_full_eval");
    if (fp16 != nullptr && bf16 != nullptr && both_on(*fp16, *bf16) && constructs(event, "Arguments"))
      context.report(event.site, "this raises: `fp16_full_eval` and `bf16_full_eval` are both on").help(kHelp);
    return;
  }
  if (!both_on(*event.operands[0].value, *event.operands[1].value) || is_cleared_before_use(event, context)) return;
  // A constructor that copies its arguments is not at fault; its caller is.
  if (event.stack != nullptr && event.receiver.node->text() == "self") return;
  Report& report = context.report(event.site, "`fp16` and `bf16` are both on in one settings object").help(kHelp);
  for (const Event* earlier : context.events()) {
    if (earlier == &event) break;
    const bool stores = earlier->kind == EventKind::Store && earlier->receiver.value != nullptr &&
                        earlier->receiver.value->id == event.receiver.value->id;
    if (stores && (earlier->name == "fp16" || earlier->name == "bf16") && earlier->result->number() == 1.0)
      report.note(earlier->site, fmt::format("`{}` is switched on here", earlier->name));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL501",
    .name = "fp16-and-bf16",
    .severity = Severity::Error,
    .events = on({EventKind::Flags, EventKind::Call}),
    .calls = Calls::WithKeywords,
    .check = check,
    .check_config = check_config,
    .summary = "fp16 and bf16 are both on at once.",
    .explanation =
        R"(DeepSpeed and `TrainingArguments` raise. A constructor's check does not see a later assignment, and then one of the
two wins silently.)",
    .bad = R"({
  "train_batch_size": 8,
  "fp16": {"enabled": true},
  "bf16": {"enabled": true}
}
)",
    .good = R"({
  "train_batch_size": 8,
  "fp16": {"enabled": false},
  "bf16": {"enabled": true}
}
)",
    .example_file = "ds_config.json",
};

}  // namespace castlint::rules::fp16_and_bf16
