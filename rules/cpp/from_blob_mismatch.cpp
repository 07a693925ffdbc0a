#include <fmt/core.h>

#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::from_blob_mismatch {
namespace {

bool is_bytes(Dtype dtype) { return dtype == Dtype::UInt8 || dtype == Dtype::Int8 || dtype == Dtype::Bool; }

std::optional<CppFix> name_dtype(const CppFact& fact) {
  if (fact.first.size() == 0 && fact.whole.size() == 0) return std::nullopt;
  const std::string dtype = dtype_constant(fact.element, namespace_at(fact.place));
  const Edit edit =
      fact.first.size() > 0 ? Edit{fact.first, dtype} : Edit{{fact.whole.end - 1, fact.whole.end - 1}, ", " + dtype};
  const auto wrap = [&](const std::string& rest) {
    return fmt::format("at::from_blob(buffer({}).data_ptr(), {{2}}{}).clone()", dtype_constant(fact.element), rest);
  };
  return CppFix{{edit},
                wrap(fact.tensor.by_default ? "" : ", " + dtype_constant(fact.tensor.dtype)),
                wrap(", " + dtype_constant(fact.element)),
                fmt::format("buffer({}).narrow(0, 0, 2)", dtype_constant(fact.element)),
                false};
}

void check(const CppFact& fact, Reporter& reporter) {
  const Dtype dtype = fact.tensor.dtype;
  if (fact.kind != CppFact::Kind::FromBlob || fact.tested || dtype == Dtype::Unknown ||
      fact.element == Dtype::Unknown || dtype == fact.element)
    return;
  // Bytes may hold anything, anything may be looked at as bytes, and half precision is kept in 16-bit integers.
  if (is_bytes(fact.element) || is_bytes(dtype) || (fact.element == Dtype::Int16 && is_half(dtype))) return;
  reporter
      .report(fact.place, fmt::format("a buffer of {} is read as {}{}, which gives garbage", info(fact.element).name,
                                      info(dtype).name, fact.tensor.by_default ? ", the default" : ""))
      .help("name the buffer's dtype, and convert afterwards with `.to()`")
      .fix(fix_for(fact, name_dtype(fact)));
}

}  // namespace

extern const Rule kRule{
    .code = "CL452",
    .name = "from-blob-mismatch",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .check_cpp = check,
    .summary = "`from_blob` with a dtype that is not the buffer's element type.",
    .explanation =
        R"(`from_blob` converts nothing, and takes float32 when it is given no dtype. Void and byte buffers, `uint16_t` as
half, and structs of the element type are not reported.)",
    .bad = R"(#include <torch/extension.h>

at::Tensor wrap(double* values) { return torch::from_blob(values, {4}); }
)",
    .good = R"(#include <torch/extension.h>

at::Tensor wrap(double* values) { return torch::from_blob(values, {4}, torch::kDouble); }
)",
    .example_file = "ext.cpp",
};

}  // namespace castlint::rules::from_blob_mismatch
