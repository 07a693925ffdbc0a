#pragma once

#include "rules/report.h"

namespace castlint {

enum class Retirement : uint8_t { Removed, Deprecated, Discouraged, Private };

// Reports a call or an import of something in retired.tsv, if that is its state in every release that the project
// allows.
void check_retired(const Event& event, Retirement wanted, Context& context);

}  // namespace castlint
