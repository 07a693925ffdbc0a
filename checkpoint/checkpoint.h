#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// The dtypes in saved weights, and what a conversion did to them.
namespace castlint {

struct SavedTensor {
  std::string name;
  std::string dtype;
  uint64_t elements = 0;
  uint64_t bytes = 0;
};
using Checkpoint = std::vector<SavedTensor>;

// Throws Error, with the file and the cause. Any Python will do, with or without PyTorch.
Checkpoint read_checkpoint(const std::string& python, const std::string& path);

struct DtypeTotal {
  uint64_t tensors = 0;
  uint64_t elements = 0;
  uint64_t bytes = 0;
};
std::map<std::string, DtypeTotal> totals_of(const Checkpoint& checkpoint);

struct DtypeChange {
  std::string name;
  std::string before;  // empty under a name that is new
  std::string after;
};
struct Conversion {
  std::vector<DtypeChange> changed;
  size_t lost_names = 0;
  size_t new_names = 0;
};
Conversion compare(const Checkpoint& before, const Checkpoint& after);

// The name with `*` for each number, so that the same tensor of every layer has the same pattern.
std::string name_pattern(std::string_view name);

}  // namespace castlint
