#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/torch/dtype.h"
#include "analyzer/torch/version.h"

namespace castlint {

// `torch.FloatTensor` and its kin. `torch.Tensor` is one with no dtype of its own.
struct LegacyClass {
  Dtype dtype = Dtype::Unknown;
  DeviceKind device = DeviceKind::Cpu;
  bool sparse = false;

  bool is_base() const { return dtype == Dtype::Unknown; }
  std::string path() const;
  bool operator==(const LegacyClass&) const = default;
};

// From a dotted path, which is also what `Tensor.type()` returns.
std::optional<LegacyClass> legacy_class(std::string_view path);

// A name in `torch.cuda.amp` or `torch.cpu.amp`, and what replaces it in `torch.amp`.
struct LegacyAmp {
  std::string_view path;
  std::string_view device;
  Version successor_since;
  std::string_view parameters;     // the positional ones, in order
  std::string_view default_dtype;  // which the successor takes from the enclosing autocast instead
};

const LegacyAmp* legacy_amp(std::string_view path);

// DeepSpeed's accelerator returns partials of `torch.tensor` from this release on, and the CUDA classes before it.
inline constexpr Version kDeepSpeedPartials{0, 13, 3};

// The public spelling of a path that reaches the same object through a module's insides.
std::string_view canonical_path(std::string_view path);

}  // namespace castlint
