#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::deprecated_data_call {
namespace {

void check(const CppFact& fact, Reporter& reporter) {
  if (fact.kind != CppFact::Kind::DataCall) return;
  const bool written_out = template_argument_after(fact.place.file->text(), fact.place.span.end).size() > 0;
  reporter.report(fact.place, "`Tensor::data<T>()` is deprecated")
      .help("use `data_ptr<T>()`")
      .fix(written_out
               ? fix_for(fact, CppFix{{{fact.place.span, "data_ptr"}}, "x.data<float>()", "x.data_ptr<float>()"})
               : nullptr);
}

}  // namespace

extern const Rule kRule{
    .code = "CL152",
    .name = "deprecated-data-call",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .check_cpp = check,
    .summary = "`Tensor::data<T>()` in C++.",
    .explanation =
        R"(`data_ptr<T>()` does the same. In a template or macro the call is fixed only when every use of it is on a tensor.)",
    .bad = R"(#include <torch/extension.h>

float first(const at::Tensor& x) { return *x.data<float>(); }
)",
    .good = R"(#include <torch/extension.h>

float first(const at::Tensor& x) { return *x.data_ptr<float>(); }
)",
    .example_file = "ext.cpp",
};

}  // namespace castlint::rules::deprecated_data_call
