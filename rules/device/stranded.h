#pragma once

#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint {

// Why a tensor is not on the device of those that it meets, and the line to change.
struct Stranded {
  enum Cause : uint8_t { Made, Batch, Model, PlainAttribute, PlainContainer, OptimizerState, Generator, Moved };

  Cause cause;
  Site site;
  const Event* maker = nullptr;  // the call at `site`, if there is one
  bool by_stand_in = false;      // the others lie only on the stand-in for a device that a library's users choose
};

// Nothing unless the event is refused for its devices, in a situation that the code provides for.
std::optional<Stranded> stranded_by(const Event& event, const Context& context);
Report& report_stranded(const Stranded& stranded, const Event& event, Context& context);

// Whether a tensor lies on a device that a parameter or a setting names, which need not be that of any input.
bool is_named_by_user(const Facts& facts);
// Whether this lies in a class with a `to` of its own, which moves what its other methods have made.
bool has_own_move(Site method);

}  // namespace castlint
