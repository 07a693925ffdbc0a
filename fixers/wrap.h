#pragma once

#include <vector>

#include "analyzer/python/module.h"
#include "fixers/edit.h"

namespace castlint {

// The line breaks that bring each line of `module` that holds one of `grown`, which are in order, within `limit`
// columns. A call that is wrapped already goes on in its own manner; any other is split as Black splits it.
std::vector<Edit> wrap_lines(const Module& module, const std::vector<Span>& grown, uint32_t limit);

}  // namespace castlint
