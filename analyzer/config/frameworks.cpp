#include "analyzer/config/frameworks.h"

#include <algorithm>

#include "base/text.h"

namespace castlint {

using Type = ConfigNode::Type;

bool is_deepspeed_config(const ConfigNode& map) {
  const auto is_section = [](const ConfigNode& entry) {
    return one_of(entry.key, {"fp16", "bf16", "bfloat16"}) && entry.find("enabled") != nullptr;
  };
  const auto is_its_own = [](const ConfigNode& entry) {
    return one_of(entry.key,
                  {"train_batch_size", "train_micro_batch_size_per_gpu", "zero_optimization", "steps_per_print",
                   "wall_clock_breakdown", "gradient_clipping", "zero_allow_untested_optimizer", "prescale_gradients"});
  };
  const auto is_shared = [&](const ConfigNode& entry) {
    return is_section(entry) || one_of(entry.key, {"optimizer", "scheduler", "gradient_accumulation_steps"});
  };
  return map.type == Type::Map &&
         (std::ranges::any_of(map.children, is_its_own) ||
          (std::ranges::any_of(map.children, is_section) && std::ranges::all_of(map.children, is_shared)));
}

const ConfigNode* precision_section(const ConfigNode& deepspeed, std::string_view precision) {
  const ConfigNode* section = deepspeed.find(precision);
  if (section == nullptr && precision == "bf16") section = deepspeed.find("bfloat16");
  return section != nullptr && section->type == Type::Map && section->complete ? section : nullptr;
}

const ConfigNode* precision_switch(const ConfigNode& deepspeed, std::string_view precision) {
  const ConfigNode* section = precision_section(deepspeed, precision);
  const ConfigNode* enabled = section != nullptr ? section->find("enabled") : nullptr;
  return enabled != nullptr && enabled->type == Type::Bool ? enabled : nullptr;
}

bool is_precision_key(std::string_view section, std::string_view key) {
  if (section == "fp16") return key == "enabled" || is_fp16_only_key(key);
  return one_of(key, {"enabled", "immediate_grad_update", "check_grad_overflow", "bf16_master_weights_and_grads",
                      "bf16_optimizer_states"});
}

bool is_fp16_only_key(std::string_view key) {
  return one_of(key, {"auto_cast", "loss_scale", "initial_scale_power", "loss_scale_window", "hysteresis",
                      "consecutive_hysteresis", "min_loss_scale", "fp16_master_weights_and_grads"});
}

std::optional<Version> lightning_precision_since(std::string_view name) {
  constexpr std::pair<std::string_view, Version> kNames[] = {
      {"64 32 16 bf16", {}},
      {"64-true 32-true 16-mixed bf16-mixed", kLightningNamesPrecisions},
      {"16-true bf16-true transformer-engine transformer-engine-float16", {2, 1, 0}},
  };
  for (const auto& [names, since] : kNames) {
    if (std::ranges::count(words(names), name) > 0) return since;
  }
  return std::nullopt;
}

bool is_accelerate_config(const ConfigNode& map) {
  const ConfigNode* type = map.find("distributed_type");
  return type != nullptr && (map.find("compute_environment") != nullptr || map.find("num_processes") != nullptr ||
                             map.find("deepspeed_config") != nullptr);
}

bool is_accelerate_mode(std::string_view mode) { return one_of(lowercase(mode), {"no", "fp16", "bf16", "fp8"}); }

bool conflicts_with_config_file(std::string_view key) {
  return one_of(key, {"gradient_accumulation_steps", "gradient_clipping", "zero_stage", "offload_optimizer_device",
                      "offload_param_device", "offload_optimizer_nvme_path", "offload_param_nvme_path",
                      "zero3_save_16bit_model", "mixed_precision"});
}

DeepSpeedLaunch deepspeed_launch(const ConfigNode& map, const ConfigFiles& configs) {
  if (!is_accelerate_config(map) || map.find("distributed_type")->text != "DEEPSPEED") return {};
  DeepSpeedLaunch launch{.section = map.find("deepspeed_config"), .precision = map.find("mixed_precision")};
  if (launch.precision != nullptr && launch.precision->type == Type::Null) launch.precision = nullptr;
  if (launch.precision != nullptr) launch.mode = lowercase(launch.precision->text);
  const ConfigNode* name = launch.section != nullptr ? launch.section->find("deepspeed_config_file") : nullptr;
  if (name == nullptr || name->type != Type::String || name->text == "none") return launch;
  launch.file_name = name;
  if (const ConfigFile* file = configs.named(name->text, *name->key_at.file)) launch.file = &file->root;
  return launch;
}

}  // namespace castlint
