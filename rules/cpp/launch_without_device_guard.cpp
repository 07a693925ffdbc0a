#include <fmt/core.h>

#include "analyzer/cpp/cpp_project.h"
#include "analyzer/cpp/text_scan.h"
#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::launch_without_device_guard {
namespace {

// For a parameter whose memory the first launch is given, since a guard refuses a tensor on the CPU.
std::shared_ptr<Fix> add_guard(const CppFunction& function) {
  const SourceFile& file = *function.file;
  const std::string given =
      " " + replace_all(replace_all(file.text(function.launches[0].arguments), ",", " "), "\n", " ");
  const std::vector<std::string> tensors = function.tensor_parameters();
  const auto used = std::ranges::find_if(
      tensors, [&](const std::string& name) { return !name.empty() && contains(given, " " + name + ".data"); });
  const Span brace = file.line_around(function.body.begin - 1);
  if (used == tensors.end() || !trim(file.text({function.body.begin, brace.end})).empty()) return nullptr;
  const auto first = static_cast<uint32_t>(file.text().find_first_not_of(" \t\r\n", function.body.begin));
  const std::string guard = fmt::format("{}{}const c10::cuda::OptionalCUDAGuard device_guard(at::device_of({}));",
                                        file.newline_at(first), file.indentation_at(first), *used);
  return host_code_fix(file, {{{brace.end, brace.end}, guard}}, "c10/cuda/CUDAGuard.h");
}

void check(const SourceFile& file, const CppProject& project, Reporter& reporter) {
  if (!contains(file.text(), "<<<")) return;
  for (const CppFunction& function : project.graph().outline(file).functions) {
    const CallGraph::Entry* entry = function.launches.empty() ? nullptr : project.graph().unguarded_entry(function);
    if (entry == nullptr) continue;
    reporter
        .report({&file, function.launches[0].kernel},
                fmt::format("`{}` launches on the current GPU, which nothing makes that of its tensors",
                            function.spelling()))
        .note(entry->binding->place, "Python calls it through this")
        .help("begin with `const c10::cuda::OptionalCUDAGuard guard(at::device_of(x));`")
        .fix(add_guard(function));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL353",
    .name = "launch-without-device-guard",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .check_cpp_text = check,
    .summary = "A launch that Python reaches with no guard for its tensors' GPU.",
    .explanation =
        R"(PyTorch switches to the GPU of the operands for its own ops, and not for those of an extension. With tensors on `cuda:1` while
GPU 0 is current, the kernel reads memory of another GPU. Callers that set the device first are safe.)",
    .bad = R"(#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

__global__ void clear(float* x) { *x = 0; }

void run(const at::Tensor& x) {
  clear<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>());
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
)",
    .good = R"(#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

__global__ void clear(float* x) { *x = 0; }

void run(const at::Tensor& x) {
  const c10::cuda::OptionalCUDAGuard guard(at::device_of(x));
  clear<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>());
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
)",
    .example_file = "ext.cu",
};

}  // namespace castlint::rules::launch_without_device_guard
