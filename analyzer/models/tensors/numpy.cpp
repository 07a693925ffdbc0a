// The NumPy that feeds tensors.
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

Dtype named_dtype(const Value& value) {
  if (value.is(Kind::NumpyDtype)) return value.facts.dtype;
  if (value.is_constant(Kind::Str)) return numpy_dtype(value.text);
  return value.is(Kind::External) && value.text.starts_with("builtins.") ? numpy_dtype(last_component(value.text))
                                                                         : Dtype::Unknown;
}

// NumPy reads a Python float as float64.
Placement array_data(Interpreter& ev, ValueRef data) {
  if (data == nullptr) return {};
  Placement found = describe_data(ev, data);
  if (found.facts.source == DtypeSource::Default && found.facts.dtype == Dtype::Unknown)
    found.facts.dtype = Dtype::Float64;
  if (found.facts.source == DtypeSource::Default) found.facts.source = DtypeSource::Numpy;
  // Mixing Python floats with narrower arrays follows other rules than PyTorch's.
  if (found.facts.guessed()) found.facts.dtype = Dtype::Unknown;
  return found;
}

ValueRef make_array(Interpreter& ev, const Placement& placement, const Origin* here) {
  Facts facts{.dtype = placement.facts.dtype, .source = placement.facts.source, .rank = placement.facts.rank};
  if (facts.source == DtypeSource::Unknown) facts.source = DtypeSource::Numpy;
  return ev.values().make(
      {.kind = Kind::Array, .facts = facts, .origin = placement.origin != nullptr ? placement.origin : here});
}

Dtype to_float(Dtype dtype) {
  if (category(dtype) != Category::Integer && dtype != Dtype::Bool) return dtype;
  return dtype >= Dtype::Int32 ? Dtype::Float64 : Dtype::Unknown;
}

}  // namespace

ValueRef call_numpy(Interpreter& ev, const Call& call, std::string_view name, Arguments arguments) {
  const Factory* function = numpy_function(name);
  if (function == nullptr || arguments.named("out") != nullptr) return nullptr;
  if (ValueRef given = arguments.value(0);
      given != nullptr && given->is(Kind::Tensor) && one_of(name, {"array", "asarray"})) {
    apply_op(ev, *find_method("numpy"), Arguments({&arguments[0], 1}), call.site(), &call.event);
  }
  const std::vector<std::string_view> parameters = words(function->parameters);
  const auto given = [&](std::string_view parameter) {
    const auto position =
        static_cast<size_t>(std::find(parameters.begin(), parameters.end(), parameter) - parameters.begin());
    return position < parameters.size() ? arguments.value(position, parameter) : arguments.value(parameter);
  };
  const Placement data = array_data(ev, arguments.value(0, parameters.empty() ? "" : parameters[0]));
  // An empty list cannot be joined, so it has been filled since.
  const auto joined =
      function->parameters == "arrays" && given("arrays") != nullptr ? ev.items(given("arrays")) : std::nullopt;
  if (joined && joined->empty()) return nullptr;
  Placement made;
  switch (function->dtype) {
    case DtypeFrom::Default: made.facts.dtype = Dtype::Float64; break;
    case DtypeFrom::Int64: made.facts.dtype = given("weights") == nullptr ? Dtype::Int64 : Dtype::Unknown; break;
    case DtypeFrom::Fill: made = array_data(ev, given("fill_value")); break;
    case DtypeFrom::Arguments: {
      std::vector<ValueRef> bounds;
      for (size_t i = 0; i < arguments.positional(); ++i) bounds.push_back(arguments[i].value);
      if (arguments.size() == bounds.size()) made = array_data(ev, ev.values().tuple(bounds));
      break;
    }
    case DtypeFrom::Data:
    case DtypeFrom::Operand: made = data; break;
    case DtypeFrom::ToFloat:
      made = data;
      made.facts.dtype = to_float(data.facts.dtype);
      break;
    case DtypeFrom::Accumulated:
      if (data.facts.dtype >= Dtype::Int64) made = data;
      break;
    case DtypeFrom::Unknown: break;
  }
  if (ValueRef dtype = given("dtype"); dtype != nullptr && !dtype->is(Kind::None)) {
    made = {{.dtype = named_dtype(*dtype), .source = DtypeSource::Explicit}};
  }
  if (arguments.spread() && function->rank != RankFrom::Sizes) made.facts.dtype = Dtype::Unknown;

  Rank& rank = made.facts.rank = {};
  switch (function->rank) {
    case RankFrom::Sizes: rank = rank_of_sizes(ev, arguments); break;
    case RankFrom::SizeArgument: {
      ValueRef size = given("size") != nullptr ? given("size") : given("shape");
      if (size == nullptr) return ev.values().unknown();
      rank = size->opaque() || size->is(Kind::Shape) ? Rank::at_least(1) : rank_of_sizes(ev, prepend(ev, {size}, {}));
      break;
    }
    // A 0-dim array is not a scalar: beside a tensor it keeps its dtype.
    case RankFrom::Data: rank = data.facts.rank.scalar() ? Rank() : data.facts.rank; break;
    case RankFrom::Elementwise: rank = data.facts.rank; break;
    case RankFrom::Reduction:
      if (arguments.size() == 1 && arguments.positional() == 1) rank = Rank::of(0);
      break;
    case RankFrom::One: rank = Rank::of(1); break;
    case RankFrom::Two: rank = Rank::of(2); break;
    case RankFrom::Dimensioned: rank = Rank::at_least(1); break;
  }
  // Given a tensor, many of NumPy's functions hand back a tensor.
  ValueRef first = arguments.value(0);
  const bool passes_through =
      one_of(function->rank, {RankFrom::Elementwise, RankFrom::Reduction}) && first != nullptr &&
      first->find([](const Value& option) { return option.opaque() || option.is(Kind::Tensor); }) != nullptr;
  if (name == "unique" && arguments.size() > 1) return ev.values().unknown();
  ValueRef array = make_array(ev, made, ev.values().origin(call.site(), &call.event));
  return passes_through ? ev.values().assume(array) : array;
}

ValueRef array_attribute(Interpreter& ev, ValueRef array, std::string_view name) {
  Values& values = ev.values();
  if (name == "dtype") return values.make({.kind = Kind::NumpyDtype, .facts = {.dtype = array->facts.dtype}});
  if (name == "shape")
    return values.make({.kind = Kind::Tuple, .certainty = array->certainty, .inner = values.make(Kind::Int)});
  if (name == "size" || name == "ndim") return values.make({.kind = Kind::Int, .certainty = array->certainty});
  if (name == "T") return array;
  return one_of(name, {"real", "imag", "data", "flat", "flags"}) ? values.unknown() : bound_method(ev, array, name);
}

ValueRef array_method(Interpreter& ev, const Call& call, ValueRef array, std::string_view name) {
  Values& values = ev.values();
  const Origin* here = values.origin(call.site(), &call.event);
  ValueRef result = nullptr;
  if (name == "astype") {
    ValueRef dtype = call.arguments.value(0, "dtype");
    result = make_array(ev,
                        {{.dtype = dtype != nullptr ? named_dtype(*dtype) : Dtype::Unknown,
                          .source = DtypeSource::Explicit,
                          .rank = array->facts.rank}},
                        here);
  } else if (name == "tolist") {
    if (!array->facts.rank.dimensioned())
      return values.assume(ev.container(Kind::List, values.sequence(Kind::Tuple, values.unknown()), here));
    const bool vector = array->facts.rank == Rank::of(1) && is_float(array->facts.dtype);
    result =
        ev.container(Kind::List, values.sequence(Kind::Tuple, values.make(vector ? Kind::Float : Kind::Unknown)), here);
  } else if (name == "squeeze") {
    result = make_array(ev, {{.dtype = array->facts.dtype, .source = array->facts.source}, array->origin}, here);
  } else if (name != "sort") {
    result = call_numpy(ev, call, name, prepend(ev, {array}, call.arguments));
  }
  return result == nullptr ? values.unknown() : array->assumed() ? values.assume(result) : result;
}

ValueRef array_operator(Interpreter& ev, Op op, ValueRef left, ValueRef right, Site site) {
  ValueRef array = left->is(Kind::Array) ? left : right;
  ValueRef other = array == left ? right : left;
  const Placement beside = array_data(ev, other);
  Placement made{array->facts, array->origin};
  if (other->is_number()) {
    // A Python scalar takes the array's width, unless it is of a higher category.
    const Dtype scalar = other->is(Kind::Number) ? Dtype::Unknown : beside.facts.dtype;
    if (!is_float(made.facts.dtype) && category(scalar) > category(made.facts.dtype)) made = {{.dtype = scalar}};
    if (!is_float(array->facts.dtype) && scalar == Dtype::Unknown) made.facts.dtype = Dtype::Unknown;
    if (array->facts.dtype == Dtype::Unknown) made.facts.dtype = Dtype::Unknown;
  } else {
    made.facts.dtype = promote_numpy(array->facts.dtype, beside.facts.dtype);
    // Whether a NumPy scalar widens an array depends on NumPy's release.
    const bool scalars = array->facts.rank.dimensioned() != beside.facts.rank.dimensioned();
    if (scalars && made.facts.dtype != (array->facts.rank.dimensioned() ? array->facts : beside.facts).dtype)
      made.facts.dtype = Dtype::Unknown;
    if (array->facts.dtype == Dtype::Float64 && array->facts.rank.dimensioned() && other->opaque())
      made.facts.dtype = Dtype::Float64;
    if (made.facts.dtype != array->facts.dtype)
      made = {{.dtype = made.facts.dtype, .source = beside.facts.source}, beside.origin};
  }
  if (op == Op::Divide && made.facts.dtype != Dtype::Unknown && category(made.facts.dtype) < Category::Float)
    made = {{.dtype = Dtype::Float64}};
  if (op >= Op::Equal) made = {{.dtype = Dtype::Bool}};
  const Rank a = array->facts.rank;
  const Rank b = beside.facts.rank;
  made.facts.rank = op == Op::MatMul ? Rank() : Rank{std::max(a.least, b.least), a.exact && b.exact};
  if (other->opaque() && !a.dimensioned()) return ev.values().make({.text = "operator"});
  ValueRef result = make_array(ev, made, ev.values().origin(site));
  return array->assumed() || other->opaque() ? ev.values().assume(result) : result;
}

}  // namespace castlint::models
