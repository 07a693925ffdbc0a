#pragma once

#include "analyzer/infer/event.h"

// The ways in which a refused op may rest on a choice that no run makes.
namespace castlint {

// Whether a callee refuses what it is given only in a branch that is open, and that may be there for other kinds of
// argument, as in `if self.takes_tokens: x = self.embedding(x)`. `cause` is where the refused fact comes from.
bool is_for_other_callers(const Event& op, const Origin* cause);
// Whether the refused operand is what it is by one test, and the op stands under another that knows nothing of it. The
// two may be one choice.
bool needs_two_choices(const Event& op);
// Where another function gave an operand the dtype that is refused, under a test that could not be decided; else null.
const Event* chosen_elsewhere(const Event& op);
// Whether the op is reached through a call of one of several models, under a test that may ask which one it is.
bool is_for_other_models(const Event& op);

}  // namespace castlint
