#include <fmt/core.h>

#include "analyzer/cpp/cpp_project.h"
#include "analyzer/cpp/text_scan.h"
#include "base/text.h"
#include "rules/cpp/cpp_fixes.h"

namespace castlint::rules::removed_cpp_api {
namespace {

struct RemovedName {
  std::string_view name;
  Version since;
  std::string_view instead;
  bool renamed = false;
  std::string_view header{};
};

constexpr RemovedName kRemovedNames[] = {
    {"AT_CHECK", {1, 5}, "TORCH_CHECK", true},
    {"THCudaCheck", {1, 11}, "C10_CUDA_CHECK", true, "c10/cuda/CUDAException.h"},
    {"THCCeilDiv", {1, 11}, "at::ceil_div", true, "ATen/ceil_div.h"},
    {"THCRoundUp", {1, 11}, "at::round_up", true, "ATen/ceil_div.h"},
    {"THAssert", {1, 11}, "TORCH_INTERNAL_ASSERT", true},
    {"THArgCheck", {1, 11}, "TORCH_CHECK"},
    {"THError", {1, 11}, "TORCH_CHECK(false, ...)"},
    {"THCudaMalloc", {1, 11}, "c10::cuda::CUDACachingAllocator::raw_alloc"},
    {"THCudaFree", {1, 11}, "c10::cuda::CUDACachingAllocator::raw_delete"},
    {"THCState", {1, 11}, "at::cuda::getCurrentCUDAStream() and its kin, with no state"},
    {"THCState_getCurrentStream", {1, 5}, "at::cuda::getCurrentCUDAStream()"},
};
constexpr std::string_view kRemovedHeaders[] = {"THC/THC.h", "THC/THCGeneral.h", "THC/THCNumerics.cuh", "THC/THCBlas.h",
                                                "TH/TH.h"};

// The parts of a file that stand under a test of some version, or under `#if 0`.
std::vector<Span> versioned_parts(std::string_view masked) {
  std::vector<Span> parts;
  std::vector<std::optional<uint32_t>> open;
  for (const std::string_view line : lines_of(masked)) {
    const std::string text = trim(line).starts_with('#') ? replace_all(trim(line), " ", "") : "";
    const auto at = static_cast<uint32_t>(line.data() - masked.data());
    if (text.starts_with("#if"))
      open.push_back(contains(text, "VERSION") || contains(text, "has_include") || text == "#if0" ? std::optional(at)
                                                                                                  : std::nullopt);
    if (!text.starts_with("#endif") || open.empty()) continue;
    if (open.back()) parts.push_back({*open.back(), at});
    open.pop_back();
  }
  return parts;
}

void check(const SourceFile& file, const CppProject& project, Reporter& reporter) {
  const auto is_mentioned = [&](std::string_view name) { return contains(file.text(), name); };
  if (std::ranges::none_of(kRemovedNames, is_mentioned, &RemovedName::name) &&
      std::ranges::none_of(kRemovedHeaders, is_mentioned))
    return;
  const std::string& masked = project.graph().outline(file).masked;
  const std::vector<Span> versioned = versioned_parts(masked);
  const auto is_gone = [&](Span place, Version since) {
    return reporter.versions().torch.all_have(since) &&
           std::ranges::none_of(versioned, [&](Span part) { return part.contains(place); });
  };
  std::map<const RemovedName*, std::vector<Span>> uses;
  bool needs_header = false;
  for (const Span place : names_in(masked, {0, static_cast<uint32_t>(masked.size())})) {
    const std::string_view name = file.text(place);
    const auto* row = std::ranges::find(kRemovedNames, name, &RemovedName::name);
    const bool known = row != std::end(kRemovedNames);
    needs_header = needs_header ||
                   (known ? !row->renamed
                          : name.starts_with("THCuda") || name.starts_with("THCTensor") || name.starts_with("THFloat"));
    if (known && is_gone(place, row->since)) uses[row].push_back(place);
  }
  for (const auto& [row, places] : uses) {
    if (project.graph().defines_macro(row->name)) continue;
    std::vector<Edit> edits;
    for (const Span place : places) edits.push_back({place, std::string(row->instead)});
    reporter
        .report({&file, places[0]},
                fmt::format("`{}` is gone since PyTorch {}.{}{}", row->name, row->since.major, row->since.minor,
                            places.size() > 1 ? fmt::format(", and this file has it {} times", places.size()) : ""))
        .help(fmt::format("use `{}`", row->instead))
        .fix(row->renamed ? host_code_fix(file, edits, row->header) : nullptr);
  }
  for (const std::string_view header : included_names(file.text())) {
    const auto begin = static_cast<uint32_t>(header.data() - file.text().data());
    const Span place{begin, begin + static_cast<uint32_t>(header.size())};
    const bool active =
        contains(std::string_view(masked).substr(file.line_around(begin).begin, begin - file.line_around(begin).begin),
                 "include");
    if (std::ranges::count(kRemovedHeaders, header) == 0 || !active || !is_gone(place, {1, 11})) continue;
    const std::string_view instead = header.starts_with("THC") ? "ATen/cuda/CUDAContext.h" : "ATen/ATen.h";
    const Edit edit = contains(file.text(), instead) ? Edit{file.full_line(file.position(begin).row), ""}
                                                     : Edit{place, std::string(instead)};
    reporter.report({&file, place}, fmt::format("`{}` is gone since PyTorch 1.11", header))
        .help(fmt::format("include `{}`", instead))
        .fix(needs_header || header.ends_with("Numerics.cuh") || header.ends_with("Blas.h")
                 ? nullptr
                 : host_code_fix(file, {edit}, ""));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL155",
    .name = "removed-cpp-api",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .check_cpp_text = check,
    .summary = "A THC header or helper, or `AT_CHECK`, which the target release lacks.",
    .explanation =
        R"(The file no longer compiles. Each name is reported once for a file, and not if the project defines it itself or uses it under
a test of the version.)",
    .bad = R"(#include <torch/extension.h>

void check(const at::Tensor& x) { AT_CHECK(x.dim() == 2, "a matrix is needed"); }
)",
    .good = R"(#include <torch/extension.h>

void check(const at::Tensor& x) { TORCH_CHECK(x.dim() == 2, "a matrix is needed"); }
)",
    .example_file = "ext.cu",
};

}  // namespace castlint::rules::removed_cpp_api
