#pragma once

#include <unordered_set>

#include "analyzer/project/project.h"

namespace castlint {

// What a project does to PyTorch's process-wide defaults, which reach far from the line that sets them.
class Defaults {
 public:
  // What one module does, as bits.
  enum Setter : uint32_t { kCudaTensorType = 1, kInspectsAmp = 2, kOtherDtype = 4, kOtherDevice = 8 };
  static uint32_t setters_in(const Module& module);
  // `setters` has those bits for each module of the project.
  Defaults(const Project& project, const std::vector<uint32_t>& setters);

  // The bits that hold in a module.
  uint32_t in(const Module& module) const { return bits_[project_.index_of(module)]; }

  // Some call may make a CUDA class the default tensor type, which moves `torch.Tensor(...)` to the GPU.
  bool cuda_tensor_type() const { return (anywhere_ & kCudaTensorType) != 0; }
  // Whether code that can lead into `module` changes the default and does not put it back.
  bool dtype_may_differ(const Module& module) const { return (in(module)&kOtherDtype) != 0; }
  bool device_may_differ(const Module& module) const { return (in(module)&kOtherDevice) != 0; }
  // Some code would notice the successors of `torch.cuda.amp`: it tests for the old classes, or sets autocast's cache,
  // which the old autocast resets and the new one inherits.
  bool inspects_amp() const { return (anywhere_ & kInspectsAmp) != 0; }

 private:
  const Project& project_;
  uint32_t anywhere_ = 0;
  std::vector<uint32_t> bits_;
};

}  // namespace castlint
