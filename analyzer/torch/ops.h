#pragma once

#include <string_view>
#include <vector>

#include "analyzer/torch/dtype.h"

namespace castlint {

// How the dtypes of an op's operands give the one that it computes in.
enum class Combine : uint8_t {
  First,       // the first operand's, whatever the others are
  Promote,     // by rank and category
  PromoteAll,  // by category alone: a 0-dim operand counts in full
  Strict,      // it refuses different float dtypes
  StrictDims,  // likewise, but only between dimensioned operands
  Agree,       // known only when the operands agree
};

// How many dimensions the result has.
enum class Shaping : uint8_t {
  Broadcast,
  Keep,
  Reduce,
  Reshape,
  Grow,
  Shrink,
  Loss,
  MatMul,
  Scalar,
  Dimensioned,
  Any,
  Matrix,
  Squeeze
};

enum class Returns : uint8_t {
  Tensor,
  View,      // a tensor that holds the operand's elements without looking at them
  Like,      // a tensor that takes only the operand's shape and dtype
  Self,      // the operand, written in place
  Many,      // a sequence of tensors
  Indexed,   // values and indices
  Extremum,  // values and indices when given a dimension, else a tensor
  Stateful,  // a tensor and a state
  Flag,      // a Python bool
};

enum class Autocasts : uint8_t { No, Lower, Float32, Widest, Refuses, Unknown };

struct OpParameter {
  std::string_view name;
  bool operand = false;  // its dtype matters
  bool many = false;     // a sequence of operands, or all remaining arguments
};

// One row of ops.tsv, which scripts/derive_ops.py measures on real PyTorch.
struct OpInfo {
  std::string_view name;  // "torch.add", "Tensor.add_", "torch.nn.functional.linear", "torch.nn.Linear"
  std::vector<OpParameter> parameters;
  Combine combine;
  Shaping shaping;
  Returns returns;
  std::string_view results;  // a letter for each dtype: the result's, 'D' for the default, '-' without a CPU kernel
  Autocasts on_cpu;
  Autocasts on_cuda;
  std::string_view base_name{};  // without its module, or the underscore of an in-place form

  char result_letter(Dtype dtype) const {
    return dtype == Dtype::Unknown ? '?' : results[static_cast<size_t>(dtype) - 1];
  }
  // The result's dtype when the op computes in `dtype`.
  Dtype result(Dtype dtype, Dtype default_dtype) const;
};

const OpInfo* find_op(std::string_view name);
const OpInfo* find_method(std::string_view name);

}  // namespace castlint
