#pragma once

#include "rules/training/scaler_protocol.h"

// Repairs of a training loop. They are plain edits, and the validator runs a small loop with and without the fault.
namespace castlint {

// Bodies of such a loop; gpu_validate/worker/judge_training.py says which names they may use.
struct Trial {
  std::string before;
  std::string after;
  std::string reference;
};

std::shared_ptr<Fix> training_fix(Site site, std::vector<Edit> edits, Trial trial);

std::shared_ptr<Fix> scaler_fix(const ScalerFault& fault, Steps steps);

}  // namespace castlint
