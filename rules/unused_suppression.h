#pragma once

#include "rules/rule.h"

namespace castlint::rules::unused_suppression {

// It has no check of its own: the reader of suppression comments reports it.
extern const Rule kRule;

}  // namespace castlint::rules::unused_suppression
