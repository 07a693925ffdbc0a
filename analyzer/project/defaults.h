#pragma once

#include <unordered_set>

#include "analyzer/project/project.h"

namespace castlint {

// What a project does to PyTorch's process-wide defaults, which reach far from the line that sets them.
class Defaults {
 public:
  explicit Defaults(const Project& project);

  // Some call may make a CUDA class the default tensor type, which moves `torch.Tensor(...)` to the GPU.
  bool cuda_tensor_type() const { return cuda_tensor_type_; }
  // Whether code that can lead into `module` changes the default and does not put it back.
  bool dtype_may_differ(const Module& module) const { return other_dtype_.contains(&module); }
  bool device_may_differ(const Module& module) const { return other_device_.contains(&module); }
  // Some code would notice the successors of `torch.cuda.amp`: it tests for the old classes, or sets autocast's cache,
  // which the old autocast resets and the new one inherits.
  bool inspects_amp() const { return inspects_amp_; }

 private:
  void read_setters(const Module& module, const Unit& unit);

  bool cuda_tensor_type_ = false;
  bool inspects_amp_ = false;
  std::unordered_set<const Module*> other_dtype_;
  std::unordered_set<const Module*> other_device_;
};

}  // namespace castlint
