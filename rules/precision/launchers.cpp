#include "rules/precision/launchers.h"

#include "analyzer/infer/frame.h"
#include "base/text.h"
#include "rules/config_maps.h"

namespace castlint {

bool constructs(const Event& call, std::string_view name) {
  if (call.kind != EventKind::Call) return false;
  const Value& callee = *call.callee;
  const bool of_library =
      callee.is(Kind::External) && (callee.text.starts_with("transformers.") || callee.text.starts_with("accelerate."));
  return callee.is(Kind::Class) ? callee.cls->name().ends_with(name) : of_library && callee.text.ends_with(name);
}

std::optional<ConfigNode> named_config(const Event& call, ValueRef given, const Context& context) {
  if (given != nullptr && given->is_constant(Kind::Dict)) return config_of(*given);
  if (given == nullptr || !given->is_constant(Kind::Str)) return std::nullopt;
  Footprint::lose_track();
  const ConfigFile* file = context.configs().named(given->text, call.site.module->source());
  return file != nullptr ? std::optional(file->root) : std::nullopt;
}

const Argument* accelerator_mode(const Event& call) {
  const Argument* mode = call.arguments.named("mixed_precision");
  return mode != nullptr && mode->value->is_constant(Kind::Str) && constructs(call, "Accelerator") ? mode : nullptr;
}

const Event* deepspeed_plugin(const Event& accelerator, const Context& context) {
  ValueRef plugin = accelerator.arguments.value("deepspeed_plugin");
  for (const Event* event : plugin != nullptr ? context.events() : std::span<const Event* const>()) {
    if (event->result != nullptr && event->result->id == plugin->id && constructs(*event, "DeepSpeedPlugin"))
      return event;
  }
  return nullptr;
}

}  // namespace castlint
