#pragma once

#include "analyzer/python/syntax.h"
#include "base/function_ref.h"

namespace castlint {

// Whether `accepts` holds for a test that decides if `node` runs: that of a branch or conditional expression around it,
// of an earlier branch that leaves, or of an earlier assertion. `outcome` is what the test came to on the way there.
bool any_deciding_test(const Node& node, FunctionRef<bool(const Node& test, bool outcome)> accepts);

}  // namespace castlint
