#pragma once

#include <span>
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
  std::span<const Literal> conditions{};  // the unknown ones that it stands under
};

// What some code does that makes it worth running on particular machines.
struct Risks {
  bool meetings = false;  // it brings devices or backends together, which can go wrong on any one machine
  bool names_gpu = false;

  bool operator==(const Risks&) const = default;
};

// With those, what it has asked about the machine.
struct Inquiries : Risks {
  uint8_t consulted = 0;
  // A collective or a query of CUDA is not guarded, or a guard may choose CUDA without a GPU. Where the code also names
  // a GPU, that can go wrong on a machine without one.
  bool exposed = false;
  // It uses CUDA where no guard protects it, so it was never meant for a machine without a GPU.
  bool needs_cuda = false;
  bool mixes_unknown = false;  // a tensor on the CPU meets something whose device is not known
  bool has_settings = false;   // it reads what its user may set, such as a command line
  uint64_t compared = 0;       // a bit for each number that the GPU count was compared with, from 1
  std::vector<const HardwareGuard*> guards{};

  bool operator==(const Inquiries&) const = default;
  void add(const Inquiries& other) {
    consulted |= other.consulted;
    meetings |= other.meetings;
    names_gpu |= other.names_gpu;
    exposed |= other.exposed;
    needs_cuda |= other.needs_cuda;
    mixes_unknown |= other.mixes_unknown;
    has_settings |= other.has_settings;
    compared |= other.compared;
    for (const HardwareGuard* guard : other.guards) {
      if (std::ranges::find(guards, guard) == guards.end()) guards.push_back(guard);
    }
  }
};

// The machine that an evaluator runs on, with the inquiries of the running root.
struct Machine : Inquiries {
  static constexpr int kAny = -1;

  int gpus = kAny;
  bool largest = false;  // of the machines that are tried

  bool concrete() const { return gpus != kAny; }
};

}  // namespace castlint
