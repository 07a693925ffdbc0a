#pragma once

#include <string_view>
#include <vector>

#include "analyzer/torch/dtype_rules.h"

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
  View,       // a tensor that holds the operand's elements without looking at them
  Like,       // a tensor that takes only the operand's shape and dtype
  Self,       // the operand, written in place
  Many,       // a sequence of tensors
  Indexed,    // values and indices
  Extremum,   // values and indices when given a dimension, else a tensor
  Stateful,   // a tensor, and something else
  Flag,       // a Python bool
  OneState,   // a tensor, and a state like it
  TwoStates,  // a tensor, and a pair of such states
  Other,
};

enum class Autocasts : uint8_t { No, Lower, Float32, Widest, Refuses, Unknown, Float16 };

// Where a tensor may lie while the op's others are on a GPU.
enum class Lies : char {
  Together = '=',
  OrCpuScalar = '0',  // or on the CPU, if it has no dimensions
  OrCpu = 'c',
  Anywhere = '*',
  OnCpu = 'h',
};

struct OpParameter {
  std::string_view name;
  bool tensor = false;   // its dtype and device are checked
  bool operand = false;  // its dtype also decides the result's
  bool many = false;     // a sequence of tensors, or all remaining arguments
  uint8_t slot = 0;      // among the tensors; all items of a sequence but the first have the next one
};

// What an op does on one kind of device.
struct Kernels {
  std::string_view results;  // a letter for each dtype: the result's, 'D' for the default, '-' if it is refused
  DtypeRules refuses;

  char result_letter(Dtype dtype) const {
    return dtype == Dtype::Unknown || results.empty() ? '?' : results[static_cast<size_t>(dtype) - 1];
  }
};

// One row of ops.tsv and cuda_ops.tsv, which scripts/derive-ops measures on real PyTorch.
struct OpInfo {
  std::string_view name;  // "torch.add", "Tensor.add_", "torch.nn.functional.linear", "torch.nn.Linear"
  std::vector<OpParameter> parameters;
  Combine combine;
  Shaping shaping;
  Returns returns;
  Kernels cpu;
  Kernels cuda;
  Autocasts on_cpu;
  Autocasts on_cuda;
  DtypeRules backward_refuses;
  std::string_view places{};     // a letter of `Lies` for each slot
  std::string_view base_name{};  // without its module, or the underscore of an in-place form

  const OpParameter& parameter_at(size_t slot) const;
  Lies lies(size_t slot) const { return slot < places.size() ? static_cast<Lies>(places[slot]) : Lies::OrCpuScalar; }
  char result_letter(Dtype dtype) const {
    const char letter = cpu.result_letter(dtype);
    return letter == '-' || letter == '?' ? cuda.result_letter(dtype) : letter;
  }
  // The result's dtype when the op computes in `dtype`.
  Dtype result(Dtype dtype, Dtype default_dtype) const;
};

const OpInfo* find_op(std::string_view name);
const OpInfo* find_method(std::string_view name);

}  // namespace castlint
