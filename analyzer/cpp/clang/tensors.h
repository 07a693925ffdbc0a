#pragma once

#include <optional>

#include "analyzer/cpp/clang/syntax.h"

namespace castlint {

// What is known of a tensor, of options for one, of a pointer into one, or of one tensor in a list.
struct TensorState : CppTensor {
  const clang::ValueDecl* dtype_of = nullptr;  // it has the dtype of this variable, whatever that is
  bool has_dtype = false;                      // options say something of it, known or not
  bool has_device = false;
  bool dimensioned = false;
  std::shared_ptr<const CppFact> widening{};  // it is wider than a half tensor that went into it
};

// Works out the dtype and device of expressions from those of the variables.
class TensorReader {
 public:
  explicit TensorReader(const CppUnit& unit) : unit_(unit) {}

  TensorState read(const clang::Expr* expression) const;
  // What the arguments of a factory or a cast ask for, laid over `base`.
  TensorState with_options(TensorState base, llvm::ArrayRef<const clang::Expr*> arguments) const;

  std::map<const clang::ValueDecl*, TensorState> variables;

 private:
  TensorState options_of(const CppCall& call) const;
  TensorState factory(const CppCall& call) const;
  TensorState method(const CppCall& call) const;
  TensorState op(const CppCall& call, const std::vector<const clang::Expr*>& operands, std::string_view name) const;

  const CppUnit& unit_;
};

// The variable that an expression names; else null.
const clang::ValueDecl* variable_of(const clang::Expr* expression);
bool is_access(const CppCall& call);

}  // namespace castlint
