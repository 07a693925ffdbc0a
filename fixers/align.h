#pragma once

#include <vector>

#include "analyzer/python/module.h"
#include "fixers/edit.h"

namespace castlint {

// When `edits`, which are in order, move an opening bracket, these move the lines that are aligned with it.
std::vector<Edit> realign(const Module& module, const std::vector<Edit>& edits);

}  // namespace castlint
