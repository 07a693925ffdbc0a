#pragma once

#include <string_view>

#include "analyzer/torch/dtype.h"

namespace castlint {

// Where a function that makes a tensor or an array takes its dtype from, when it is given none.
enum class DtypeFrom : uint8_t {
  Default,  // the default dtype; float64 in NumPy
  Int64,
  Data,         // its first argument's elements
  Fill,         // its second argument
  Arguments,    // its positional numbers
  Operand,      // the array that it is given
  ToFloat,      // likewise, but an integer array gives float64
  Accumulated,  // likewise, but narrow integers widen as the platform has it
  Unknown,
};

// What gives the result its dimensions.
enum class RankFrom : uint8_t {
  Sizes,         // the positional arguments, or one sequence
  SizeArgument,  // the parameter `size` or `shape`; without it NumPy gives a scalar
  Data,
  Elementwise,
  Reduction,
  One,
  Two,
  Dimensioned,
};

struct Factory {
  std::string_view name;
  std::string_view parameters;  // the positional ones
  DtypeFrom dtype;
  RankFrom rank;
};

const Factory* torch_factory(std::string_view path);
// `path` is relative to `numpy`; an ndarray's methods are under the names of the functions.
const Factory* numpy_function(std::string_view path);

}  // namespace castlint
