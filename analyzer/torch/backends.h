#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/torch/dtype.h"

namespace castlint {

// The backend that serves tensors on `device` in a group made with `spec`, such as "nccl" or "cpu:gloo,cuda:nccl".
// Empty when there is none; nothing when castlint does not know the backend.
std::optional<std::string> serving_backend(std::string_view spec, DeviceKind device);
// Whether a group with this backend can be made only where there is a GPU.
bool backend_needs_cuda(std::string_view spec);

// A function of `torch.distributed` that moves tensors.
struct Collective {
  std::string_view name;
  std::string_view parameters;  // up to `group`; a star marks those that hold tensors
  bool gloo_takes_cuda;
};
const Collective* find_collective(std::string_view name);

// A function of `torch.cuda` that raises without a GPU.
bool is_cuda_query(std::string_view path);

}  // namespace castlint
