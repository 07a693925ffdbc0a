#include <fmt/core.h>

#include "analyzer/cpp/cpp_project.h"
#include "analyzer/cpp/text_scan.h"
#include "analyzer/project/programs.h"
#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::launch_on_default_stream {
namespace {

bool names_no_stream(const CppLaunch& launch, const SourceFile& file) {
  return one_of(launch.settings.size() == 4 ? file.text(launch.settings[3]) : "", {"0", "NULL", "nullptr"}) ||
         launch.settings.size() == 2 || launch.settings.size() == 3;
}

std::shared_ptr<Fix> use_current_stream(const CppFunction& function, const std::vector<const CppLaunch*>& launches,
                                        const CallGraph& graph) {
  // Other work on the default stream is in order with these launches, and would no longer be.
  bool alone = true;
  graph.follow(function, [&](const CppFunction& reached) {
    const auto is_other_work = [](const std::string& word) {
      return word.starts_with("cudaMem") || one_of(word, {"thrust", "cub"}) || word.starts_with("cublas");
    };
    return alone = alone && std::ranges::none_of(reached.words, is_other_work) &&
                   (&reached == &function || reached.launches.empty());
  });
  if (!alone || !speaks_of_torch(function.file->text())) return nullptr;
  std::vector<Edit> edits;
  for (const CppLaunch* launch : launches) {
    const Span last = launch->settings.back();
    const size_t count = launch->settings.size();
    edits.push_back({{count == 4 ? last.begin : last.end, last.end},
                     fmt::format("{}at::cuda::getCurrentCUDAStream()", count == 2   ? ", 0, "
                                                                       : count == 3 ? ", "
                                                                                    : "")});
  }
  return host_code_fix(*function.file, edits, "ATen/cuda/CUDAContext.h");
}

void check(const SourceFile& file, const CppProject& project, Reporter& reporter) {
  if (!contains(file.text(), "<<<")) return;
  const CallGraph& graph = project.graph();
  for (const CppFunction& function : graph.outline(file).functions) {
    std::vector<const CppLaunch*> launches;
    for (const CppLaunch& launch : function.launches) {
      if (names_no_stream(launch, file)) launches.push_back(&launch);
    }
    const bool given_tensors =
        contains(file.text(function.parameters), "Tensor") && speaks_of_torch(file.text()) && graph.is_used(function);
    if (launches.empty() || function.on_device || (!given_tensors && !graph.is_called_from_python(function))) continue;
    reporter
        .report(
            {&file, launches[0]->kernel},
            fmt::format("`{}` launches on the default stream, and not on PyTorch's current one", function.spelling()))
        .help("give each launch `at::cuda::getCurrentCUDAStream()`")
        .fix(use_current_stream(function, launches, graph));
  }
}

// A CUDA graph is captured on a stream of its own. A stream that is there for copies runs no kernel.
bool concerns(const Finding& /*warning*/, const Programs& programs) {
  const auto leaves_default = [&](std::string_view call) {
    return std::ranges::any_of(programs.code_with(call), [&](const Programs::Code& code) {
      return is_program(*code.module) && (call != "Stream" || !code.module->mentions("non_blocking"));
    });
  };
  return std::ranges::any_of(std::array{"Stream", "CUDAGraph", "make_graphed_callables", "reduce-overhead"},
                             leaves_default);
}

}  // namespace

extern const Rule kRule{
    .code = "CL352",
    .name = "launch-on-default-stream",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .check_cpp_text = check,
    .concerns = concerns,
    .summary = "A kernel launch that ignores PyTorch's current stream.",
    .explanation =
        R"(Under `torch.cuda.stream` the kernel races with the ops around it, and a CUDA graph does not capture it. It is reported once
for each function that a binding leads to, or that takes tensors and is called in the project. In an
application it is reported only if a program's own file makes a CUDA graph, or a stream that is not for copies.)",
    .bad = R"(#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

__global__ void clear(float* x) { *x = 0; }

void run(const at::Tensor& x) {
  const c10::cuda::OptionalCUDAGuard guard(at::device_of(x));
  clear<<<1, 1>>>(x.data_ptr<float>());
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

}  // namespace castlint::rules::launch_on_default_stream
