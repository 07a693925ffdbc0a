#include "analyzer/torch/legacy.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"

namespace castlint {
namespace {

constexpr std::string_view kAutocastParameters = "enabled dtype cache_enabled";
constexpr std::string_view kScalerParameters = "init_scale growth_factor backoff_factor growth_interval enabled";

constexpr LegacyAmp kLegacyAmp[] = {
    {"torch.cuda.amp.autocast", "cuda", {1, 12}, kAutocastParameters, "float16"},
    {"torch.cpu.amp.autocast", "cpu", {1, 12}, kAutocastParameters, "bfloat16"},
    {"torch.cuda.amp.GradScaler", "cuda", {2, 3}, kScalerParameters, ""},
    {"torch.cpu.amp.GradScaler", "cpu", {2, 3}, kScalerParameters, ""},
    {"torch.cuda.amp.custom_fwd", "cuda", {2, 4}, "fwd", ""},
    {"torch.cuda.amp.custom_bwd", "cuda", {2, 4}, "bwd", ""},
};

constexpr std::pair<std::string_view, std::string_view> kCanonical[] = {
    {"torch.torch", "torch"},
    {"torch.autograd.variable", "torch.autograd"},
    {"torch.nn.parameter", "torch.nn"},
    {"torch.nn.modules", "torch.nn"},
    {"torch.nn.module", "torch.nn"},
    {"torch.jit.ScriptModule", "torch.nn.Module"},
    {"torch.nn.parallel.distributed", "torch.nn.parallel"},
    {"torch.nn.parallel.DataParallel", "torch.nn.DataParallel"},
    {"torch.cuda.amp.autocast_mode", "torch.cuda.amp"},
    {"torch.cuda.amp.grad_scaler", "torch.cuda.amp"},
    {"torch.cpu.amp.autocast_mode", "torch.cpu.amp"},
    {"torch.cpu.amp.grad_scaler", "torch.cpu.amp"},
    {"torch.amp.autocast_mode", "torch.amp"},
    {"torch.amp.grad_scaler", "torch.amp"},
    {"torch.amp.autocast", "torch.autocast"},
    {"torch.GradScaler", "torch.amp.GradScaler"},
    {"torch.utils.data.dataloader", "torch.utils.data"},
    {"torch.distributed.distributed_c10d", "torch.distributed"},
    {"deepspeed.accelerator.real_accelerator", "deepspeed.accelerator"},
    {"deepspeed.get_accelerator", "deepspeed.accelerator.get_accelerator"},
    {"typing_extensions", "typing"},
};

}  // namespace

std::string LegacyClass::path() const {
  if (is_base()) return "torch.Tensor";
  return fmt::format("torch.{}{}{}", device == DeviceKind::Cuda ? "cuda." : "", sparse ? "sparse." : "",
                     info(dtype).legacy);
}

std::optional<LegacyClass> legacy_class(std::string_view path) {
  if (!path.ends_with("Tensor")) return std::nullopt;
  if (path == "torch.Tensor") return LegacyClass{};
  const std::string_view name = last_component(path);
  const std::string_view module = path.substr(0, path.size() - name.size());
  const Dtype dtype = find_dtype(&DtypeInfo::legacy, name);
  if (dtype == Dtype::Unknown || !one_of(module, {"torch.", "torch.cuda.", "torch.sparse.", "torch.cuda.sparse."})) {
    return std::nullopt;
  }
  return LegacyClass{dtype, contains(module, "cuda") ? DeviceKind::Cuda : DeviceKind::Cpu, contains(module, "sparse")};
}

const LegacyAmp* legacy_amp(std::string_view path) {
  for (const LegacyAmp& entry : kLegacyAmp) {
    if (entry.path == path) return &entry;
  }
  return nullptr;
}

std::string_view canonical_path(std::string_view path) {
  for (const auto& [inner, canonical] : kCanonical) {
    if (inner == path) return canonical;
  }
  return path;
}

}  // namespace castlint
