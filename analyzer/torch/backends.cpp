#include "analyzer/torch/backends.h"

#include "base/text.h"

namespace castlint {
namespace {

struct Backend {
  std::string_view name;
  bool cpu;
  bool cuda;
};
// What mpi and ucc take depends on how they were built, so they are left out.
constexpr Backend kBackends[] = {{"gloo", true, true}, {"nccl", false, true}, {"xccl", false, false}};

constexpr Collective kCollectives[] = {
    {"broadcast", "*tensor src group", true},
    {"all_reduce", "*tensor op group", true},
    {"reduce", "*tensor dst op group", true},
    {"all_gather", "*tensor_list *tensor group", true},
    {"all_gather_into_tensor", "*output_tensor *input_tensor group", true},
    {"all_gather_single", "*output_tensor *input_tensor group", true},
    {"_all_gather_base", "*output_tensor *input_tensor group", true},
    {"gather", "*tensor *gather_list dst group", true},
    {"scatter", "*tensor *scatter_list src group", true},
    {"reduce_scatter", "*output *input_list op group", true},
    {"reduce_scatter_tensor", "*output *input op group", true},
    {"reduce_scatter_single", "*output *input op group", true},
    {"_reduce_scatter_base", "*output *input op group", true},
    {"all_to_all", "*output_tensor_list *input_tensor_list group", true},
    {"all_to_all_single", "*output *input output_split_sizes input_split_sizes group", true},
    {"send", "*tensor dst group", false},
    {"isend", "*tensor dst group", false},
    {"recv", "*tensor src group", false},
    {"irecv", "*tensor src group", false},
    {"P2POp", "op *tensor peer group", false},
    {"all_reduce_coalesced", "*tensors op group", false},
    {"all_gather_coalesced", "*output_tensor_lists *input_tensor_list group", false},
};

}  // namespace

std::optional<std::string> serving_backend(std::string_view spec, DeviceKind device) {
  if (device != DeviceKind::Cpu && device != DeviceKind::Cuda) return std::nullopt;
  const std::string lower = lowercase(spec);
  if (contains(lower, ":")) {
    for (const std::string_view route : split(lower, ',')) {
      const size_t colon = route.find(':');
      if (colon == std::string_view::npos) return std::nullopt;
      if (trim(route.substr(0, colon)) == device_name(device))
        return serving_backend(trim(route.substr(colon + 1)), device);
    }
    return "";
  }
  for (const Backend& backend : kBackends) {
    if (backend.name == lower) return (device == DeviceKind::Cpu ? backend.cpu : backend.cuda) ? lower : "";
  }
  return std::nullopt;
}

bool backend_needs_cuda(std::string_view spec) { return contains(lowercase(spec), "nccl"); }

const Collective* find_collective(std::string_view name) {
  for (const Collective& collective : kCollectives) {
    if (collective.name == name) return &collective;
  }
  return nullptr;
}

bool is_cuda_query(std::string_view path) {
  return path.starts_with("torch.cuda.") &&
         one_of(path.substr(11), {"get_device_capability", "get_device_name", "get_device_properties", "current_device",
                                  "synchronize", "set_device", "current_stream", "mem_get_info"});
}

}  // namespace castlint
