#include "analyzer/infer/legacy_arguments.h"

namespace castlint {

Form form_of(const Value& argument) {
  switch (argument.kind) {
    case Kind::Int: return Form::Count;
    case Kind::Size: return Form::Size;
    case Kind::List:
    case Kind::Tuple:
    case Kind::Range: return Form::Sequence;
    case Kind::Tensor: return Form::Tensor;
    case Kind::Array: {
      // A lone integer is a size even inside an array.
      const Facts& facts = argument.facts;
      if (facts.rank.scalar()) {
        return category(facts.dtype) == Category::Integer ? Form::Count
               : is_float(facts.dtype)                    ? Form::Invalid
                                                          : Form::Unknown;
      }
      return facts.rank.dimensioned() || is_float(facts.dtype) ? Form::Array : Form::Unknown;
    }
    case Kind::None:
    case Kind::Bool:
    case Kind::Float:
    case Kind::Set:
    case Kind::Iterator: return Form::Invalid;
    default: return Form::Unknown;
  }
}

const Argument* lone_argument(Arguments arguments) {
  const Argument* lone = nullptr;
  for (const Argument& given : arguments) {
    if (given.stars == 1 || (lone != nullptr && given.positional())) return nullptr;
    if (given.positional() || given.keyword == "data" || given.keyword == "size") lone = &given;
  }
  return lone;
}

Form form_of(Arguments arguments) {
  size_t plain = 0;
  bool counted = false;
  bool starred = false;
  for (const Argument& given : arguments) {
    if (given.stars == 2) return Form::Unknown;
    if (given.keyword == "size") return Form::Size;
    starred = starred || given.stars == 1;
    plain += given.positional() ? 1 : 0;
    counted = counted || (given.positional() && given.value->all(Kind::Int) && given.value->proved());
  }
  if (plain > 1 || (starred && counted)) return Form::Sizes;
  const Argument* lone = lone_argument(arguments);
  if (lone == nullptr) return starred ? Form::Unknown : Form::Nothing;
  Form form = form_of(*lone->value->options()[0]);
  for (ValueRef option : lone->value->options()) {
    const Form other = form_of(*option);
    // What serves an array serves a sequence too, and what serves a Size serves an int.
    const auto pair_is = [&](Form a, Form b) { return std::min(form, other) == a && std::max(form, other) == b; };
    if (other != form)
      form = pair_is(Form::Sequence, Form::Array) || pair_is(Form::Count, Form::Size) ? std::max(form, other)
                                                                                      : Form::Unknown;
    if (form == Form::Unknown) break;
  }
  return form;
}

}  // namespace castlint
