#pragma once

#include "analyzer/project/patches.h"
#include "analyzer/project/project.h"

namespace castlint {

// What a project does to PyTorch's process-wide state, which reaches far from the line that sets it.
class Defaults {
 public:
  // What one module does, as bits.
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
  // Whether any code changes the default, even for a while.
  bool sets_dtype() const { return (anywhere_ & kSetsDtype) != 0; }
  bool sets_device() const { return (anywhere_ & kSetsDevice) != 0; }
  bool sets_autocast_cache() const { return (anywhere_ & kSetsAutocastCache) != 0; }
  bool holds_amp_class() const { return (anywhere_ & kHoldsAmpClass) != 0; }
  bool tests_version() const { return (anywhere_ & kTestsVersion) != 0; }
  bool tests_version(const Module& module) const { return (in(module)&kTestsVersionItself) != 0; }
  // It has programs of its own and is no library, so all the callers of its functions are in it.
  bool is_application() const { return (anywhere_ & kRuns) != 0; }
  bool is_packaged() const { return packaged_; }
  // Whether a part of PyTorch that `code` names may have been replaced when `module` runs.
  bool is_patched(const Module& module, std::string_view code) const;

 private:
  enum Bit : uint32_t {
    kOtherDtype = 1,
    kOtherDevice = 2,
    kTestsVersionItself = 4,
    kCudaTensorType = 8,
    kSetsDtype = 16,
    kSetsDevice = 32,
    kSetsAutocastCache = 64,
    kHoldsAmpClass = 128,
    kTestsVersion = 256,
    kRuns = 512,
  };
  // Where the bits of Patches start.
  static constexpr uint32_t kLasting = 10;
  static constexpr uint32_t kUndone = kLasting + kPatchableParts;
  static_assert(kUndone + kPatchableParts <= 32);

  static uint32_t setters_of(const Module& module, const Unit& unit);
  void spread(uint32_t bits, const std::vector<const Module*>& sources);

  const Project& project_;
  uint32_t anywhere_ = 0;
  bool packaged_ = false;
  std::vector<uint32_t> bits_;
};

}  // namespace castlint
