#include <fmt/core.h>

#include "analyzer/cpp/cpp_project.h"
#include "analyzer/cpp/text_scan.h"
#include "analyzer/project/programs.h"
#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::launch_without_device_guard {
namespace {

// The tensor parameter whose memory an expression points to, as `(float*)x.contiguous().data_ptr()` or a variable
// that was given it. Empty for anything else, such as an element that the host reads.
std::string pointed_to(const CppFunction& function, std::string_view expression, int depth = 0) {
  std::string text = replace_all(expression, ".contiguous()", "");
  std::erase_if(text, [](char letter) { return letter <= ' '; });
  const size_t dot = std::min(text.find('.'), text.size());
  std::string name = text.substr(0, dot).substr(text.find_last_of("()", dot) + 1);
  const std::string_view member = std::string_view(text).substr(dot);
  const bool pointer = (contains(member, "data") || contains(member, "packed_accessor")) && text.ends_with(')') &&
                       !contains(member.substr(1), ".");
  if (name.empty() || depth > 2 || text.starts_with('*') || contains(text, "[") || (!member.empty() && !pointer))
    return "";
  if (std::ranges::count(function.tensor_parameters(), name) > 0) return name;
  const std::string body = mask_cpp(function.file->text(function.body));
  for (const Span word : names_in(body, {0, static_cast<uint32_t>(body.size())})) {
    const uint32_t value = body.substr(word.begin, word.size()) == name ? skip_token(body, word.end, "=") : 0;
    if (value != 0) return pointed_to(function, body.substr(value, body.find(';', value) - value), depth + 1);
  }
  return "";
}

// For a parameter whose memory the first launch is given, since a guard refuses a tensor on the CPU.
std::shared_ptr<Fix> add_guard(const CppFunction& function, std::string_view masked) {
  const SourceFile& file = *function.file;
  std::string tensor;
  for (const Span given : items_from(masked, function.launches[0].arguments.begin)) {
    if (tensor.empty()) tensor = pointed_to(function, masked.substr(given.begin, given.size()));
  }
  const Span brace = file.line_around(function.body.begin - 1);
  if (tensor.empty() || !trim(file.text({function.body.begin, brace.end})).empty()) return nullptr;
  const auto first = static_cast<uint32_t>(file.text().find_first_not_of(" \t\r\n", function.body.begin));
  const std::string guard = fmt::format("{}{}const c10::cuda::OptionalCUDAGuard device_guard(at::device_of({}));",
                                        file.newline_at(first), file.indentation_at(first), tensor);
  return host_code_fix(file, {{{brace.end, brace.end}, guard}}, "c10/cuda/CUDAGuard.h");
}

void check(const SourceFile& file, const CppProject& project, Reporter& reporter) {
  if (!contains(file.text(), "<<<")) return;
  for (const CppFunction& function : project.graph().outline(file).functions) {
    const CallGraph::Entry* entry = function.launches.empty() ? nullptr : project.graph().unguarded_entry(function);
    if (entry == nullptr) continue;
    reporter
        .report({&file, function.launches[0].kernel},
                fmt::format("`{}` launches on the current GPU, which may not be the one that holds its tensors",
                            function.spelling()))
        .note(entry->binding->place, "Python calls it by this name")
        .help("begin with `const c10::cuda::OptionalCUDAGuard guard(at::device_of(x));`")
        .fix(add_guard(function, project.graph().outline(file).masked));
  }
}

// A training program that leads to the binding lets its user name a GPU, and does not make that the current one.
bool concerns(const Finding& warning, const Programs& programs) {
  std::vector<const Module*> offering;
  for (const Programs::Code& code : programs.code_with("--device")) {
    if (trains(*code.module) && !code.module->mentions("set_device")) offering.push_back(code.module);
  }
  const std::vector<bool> imported = programs.project().with_dependencies(offering);
  const Location& binding = warning.related[0].location;
  return std::ranges::any_of(programs.code_with(binding.file->text(binding.span)), [&](const Programs::Code& caller) {
    return imported[programs.project().index_of(*caller.module)];
  });
}

}  // namespace

extern const Rule kRule{
    .code = "CL353",
    .name = "launch-without-device-guard",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .check_cpp_text = check,
    .concerns = concerns,
    .summary = "A launch that Python reaches with no guard for its tensors' GPU.",
    .explanation =
        R"(PyTorch switches to the GPU of the operands for its own ops, and not for those of an extension. With tensors on `cuda:1` while
GPU 0 is current, the kernel reads memory of another GPU. Callers that set the device first are safe. So in an
application it is reported only if a training program that leads to the function has a `--device` option, and no `set_device`.)",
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
