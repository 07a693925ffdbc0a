#include <fmt/core.h>

#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::backend_type {
namespace {

std::string options(std::string_view space, std::string_view backend, std::string_view dtype) {
  return fmt::format("{0}::device({0}::k{1}).dtype({2})", space, backend, dtype);
}

std::optional<CppFix> as_options(const CppFact& fact) {
  if (fact.use != CppFact::Use::Options || fact.first.size() == 0 || !fact.place.span.contains(fact.first))
    return std::nullopt;
  return CppFix{{{fact.place.span, options(namespace_at(fact.place), fact.name, fact.place.file->text(fact.first))}},
                fmt::format("at::zeros({{2}}, at::{}(x.scalar_type()))", fact.name),
                fmt::format("at::zeros({{2}}, {})", options("at", fact.name, "x.scalar_type()"))};
}

// The type moves from the front to the back.
std::optional<CppFix> type_last(const CppFact& fact) {
  const SourceFile& file = *fact.place.file;
  const std::string_view type = file.text(fact.first);
  const uint32_t comma = fact.first.size() > 0 ? skip_token(file.text(), fact.first.end, ",") : 0;
  const bool of_tensor = type.ends_with(".type()");
  if (comma == 0 || fact.whole.begin < comma || (!of_tensor && fact.second.size() == 0)) return std::nullopt;
  const std::string backend = contains(type.substr(0, type.find('(')), "CUDA") ? "CUDA" : "CPU";
  const std::string written = of_tensor ? fmt::format("{}options()", type.substr(0, type.size() - 6))
                                        : options(namespace_at({&file, fact.first}), backend, file.text(fact.second));
  const std::string old = of_tensor ? "x.type()" : fmt::format("at::{}(x.scalar_type())", backend);
  const auto sizes = static_cast<uint32_t>(file.text().find_first_not_of(" \t\r\n", comma));
  return CppFix{
      {{{fact.first.begin, sizes}, ""}, {{fact.whole.end, fact.whole.end}, ", " + written}},
      fmt::format("at::zeros({}, {{2}})", old),
      fmt::format("at::zeros({{2}}, {})", of_tensor ? "x.options()" : options("at", backend, "x.scalar_type()")),
      of_tensor ? "x.new_zeros({2})" : fmt::format("at::zeros({{2}}, {})", old),
      !of_tensor};
}

void check(const CppFact& fact, Reporter& reporter) {
  if (fact.kind == CppFact::Kind::TypeFirst) {
    reporter
        .report(fact.place, fmt::format("`{}` with the type first does not compile with current PyTorch", fact.name))
        .help("pass `TensorOptions` last")
        .fix(fix_for(fact, type_last(fact)));
  } else if (fact.kind == CppFact::Kind::BackendCall && fact.use != CppFact::Use::Covered) {
    reporter.report(fact.place, fmt::format("`at::{}(...)` is a legacy tensor type", fact.name))
        .help("use `TensorOptions`")
        .fix(fix_for(fact, as_options(fact)));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL153",
    .name = "backend-type",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .check_cpp = check,
    .summary = "`at::CUDA(k)`, `at::CPU(k)`, and factories that take such a type first.",
    .explanation = R"(`TensorOptions` replaced these types, and factories take it last.)",
    .bad = R"(#include <torch/extension.h>

at::Tensor make() { return at::zeros(at::CUDA(at::kFloat), {4}); }
)",
    .good = R"(#include <torch/extension.h>

at::Tensor make() { return at::zeros({4}, at::device(at::kCUDA).dtype(at::kFloat)); }
)",
    .example_file = "ext.cpp",
};

}  // namespace castlint::rules::backend_type
