#include <fmt/core.h>

#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::pointer_type_mismatch {
namespace {

void check(const CppFact& fact, Reporter& reporter) {
  // `item` converts, and a test of some dtype may rule the mismatch out.
  if (fact.kind != CppFact::Kind::Access || fact.name == "item") return;
  const CppTensor& tensor = fact.tensor;
  const std::string_view element = info(fact.element).name;
  const bool differs = tensor.dtype != Dtype::Unknown && fact.element != Dtype::Unknown && tensor.dtype != fact.element;
  if (fact.tested) return;
  if (tensor.by_default && tensor.made.file != nullptr && (differs || fact.as_dispatched)) {
    reporter
        .report(tensor.made, fmt::format("this tensor is float32 by default, and reading it as {} throws",
                                         differs ? element : "`scalar_t` of any other dtype"))
        .note(fact.place, "it is read here")
        .note(differs ? Location() : fact.other, "the dispatch is on this")
        .help(differs ? "give it that dtype" : "make it with the `options()` of the dispatched tensor");
  } else if (differs || (fact.as_dispatched && tensor.dtype != Dtype::Unknown && tensor.made.file != nullptr)) {
    reporter
        .report(fact.place,
                differs ? fmt::format("this throws: a tensor of {} is read as {}", info(tensor.dtype).name, element)
                        : fmt::format("this throws for every dtype but {0}: a tensor of {0} is read as `scalar_t`",
                                      info(tensor.dtype).name))
        .note(tensor.typed, "its dtype comes from here")
        .help("read it as the type that it has");
  } else if (tensor.dispatched && tensor.dtype == Dtype::Unknown && fact.element != Dtype::Unknown) {
    reporter
        .report(
            fact.place,
            fmt::format("this throws for every dtype but {}: the dispatched tensor is read as a fixed type", element))
        .note(fact.other, "the dispatch is on this")
        .help("read it as `scalar_t`");
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL451",
    .name = "pointer-type-mismatch",
    .severity = Severity::Error,
    .check_cpp = check,
    .summary = "`data_ptr<T>` or an accessor whose type is not the tensor's dtype.",
    .explanation =
        R"(It throws "expected scalar type". Besides a plain mismatch, this covers a fixed type on the tensor that a dispatch
is on, and an output of the default dtype that is read as `scalar_t`, which is reported where it is made. Nothing is
reported under a test of a dtype.)",
    .bad = R"(#include <torch/extension.h>

void clear(at::Tensor x) {
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "clear", [&] { *x.data_ptr<float>() = 0; });
}
)",
    .good = R"(#include <torch/extension.h>

void clear(at::Tensor x) {
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "clear", [&] { *x.data_ptr<scalar_t>() = 0; });
}
)",
    .example_file = "ext.cpp",
};

}  // namespace castlint::rules::pointer_type_mismatch
