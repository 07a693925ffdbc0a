#pragma once

#include <map>
#include <set>

#include "rules/training/replay.h"

namespace castlint {

// Which objects of a run are scalers and optimizers. One that is not known is told by what is done with it.
class Players {
 public:
  explicit Players(Steps steps);

  bool is_scaler(ValueRef value) const { return value != nullptr && scalers_.contains(value->id); }
  bool is_optimizer(ValueRef value) const { return value != nullptr && optimizers_.contains(value->id); }
  bool has_scaler() const { return !scalers_.empty(); }
  bool updates_weights(const Step& step) const;
  // Whether code that is not followed may use a scaler or an optimizer in this step.
  bool loses_track(const Step& step) const;
  // The step that scaled the loss of `backward`, or null.
  const Step* scaling_of(const Step& backward) const;
  // A scaled value goes where it is not followed, so any loss may be scaled.
  bool has_stray_scaling() const { return stray_scaling_; }

 private:
  void link(const Step& backward, std::span<const Step* const> scalings);

  std::set<uint32_t> scalers_;
  std::set<uint32_t> optimizers_;
  std::set<uint32_t> holders_;  // those two, and what they are attributes of
  std::map<const Event*, const Step*> scalings_;
  bool stray_scaling_ = false;
};

// Whether it is known to be a GradScaler, and not only used like one.
inline bool is_known_scaler(const Value& scaler) { return scaler.is(Kind::Instance) && scaler.cls == nullptr; }

}  // namespace castlint
