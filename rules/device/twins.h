#pragma once

#include "rules/report.h"

namespace castlint {

// Reports a tensor that nobody placed, if it takes the place which one on the users' device has in the same function:
// as its result, as the payload of a collective, or as the default for an argument that goes on to a layer.
void check_twins(const Event& event, Context& context);

}  // namespace castlint
