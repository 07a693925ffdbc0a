#pragma once

#include "rules/training/replay.h"

namespace castlint {

// An optimizer that divides by the gradients' size, so that each step is about as long as its learning rate.
struct AdaptiveOptimizer {
  const Event& making;
  const Step& step;
  const Value& weight;

  // The number that it was given, or `otherwise` if none. Nothing when that is not known.
  std::optional<double> setting(size_t position, std::string_view name, double otherwise) const;
};

// Those that step on trained weights of this dtype.
void for_each_adaptive(const Context& context, Dtype weights, FunctionRef<void(const AdaptiveOptimizer&)> visit);

}  // namespace castlint
