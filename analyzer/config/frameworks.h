#pragma once

#include <span>

#include "analyzer/config/config_files.h"
#include "analyzer/torch/version.h"

// What DeepSpeed, Accelerate and Lightning make of their settings.
namespace castlint {

// `auto_cast` came in the first, and halved integer tensors until the second.
inline constexpr Version kDeepSpeedAutoCast{0, 7, 0};
inline constexpr Version kDeepSpeedCastsOnlyFloats{0, 15, 3};
// From here on the precision sections are validated: strings are converted, and unknown keys raise.
inline constexpr Version kDeepSpeedValidates{0, 17, 1};
inline constexpr Version kAccelerateRefusesConflicts{0, 16, 0};
// Only these releases of Accelerate turn YAML's bare `no` back into a string.
inline constexpr VersionRange kAccelerateRepairsNo{Version{0, 19, 0}, Version{0, 34, 0}};

bool is_deepspeed_config(const ConfigNode& map);
// The `fp16` or `bf16` section, the second also under its old name; else null.
const ConfigNode* precision_section(const ConfigNode& deepspeed, std::string_view precision);
// Its `enabled`, when that is a literal true or false; else null.
const ConfigNode* precision_switch(const ConfigNode& deepspeed, std::string_view precision);
bool is_fp16_only_key(std::string_view key);
// Whether any release of DeepSpeed that validates the section "fp16" or "bf16" knows this key there.
bool is_precision_key(std::string_view section, std::string_view key);

// The first release of Lightning that takes this `precision`; nothing when 2.0 and later do not.
std::optional<Version> lightning_precision_since(std::string_view name);
// Earlier releases differ in which further spellings they take.
inline constexpr Version kLightningNamesPrecisions{2, 0, 0};

bool is_accelerate_config(const ConfigNode& map);
bool is_accelerate_mode(std::string_view mode);
bool conflicts_with_config_file(std::string_view key);
// What an Accelerate config that launches DeepSpeed says; all null or empty for any other map.
struct DeepSpeedLaunch {
  const ConfigNode* section = nullptr;    // `deepspeed_config`
  const ConfigNode* file_name = nullptr;  // `deepspeed_config_file`
  const ConfigNode* file = nullptr;       // what that file holds
  const ConfigNode* precision = nullptr;  // `mixed_precision`
  std::string mode{};                     // the same, in lower case
};
DeepSpeedLaunch deepspeed_launch(const ConfigNode& map, const ConfigFiles& configs);

}  // namespace castlint
