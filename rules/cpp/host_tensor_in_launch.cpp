#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::host_tensor_in_launch {
namespace {

void check(const CppFact& fact, Reporter& reporter) {
  if (fact.kind != CppFact::Kind::Launch) return;
  reporter.report(fact.place, "on any machine, this kernel is given a pointer into a CPU tensor")
      .note(fact.tensor.made, "it is placed on the CPU here")
      .help("make it with the `options()` of a CUDA tensor");
}

}  // namespace

extern const Rule kRule{
    .code = "CL351",
    .name = "host-tensor-in-launch",
    .severity = Severity::Error,
    .check_cpp = check,
    .summary = "A CPU tensor's pointer is passed to a kernel launch.",
    .explanation =
        R"(A factory that is given no device allocates on the CPU, and the kernel then fails with an illegal memory access.
Pinned memory is not reported.)",
    .bad = R"(#include <torch/extension.h>

__global__ void count(int* hits) { *hits += 1; }

void run(const at::Tensor& x) {
  auto hits = at::zeros({1}, at::kInt);
  count<<<1, 1>>>(hits.data_ptr<int>());
}
)",
    .good = R"(#include <torch/extension.h>

__global__ void count(int* hits) { *hits += 1; }

void run(const at::Tensor& x) {
  auto hits = at::zeros({1}, x.options().dtype(at::kInt));
  count<<<1, 1>>>(hits.data_ptr<int>());
}
)",
    .example_file = "ext.cu",
};

}  // namespace castlint::rules::host_tensor_in_launch
