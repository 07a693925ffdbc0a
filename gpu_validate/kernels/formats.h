#pragma once

// How each dtype stores its numbers. The host and the device compile the same code.

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "api.h"

#ifdef __CUDACC__
#define CASTLINT_SHARED __host__ __device__ inline
#else
#define CASTLINT_SHARED inline
#endif

namespace castlint::kernels {

template <typename Value, bool IsBool = false>
struct Integer {
  using Bits = std::make_unsigned_t<Value>;
  static constexpr bool kFloating = false;
  static constexpr Bits kUsed = IsBool ? 1 : static_cast<Bits>(~Bits{0});
  static constexpr Bits kSign = static_cast<Bits>(Bits{1} << (8 * sizeof(Bits) - 1));

  static CASTLINT_SHARED double decode(Bits bits) { return static_cast<double>(static_cast<Value>(bits)); }
  // Neighbouring values have neighbouring ranks.
  static CASTLINT_SHARED int64_t rank(Bits bits) { return static_cast<Value>(bits); }
  static CASTLINT_SHARED Bits whole(uint64_t number, bool negative) {
    return static_cast<Bits>(negative ? 0 - number : number) & kUsed;
  }
};

// An IEEE 754 format with this many stored bits of mantissa.
template <typename Storage, int Mantissa>
struct Floating {
  using Bits = Storage;
  static constexpr bool kFloating = true;
  static constexpr int kMantissa = Mantissa;
  static constexpr int kBias = (1 << (8 * sizeof(Bits) - 2 - Mantissa)) - 1;
  static constexpr Bits kSign = static_cast<Bits>(Bits{1} << (8 * sizeof(Bits) - 1));
  static constexpr Bits kSmallestNormal = static_cast<Bits>(Bits{1} << Mantissa);
  static constexpr Bits kInfinity = kSign - kSmallestNormal;

  static CASTLINT_SHARED Bits magnitude(Bits bits) { return bits & (kSign - 1); }
  static CASTLINT_SHARED bool is_nan(Bits bits) { return magnitude(bits) > kInfinity; }
  static CASTLINT_SHARED bool is_infinite(Bits bits) { return magnitude(bits) == kInfinity; }

  // Of a finite value.
  static CASTLINT_SHARED double decode(Bits bits) {
    const int exponent = static_cast<int>(magnitude(bits) >> Mantissa);
    const Bits digits = (bits & (kSmallestNormal - 1)) | (exponent > 0 ? kSmallestNormal : 0);
    const double size = ldexp(static_cast<double>(digits), (exponent > 0 ? exponent : 1) - kBias - Mantissa);
    return (bits & kSign) != 0 ? -size : size;
  }

  static CASTLINT_SHARED int64_t rank(Bits bits) {
    const auto size = static_cast<int64_t>(magnitude(bits));
    return (bits & kSign) != 0 ? -size : size;
  }

  // The nearest value, with ties to even.
  static CASTLINT_SHARED Bits whole(uint64_t number, bool negative) {
    const Bits sign = negative ? kSign : 0;
    if (number == 0) return sign;
    int exponent = 0;
    const double digits = rint(ldexp(frexp(static_cast<double>(number), &exponent), Mantissa + 1));
    if (exponent > kBias + 1) return sign | kInfinity;
    // The leading digit adds one to the exponent, and a mantissa that was rounded up adds another.
    return sign |
           static_cast<Bits>((static_cast<uint64_t>(exponent + kBias - 2) << Mantissa) + static_cast<uint64_t>(digits));
  }
};

// Calls `action` with the format of `dtype`.
template <typename Action>
const char* with_format(CastlintDtype dtype, const Action& action) {
  switch (dtype) {
    case CastlintDtype::Bool: return action(Integer<uint8_t, true>());
    case CastlintDtype::UInt8: return action(Integer<uint8_t>());
    case CastlintDtype::Int8: return action(Integer<int8_t>());
    case CastlintDtype::Int16: return action(Integer<int16_t>());
    case CastlintDtype::Int32: return action(Integer<int32_t>());
    case CastlintDtype::Int64: return action(Integer<int64_t>());
    case CastlintDtype::Float16: return action(Floating<uint16_t, 10>());
    case CastlintDtype::BFloat16: return action(Floating<uint16_t, 7>());
    case CastlintDtype::Float32: return action(Floating<uint32_t, 23>());
    case CastlintDtype::Float64: return action(Floating<uint64_t, 52>());
  }
  return "unknown dtype";
}

// Sixteen bytes of elements, which the device moves in one instruction.
template <typename Format>
struct alignas(16) Vector {
  static constexpr int kSize = 16 / sizeof(typename Format::Bits);
  typename Format::Bits items[kSize];
};

// One thread's part of a grid-stride loop. The host is a grid of one thread.
struct Lane {
  uint64_t index = 0;
  uint64_t count = 1;
};

CASTLINT_SHARED bool is_aligned(const void* address) { return reinterpret_cast<uintptr_t>(address) % 16 == 0; }

}  // namespace castlint::kernels
