#pragma once

#include "rules/training/players.h"

// The order in which a GradScaler must be called, as torch/amp/grad_scaler.py enforces it or takes it for granted.
namespace castlint {

enum class Misstep : uint8_t {
  ClipsScaled,      // `cause` is the scaled backward pass
  StepsScaled,      // likewise
  StepsUnchecked,   // `cause` is the unscaling, whose search for infinities nothing heeds
  NeverScaled,      // `culprit` is the backward pass, and `cause` the step that unscales its gradients
  UnscalesTwice,    // `cause` is the earlier unscaling or step
  StepsTwice,       // `cause` is the earlier step
  UpdatesNoStep,    // `cause` is the earlier update, or the making of the scaler
  UpdatesEarly,     // `cause` is the step that unscales once more
  MadeForEachStep,  // `cause` is its step
};

struct ScalerFault {
  Misstep misstep;
  const Step* culprit;
  const Step* cause;
  const Step* scaling = nullptr;  // the step by which the scaler is known
};

std::vector<ScalerFault> scaler_faults(Steps steps, const Players& players, const Context& context);

}  // namespace castlint
