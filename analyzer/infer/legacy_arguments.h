#pragma once

#include "analyzer/infer/event.h"

namespace castlint {

// How a legacy constructor, or `x.new`, reads what it is given.
enum class Form : uint8_t {
  Unknown,
  Nothing,   // an empty vector
  Count,     // one int: that many unwritten elements
  Sizes,     // several ints
  Size,      // a torch.Size
  Sequence,  // data, copied
  Array,     // data, shared when the dtype agrees
  Tensor,    // a view of it
  Invalid,   // it raises
};

inline bool is_size(Form form) { return form == Form::Count || form == Form::Sizes || form == Form::Size; }

// The form of a lone argument that is not a union.
Form form_of(const Value& argument);
// The form of a whole call, when every option agrees.
Form form_of(Arguments arguments);
// The lone argument that holds a size or data, if there is just one.
const Argument* lone_argument(Arguments arguments);

}  // namespace castlint
