#pragma once

#include "rules/report.h"

namespace castlint {

// Reports an argument of autocast or GradScaler that stands in the wrong slot, and says whether there was one.
bool check_amp_slots(const Event& call, Context& context);

}  // namespace castlint
