#pragma once

#include "base/function_ref.h"
#include "rules/promotion/history.h"

// Corrective rewrites that make one tensor's dtype follow another's.
namespace castlint {

// A hole for a tensor that can be named at `event` and satisfies `wanted`: the first that the event's own text
// mentions, else the first in scope. Empty when there is none.
std::string neighbour_hole(Rewrite& rewrite, const Event& event, FunctionRef<bool(const Value&)> wanted);

// Gives what `maker` makes the dtype of such a neighbour.
std::optional<Proposal> make_like_neighbour(const Event& maker, FunctionRef<bool(const Value&)> wanted);

// Casts one operand of an op to the dtype of another.
std::optional<Proposal> cast_to_partner(const Event& op, const Argument& wide, const Argument& partner);

// Casts one operand of an op to bool, int32, int64 or float32.
std::optional<Proposal> cast_operand(const Event& op, const Argument& operand, Dtype wanted);

// The fix for a default-dtype or NumPy value that meets `half`: where it is made, or else where they meet.
std::optional<Proposal> follow_half(const Origin& creation, const Event& op, const Argument& half);

// Keeps a constant within what the op's dtype holds, as `bound(constant, torch.finfo(x.dtype).limit)`.
std::optional<Proposal> bound_constant(const Event& op, const Argument& constant, std::string_view bound,
                                       std::string_view limit);

}  // namespace castlint
