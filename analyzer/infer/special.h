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
// Or of casts and moves of any kind.
bool speaks_of_placement(const Unit& unit);
// A function such as `is_scipy_available`, which asks what is installed.
bool probes_installation(const Unit& unit);
// A call of `print`, of a logger or of `warn`.
bool only_logs(const Node& call);
// A call such as `logging.getLogger(...)`.
bool makes_logger(const Node& call);

}  // namespace castlint
