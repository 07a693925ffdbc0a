#pragma once

#include "analyzer/config/frameworks.h"
#include "rules/report.h"

// The Python calls that set a precision and name a DeepSpeed config.
namespace castlint {

// Whether the call makes an object of this class, or of one whose name ends so.
bool constructs(const Event& call, std::string_view name);
// The settings that an argument stands for: a dict, or the name of a file.
std::optional<ConfigNode> named_config(const Event& call, ValueRef given, const Context& context);
// The `mixed_precision` of `Accelerator(...)`, when it is a known string; else null.
const Argument* accelerator_mode(const Event& call);
// The call of `DeepSpeedPlugin` that `Accelerator(...)` is given; else null.
const Event* deepspeed_plugin(const Event& accelerator, const Context& context);

}  // namespace castlint
