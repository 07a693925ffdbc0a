#pragma once

#include "rules/legacy/class_target.h"
#include "rules/legacy/reading.h"

namespace castlint {

// The exact modern form of a legacy constructor call, with a fill or a move that follows it folded in.
std::optional<Proposal> rewrite_constructor(const Event& call, const Reading& reading, const Context& context);

// The factory that reads arguments of this form as a legacy constructor does.
std::string_view factory_for(Form form);

}  // namespace castlint
