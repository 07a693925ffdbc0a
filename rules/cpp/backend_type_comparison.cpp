#include <fmt/core.h>

#include "analyzer/torch/legacy.h"
#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::backend_type_comparison {
namespace {

// The dtype in "CUDAHalfType", or in Python's "torch.cuda.HalfTensor".
Dtype named_dtype(std::string_view name) {
  if (const std::optional<LegacyClass> python = legacy_class(name)) return python->dtype;
  const size_t prefix = name.starts_with("CUDA") ? 4 : name.starts_with("CPU") ? 3 : 0;
  if (prefix == 0 || !name.ends_with("Type")) return Dtype::Unknown;
  return find_dtype(&DtypeInfo::legacy, std::string(name.substr(prefix, name.size() - prefix - 4)) + "Tensor");
}

void check(const CppFact& fact, Reporter& reporter) {
  if (fact.kind != CppFact::Kind::TypeComparison) return;
  const bool backend = one_of(fact.name, {"CUDA", "CPU"});
  const Dtype named = named_dtype(fact.name);
  if (!backend && named == Dtype::Unknown) return;
  const std::string dtype = backend ? std::string(fact.place.file->text(fact.second)) : dtype_constant(named);
  const std::string_view op = fact.place.file->text(fact.place.span) == "!=" ? "!=" : "==";
  const CppFix fix{{{fact.first, "scalar_type()"}, {fact.whole, dtype}},
                   backend ? fmt::format("x.type() {} at::CUDA(at::kHalf)", op)
                           : fmt::format("x.toString() {} \"CUDAHalfType\"", op),
                   fmt::format("x.scalar_type() {} at::kHalf", op),
                   fmt::format("x.dtype().name() {} \"c10::Half\"", op),
                   false};
  reporter
      .report(fact.place, fact.name.starts_with("torch.")
                              ? "this never matches: C++ does not use Python's names for types"
                              : "this comparison tests the device as well as the dtype")
      .help("compare `scalar_type()`, and test `is_cuda()` apart if the device matters")
      .fix(fact.first.size() > 0 && fact.whole.size() > 0 && !dtype.empty() ? fix_for(fact, fix) : nullptr);
}

}  // namespace

extern const Rule kRule{
    .code = "CL251",
    .name = "backend-type-comparison",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .check_cpp = check,
    .summary = "`x.type() == at::CUDA(k)`, or `toString()` against the name of a type.",
    .explanation = R"(Such a test is false for the same dtype on any other device. The fix tests the dtype alone.)",
    .bad = R"(#include <torch/extension.h>

bool is_half(const at::Tensor& x) { return x.type() == at::CUDA(at::kHalf); }
)",
    .good = R"(#include <torch/extension.h>

bool is_half(const at::Tensor& x) { return x.scalar_type() == at::kHalf; }
)",
    .example_file = "ext.cpp",
};

}  // namespace castlint::rules::backend_type_comparison
