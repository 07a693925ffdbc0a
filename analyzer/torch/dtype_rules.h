#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "analyzer/torch/dtype.h"

namespace castlint {

// What one of an op's slots holds.
struct Held {
  char kind = 0;  // a dtype's letter; 'T', 'n' or 'x' for Python's bool, int or float; 0 when it is not known
  bool dimensioned = false;

  bool is_tensor() const { return kind != 0 && kind != 'T' && kind != 'n' && kind != 'x'; }
};
inline constexpr size_t kMostSlots = 8;
using Slots = std::array<Held, kMostSlots>;

// The slots whose dtypes an op refuses: two together, or one whatever the others are.
struct Breach {
  size_t first;
  std::optional<size_t> second{};
};

// The dtypes that an op refuses, in the words that docs/ops.md describes.
class DtypeRules {
 public:
  DtypeRules() = default;
  explicit DtypeRules(std::string_view text) : text_(text) {}

  std::optional<Breach> breach(Slots slots) const;
  // Whether the slot takes this dtype beside any others.
  bool takes(size_t slot, Dtype dtype) const;

 private:
  std::string_view text_;
};

}  // namespace castlint
