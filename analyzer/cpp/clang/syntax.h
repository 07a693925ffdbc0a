#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "analyzer/cpp/clang/files.h"

// One view of calls, types and places, whether Clang resolved the code, deferred it in a template, or gave up on it.
namespace castlint {

struct CppCall {
  const clang::Expr* expression = nullptr;
  std::string name{};                           // of the function or member, or an operator's symbol
  const clang::Expr* receiver = nullptr;        // of a member
  std::vector<const clang::Expr*> arguments{};  // as written, with implicit conversions taken off
  clang::SourceLocation name_at{};
  clang::QualType type_argument{};  // the first, as written
  bool of_torch = false;            // a function in `at`, `c10` or `torch`

  explicit operator bool() const { return expression != nullptr; }
};
CppCall call_of(const clang::Stmt* code);
// Without parentheses, temporaries and implicit conversions.
const clang::Expr* written(const clang::Expr* expression);
// The class or enum of an expression, behind a pointer too, such as "Tensor"; empty for any outside PyTorch.
std::string torch_type(clang::QualType type);
inline std::string torch_type(const clang::Expr* expression) { return torch_type(expression->getType()); }
inline bool is_tensor(clang::QualType type) { return torch_type(type) == "Tensor" || torch_type(type) == "TensorBase"; }
// The dtype of a C++ type. Unknown for one that a template or an alias chooses, unless `through_aliases`.
Dtype element_dtype(clang::QualType type, bool through_aliases = false);
// The dtype that a constant such as `at::kHalf` names.
Dtype dtype_constant(const clang::Expr* expression, const clang::ASTContext& context);

// Where code is spelt, and the facts found so far.
class CppUnit {
 public:
  CppUnit(const clang::ASTContext& ast, const Files& project)
      : context(ast), files(project), sources(ast.getSourceManager()) {}

  // One token; it has no file outside the project.
  Location token(clang::SourceLocation at) const;
  // The whole expression when it is written in one piece; else its first token.
  Location place(const clang::Expr* expression) const;
  // The expression, if it is written in one piece in `file`; else an empty span.
  Span piece(const clang::Expr* expression, const SourceFile* file) const;
  void add(CppFact fact) {
    if (fact.place.file != nullptr) facts.push_back(std::move(fact));
  }

  const clang::ASTContext& context;
  const Files& files;
  const clang::SourceManager& sources;
  std::vector<CppFact> facts;
};

}  // namespace castlint
