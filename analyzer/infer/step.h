#pragma once

#include "analyzer/infer/event.h"

namespace castlint {

enum class StepKind : uint8_t {
  // These have a body.
  Root,  // a function that runs for its own sake, apart from all other steps
  Loop,
  Call,
  Block,  // a `with` block or a decorated function, whose context `subject` may be an autocast
  // These leave one.
  Break,
  Continue,
  Return,

  Forward,  // a call inside a Block, of the module `subject` if that is known
  Escape,   // code that is not followed is given `subject`; without one, anything

  ClearCache,
  MakeScaler,
  Scale,
  Backward,
  ReadScale,  // the program may now unscale by hand
  Unscale,
  Clip,
  ZeroGrad,
  OptimizerStep,
  ScalerStep,
  Update,
};

// One thing that a root does to train, or the control flow around such things. The order of a training loop's calls
// shows only over several passes, so the evaluator writes them down and the rules play them back.
struct Step {
  StepKind kind = StepKind::Escape;
  const Event* call = nullptr;
  // Either may be something unknown, whose method merely has the name.
  ValueRef scaler = nullptr;
  ValueRef subject = nullptr;  // the optimizer or the loss
  ValueRef weights = nullptr;  // a parameter of the optimizer or the module, with its module in `inner`
  std::span<const Literal> when{};
  std::span<const Literal> enabled{};  // the further conditions under which the scaler scales
  bool sure = true;                    // `when` is all that it takes
  bool framework = false;              // the scaler is that of a framework, which calls it in the right order
  std::span<const Step> body{};
  uint32_t first_id = 0;  // of a Loop: later values and conditions are made anew in each pass

  // Without such a step, a list of steps is of no interest.
  bool trains() const { return kind >= StepKind::ClearCache || std::ranges::any_of(body, &Step::trains); }
};

// Calls `visit` on each step, and after it on those of its body.
template <typename Visit>
void walk(std::span<const Step> steps, const Visit& visit) {
  for (const Step& step : steps) visit(step), walk(step.body, visit);
}

}  // namespace castlint
