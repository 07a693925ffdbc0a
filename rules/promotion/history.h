#pragma once

#include <optional>
#include <string>

#include "rules/templates.h"

// Reads where a tensor's dtype came from.
namespace castlint {

inline std::string_view name_of(Dtype dtype) { return info(dtype).name; }

// The step that first made a tensor of this dtype: a factory, or the call that took it from NumPy.
const Origin* creation_of(const Value& tensor);

// An op at which a half tensor met a wider one on this value's way, and that half operand.
struct Widening {
  const Origin* step;
  const Argument* half;
};
std::optional<Widening> widening_of(const Value& tensor);

// Whether only the `assume-half` setting gives `tensor` its dtype.
bool is_assumed_half(const Value& tensor);

// Adds the note that says why `tensor` has its dtype.
void note_dtype(Report& report, const Value& tensor);

// Adds the notes that say where `tensor` was made wide, what it widened, and which functions returned it so.
void note_way(Report& report, const Value& tensor);

// Whether the call makes a tensor without elements.
bool is_empty(const Event* maker);

// `torch.empty(0, ...)`, `torch.empty(1)` and a parameter's default stand in for a tensor that is not there yet.
bool is_placeholder(const Origin& creation);
// As `torch.Tensor()` is.
bool is_made_empty(const Origin& creation);
// Where the culprit of `op` is last assigned before it, unless that is where it is `made`: the other place to mend it.
Site last_assignment(const Event& op, Site made, const Context& context);

}  // namespace castlint
