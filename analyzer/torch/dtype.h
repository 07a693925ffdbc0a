#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace castlint {

// Named as in PyTorch, and used for NumPy too.
enum class Dtype : uint8_t {
  Unknown,
  Bool,
  UInt8,
  Int8,
  Int16,
  UInt16,
  Int32,
  Int64,
  Float8E4M3,
  Float8E5M2,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};
inline constexpr int kDtypeCount = 15;

enum class Category : uint8_t { Unknown, Bool, Integer, Float, Complex };

struct DtypeInfo {
  std::string_view name;
  std::string_view alias;   // as in `torch.long`
  std::string_view method;  // as in `x.long()`
  std::string_view legacy;  // as in `torch.LongTensor`
  char letter;              // in the op table
  Category category;
  double largest;
  double exact_integers;  // every integer up to this is held exactly
};

inline constexpr double kSmallestFloat16 = 0x1p-25;  // anything less rounds to zero

const DtypeInfo& info(Dtype dtype);
inline Category category(Dtype dtype) { return info(dtype).category; }
inline bool is_float(Dtype dtype) { return category(dtype) == Category::Float; }
inline bool is_half(Dtype dtype) { return dtype == Dtype::Float16 || dtype == Dtype::BFloat16; }
inline bool is_float8(Dtype dtype) { return dtype == Dtype::Float8E4M3 || dtype == Dtype::Float8E5M2; }

// The dtype whose `field` is `text`, or Unknown.
Dtype find_dtype(std::string_view DtypeInfo::* field, std::string_view text);
// By its name or its alias.
Dtype torch_dtype(std::string_view name);
Dtype numpy_dtype(std::string_view name);

// The result of combining two operands of equal rank; Unknown when either is, or when PyTorch does not promote them.
Dtype promote(Dtype a, Dtype b);
// The result when `minor` has the lower rank (0-dim against dimensioned, or scalar against tensor).
Dtype promote_ranked(Dtype major, Dtype minor);
Dtype promote_numpy(Dtype a, Dtype b);

enum class DeviceKind : uint8_t { Unknown, Cpu, Cuda, Meta, Mps, Other };

DeviceKind device_kind(std::string_view device);
std::string_view device_name(DeviceKind kind);

}  // namespace castlint
