#include <fmt/core.h>

#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::non_portable_long {
namespace {

void check(const CppFact& fact, Reporter& reporter) {
  if (fact.kind != CppFact::Kind::Access) return;
  const Span type = template_argument_after(fact.place.file->text(), fact.place.span.end);
  const std::string_view written = fact.place.file->text(type);
  if (!one_of(written, {"long", "long int", "const long", "signed long", "long long", "long long int"})) return;
  // On Linux a `long long*` variable would refuse the new pointer.
  const bool wide = written.starts_with("long long");
  const CppFix fix{{{type, written.starts_with("const") ? "const int64_t" : "int64_t"}},
                   "x.data_ptr<long>()",
                   "x.data_ptr<int64_t>()"};
  reporter
      .report({fact.place.file, type},
              fmt::format("`{}<{}>` does not link on {}", fact.name, written, wide ? "Linux" : "Windows or macOS"))
      .help("use `int64_t`")
      .fix(wide ? nullptr : fix_for(fact, fix));
}

}  // namespace

extern const Rule kRule{
    .code = "CL154",
    .name = "non-portable-long",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .check_cpp = check,
    .summary = "`data_ptr<long>`, `accessor<long, N>` and their kin.",
    .explanation =
        R"(PyTorch defines these for `int64_t`, which is `long` on Linux and `long long` on Windows and macOS.)",
    .bad = R"(#include <torch/extension.h>

auto* ids(const at::Tensor& x) { return x.data_ptr<long>(); }
)",
    .good = R"(#include <torch/extension.h>

auto* ids(const at::Tensor& x) { return x.data_ptr<int64_t>(); }
)",
    .example_file = "ext.cpp",
};

}  // namespace castlint::rules::non_portable_long
