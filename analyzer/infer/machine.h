#pragma once

#include <set>
#include <vector>

#include "analyzer/infer/value.h"

namespace castlint {

// The bits of `Value::hardware`: which facts about the machine a flag or a count rests on.
inline constexpr uint8_t kAvailability = 1;  // whether there is a GPU
inline constexpr uint8_t kGpuCount = 2;
inline constexpr uint8_t kCombined = 4;  // with other tests, by `and` or `or`
inline constexpr uint8_t kComputed = 8;  // from the count, so that even its truth may tell one GPU from many

// A test that the machine decided.
struct HardwareGuard {
  Site test;
  uint8_t hardware = 0;
  const Node* taken = nullptr;  // the code that it chose, and the code that it passed over; either may be missing
  const Node* other = nullptr;
  std::vector<Literal> conditions{};  // the unknown ones that it stands under
  bool lasting = false;               // it decided something that later roots share, such as a module's constant
};

// The machine that an evaluator runs on, and what the code has asked about it.
struct Machine {
  static constexpr int kAny = -1;

  int gpus = kAny;
  bool largest = false;  // of the machines that are tried
  uint8_t consulted = 0;
  bool meetings = false;  // the root brings devices or backends together, which can go wrong on any one machine
  // With both, it can go wrong on a machine without a GPU.
  bool names_gpu = false;
  bool exposed = false;      // a collective or a query of CUDA is not guarded, or a guard may choose CUDA without a GPU
  std::set<int> compared{};  // the numbers that the GPU count was compared with
  std::vector<HardwareGuard> guards{};
  // The root uses CUDA where no guard protects it, so it was never meant for a machine without a GPU.
  bool needs_cuda = false;
  bool always_needs_cuda = false;  // likewise for something that roots share

  bool concrete() const { return gpus != kAny; }
};

}  // namespace castlint
