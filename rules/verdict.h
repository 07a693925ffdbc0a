#pragma once

#include "rules/report.h"

namespace castlint {

// Decides, from how certain its facts are, whether a report is an error, a warning or nothing, and whether its fix may
// be safe. False for nothing.
bool judge(Report& report, const Event& event, const Trace& trace, const Module& root);

}  // namespace castlint
