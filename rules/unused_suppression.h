#pragma once

#include "rules/rule.h"

namespace castlint {

// It has no check of its own: the reader of suppression comments reports it.
extern const Rule kUnusedSuppression;

}  // namespace castlint
