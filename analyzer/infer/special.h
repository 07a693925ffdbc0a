#pragma once

#include "analyzer/infer/value.h"

namespace castlint {

// Whether a value is, or holds, something that a finding can come from: a half, float64 or complex dtype, a GPU or a
// backend, a legacy class or a factory, uninitialised memory, a checkpoint.
bool is_special(const Value& value, int depth = 0);
// Whether a unit has a word by which such a thing is made or used.
bool speaks_of_special(const Unit& unit);
// The same for the words that set a precision, which can concern every layer of a model.
bool speaks_of_precision(const Unit& unit);

}  // namespace castlint
