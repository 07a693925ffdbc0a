#include "analyzer/torch/dtype.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace castlint {
namespace {

constexpr std::array<DtypeInfo, kDtypeCount + 1> kDtypes = {{
    {"", "", "", "", '?', Category::Unknown, 0, 0},
    {"bool", "bool", "bool", "BoolTensor", 'b', Category::Bool, 1, 1},
    {"uint8", "uint8", "byte", "ByteTensor", 'B', Category::Integer, 255, 255},
    {"int8", "int8", "char", "CharTensor", 'c', Category::Integer, 127, 127},
    {"int16", "short", "short", "ShortTensor", 's', Category::Integer, 32767, 32767},
    {"uint16", "uint16", "", "", 'S', Category::Integer, 65535, 65535},
    {"int32", "int", "int", "IntTensor", 'i', Category::Integer, 0x1p31 - 1, 0x1p31 - 1},
    {"int64", "long", "long", "LongTensor", 'l', Category::Integer, 0x1p63, 0x1p63},
    {"float8_e4m3fn", "float8_e4m3fn", "", "", 'e', Category::Float, 448, 16},
    {"float8_e5m2", "float8_e5m2", "", "", 'E', Category::Float, 57344, 8},
    {"float16", "half", "half", "HalfTensor", 'h', Category::Float, 65504, 2048},
    {"bfloat16", "bfloat16", "bfloat16", "BFloat16Tensor", 'g', Category::Float, 0x1.FEp127, 256},
    {"float32", "float", "float", "FloatTensor", 'f', Category::Float, 0x1.FFFFFEp127, 0x1p24},
    {"float64", "double", "double", "DoubleTensor", 'd', Category::Float, 0x1.FFFFFFFFFFFFFp1023, 0x1p53},
    {"complex64", "cfloat", "cfloat", "", 'F', Category::Complex, 0x1.FFFFFEp127, 0x1p24},
    {"complex128", "cdouble", "cdouble", "", 'Z', Category::Complex, 0x1.FFFFFFFFFFFFFp1023, 0x1p53},
}};

constexpr std::pair<std::string_view, Dtype> kNumpyAliases[] = {
    {"float", Dtype::Float64}, {"float_", Dtype::Float64}, {"double", Dtype::Float64}, {"single", Dtype::Float32},
    {"half", Dtype::Float16},  {"int", Dtype::Int64},      {"int_", Dtype::Int64},     {"long", Dtype::Int64},
    {"intc", Dtype::Int32},    {"bool_", Dtype::Bool},     {"f4", Dtype::Float32},     {"f8", Dtype::Float64},
};

}  // namespace

const DtypeInfo& info(Dtype dtype) { return kDtypes[static_cast<size_t>(dtype)]; }

Dtype find_dtype(std::string_view DtypeInfo::* field, std::string_view text) {
  for (size_t index = 1; index < kDtypes.size() && !text.empty(); ++index) {
    if (kDtypes[index].*field == text) return static_cast<Dtype>(index);
  }
  return Dtype::Unknown;
}

Dtype torch_dtype(std::string_view name) {
  const Dtype named = find_dtype(&DtypeInfo::name, name);
  return named != Dtype::Unknown ? named : find_dtype(&DtypeInfo::alias, name);
}

Dtype numpy_dtype(std::string_view name) {
  for (const auto& [alias, dtype] : kNumpyAliases) {
    if (alias == name) return dtype;
  }
  return name == "bfloat16" || name.starts_with("float8") ? Dtype::Unknown : find_dtype(&DtypeInfo::name, name);
}

Dtype promote(Dtype a, Dtype b) {
  const Dtype low = std::min(a, b);
  const Dtype high = std::max(a, b);
  if (low == Dtype::Unknown || low == high) return low;
  if (is_float8(low) || is_float8(high) || ((low == Dtype::UInt16 || high == Dtype::UInt16) && !is_float(high)))
    return Dtype::Unknown;
  if (low == Dtype::UInt8 && high == Dtype::Int8) return Dtype::Int16;
  if (low == Dtype::Float16 && high == Dtype::BFloat16) return Dtype::Float32;
  if (low == Dtype::Float64 && high == Dtype::Complex64) return Dtype::Complex128;
  return high;
}

Dtype promote_ranked(Dtype major, Dtype minor) {
  if (major == Dtype::Unknown || minor == Dtype::Unknown) return Dtype::Unknown;
  if (category(minor) <= category(major)) return major;
  if (category(minor) != Category::Complex || !is_float(major)) return promote(major, minor);
  // A float keeps its width when it turns complex; complex32 is not tracked.
  return major == Dtype::Float16 ? Dtype::Unknown : major == Dtype::Float64 ? Dtype::Complex128 : Dtype::Complex64;
}

Dtype promote_numpy(Dtype a, Dtype b) {
  const Dtype low = std::min(a, b);
  const Dtype high = std::max(a, b);
  if (category(low) != Category::Integer || category(high) < Category::Float) return promote(a, b);
  // An integer needs a float that holds all of its values.
  return promote(high, low >= Dtype::Int32 ? Dtype::Float64 : low >= Dtype::Int16 ? Dtype::Float32 : Dtype::Float16);
}

DeviceKind device_kind(std::string_view device) {
  const std::string_view type = device.substr(0, device.find(':'));
  if (type == "cpu") return DeviceKind::Cpu;
  if (type == "cuda") return DeviceKind::Cuda;
  if (type == "meta") return DeviceKind::Meta;
  if (type == "mps") return DeviceKind::Mps;
  const bool other = one_of(type, {"xpu", "xla", "hpu", "npu", "mlu", "musa", "mtia", "ipu", "hip", "maia"});
  return other ? DeviceKind::Other : DeviceKind::Unknown;
}

std::string_view device_name(DeviceKind kind) {
  constexpr std::string_view kNames[] = {"", "cpu", "cuda", "meta", "mps", ""};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace castlint
