#include <fmt/core.h>

#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::deprecated_type_call {
namespace {

using Use = CppFact::Use;

// The members of what `type()` returns, and how the tensor itself is asked the same.
constexpr std::pair<std::string_view, std::string_view> kMembers[] = {
    {"is_cuda", "is_cuda"},           {"is_sparse", "is_sparse"},       {"layout", "layout"},
    {"toString", "toString"},         {"scalarType", "scalar_type"},    {"typeMeta", "dtype"},
    {"device_type", "device().type"}, {"backend", "options().backend"},
};

std::optional<CppFix> compare_options(const CppFact& fact) {
  const std::string_view text = fact.place.file->text();
  const uint32_t after_operator = skip_token(text, fact.first.end, fact.name);
  const bool negated = fact.name == "!=";
  if (after_operator == 0 || fact.second.begin < after_operator || !text.substr(0, fact.second.end).ends_with(')') ||
      (negated && fact.whole.size() == 0))
    return std::nullopt;
  const auto operand = static_cast<uint32_t>(text.find_first_not_of(" \t", after_operator));
  CppFix fix{{{{fact.first.begin, operand}, "options().type_equal("}, {fact.second, "options())"}},
             fmt::format("x.type() {} y.type()", fact.name),
             fmt::format("{}x.options().type_equal(y.options())", negated ? "!" : ""),
             "",
             false};
  if (negated) fix.edits.push_back({{fact.whole.begin, fact.whole.begin}, "!"});
  return fix;
}

std::optional<CppFix> replacement(const CppFact& fact) {
  const std::string_view text = fact.place.file->text();
  const Span call = fact.place.span;
  if (!fact.place.file->text(call).ends_with(')')) return std::nullopt;
  const Span member = member_after(text, call.end);
  const std::string_view name = fact.place.file->text(member);
  for (const auto& [old, fresh] : kMembers) {
    if (name == old)
      return CppFix{{{{call.begin, member.end}, std::string(fresh)}},
                    fmt::format("x.type().{}()", old),
                    fmt::format("x.{}()", fresh),
                    "",
                    !fresh.starts_with("options")};
  }
  if (fact.use == Use::Compared) return compare_options(fact);
  if (fact.use == Use::Dispatch && name.empty()) {
    constexpr const char* kDispatch =
        "AT_DISPATCH_ALL_TYPES_AND(at::kHalf, x.{}(), \"f\", [&] {{ return c10::CppTypeToScalarType<scalar_t>::value; "
        "}})";
    return CppFix{{{call, "scalar_type()"}},
                  fmt::format(kDispatch, "type"),
                  fmt::format(kDispatch, "scalar_type"),
                  "x.type().scalarType()"};
  }
  if (fact.use != Use::Options || !one_of(name, {"", "toScalarType"})) return std::nullopt;
  // `type()` stands for the current GPU, and `options()` for the tensor's own.
  const auto zeros = [&](const char* options, const char* setter) {
    return fmt::format("at::zeros({{2}}, x.{}(){})", options, name.empty() ? "" : fmt::format(".{}(at::kInt)", setter));
  };
  return CppFix{{{{call.begin, std::max(call.end, member.end)}, name.empty() ? "options()" : "options().dtype"}},
                zeros("type", "toScalarType"),
                zeros("options", "dtype"),
                name.empty() ? "x.new_zeros({2})" : "x.new_zeros({2}).to(at::kInt)",
                false};
}

void check(const CppFact& fact, Reporter& reporter) {
  if (fact.kind != CppFact::Kind::TypeCall || fact.use == Use::Covered) return;
  const bool breaks = fact.use == Use::Dispatch;
  Report& report = reporter.report(fact.place, breaks ? "a dispatch on `type()` does not compile with current PyTorch"
                                                      : "`Tensor::type()` is deprecated");
  report
      .help(breaks                     ? "use `scalar_type()`"
            : fact.use == Use::Options ? "use `options()`, which also keeps the index of the GPU"
                                       : "ask the tensor itself: `scalar_type()`, `is_cuda()` or `options()`")
      .fix(fix_for(fact, replacement(fact)));
  if (breaks) report.finding.severity = Severity::Error;
}

}  // namespace

extern const Rule kRule{
    .code = "CL151",
    .name = "deprecated-type-call",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .check_cpp = check,
    .summary = "`Tensor::type()` in C++; an error in a dispatch macro, where it no longer compiles.",
    .explanation =
        R"(The fix depends on the use: `scalar_type()` in a dispatch, nothing before `is_cuda()`, `options().type_equal` in a
comparison, and `options()` for a factory. A fix that calls `options()` is unsafe: that throws for an undefined tensor,
such as an absent bias, and names the tensor's own GPU, where `type()` named the current one. A call in a macro is
reported once, at the definition.)",
    .bad = R"(#include <torch/extension.h>

bool on_gpu(const at::Tensor& x) { return x.type().is_cuda(); }
)",
    .good = R"(#include <torch/extension.h>

bool on_gpu(const at::Tensor& x) { return x.is_cuda(); }
)",
    .example_file = "ext.cpp",
};

}  // namespace castlint::rules::deprecated_type_call
