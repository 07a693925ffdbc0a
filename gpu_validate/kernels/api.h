#pragma once

// The kernel library as the worker calls it, through ctypes. Every function returns null, or the cause of its failure.

#include <cstdint>

// Any other dtype is compared as the integer of its size, and a complex one as pairs of its parts.
enum class CastlintDtype : int32_t { Bool, UInt8, Int8, Int16, Int32, Int64, Float16, BFloat16, Float32, Float64 };

enum class CastlintPattern : int32_t {
  Bits,   // element i has the bit pattern `start + i`
  Edges,  // the edge values of the dtype, over and over
  Noise,  // random values, with `start` as the seed
};

// The errors are those of finite pairs; the relative one is against the first buffer.
struct CastlintComparison {
  uint64_t differing = 0;  // elements whose bits differ
  uint64_t first = UINT64_MAX;
  uint64_t nan_mismatches = 0;
  uint64_t infinity_mismatches = 0;
  uint64_t ulp = 0;
  double absolute = 0;
  double relative = 0;
};

#define CASTLINT_API extern "C" __attribute__((visibility("default"))) const char*

CASTLINT_API castlint_fill_host(void* data, uint64_t count, CastlintDtype dtype, CastlintPattern pattern,
                                uint64_t start);
CASTLINT_API castlint_compare_host(const void* a, const void* b, uint64_t count, CastlintDtype dtype,
                                   CastlintComparison* result);

// These exist only in a library built with nvcc. They work on the caller's device memory and stream.
CASTLINT_API castlint_fill_device(void* data, uint64_t count, CastlintDtype dtype, CastlintPattern pattern,
                                  uint64_t start, int device, void* stream);
// `scratch` is device memory for one result. It returns when `result`, in host memory, is filled.
CASTLINT_API castlint_compare_device(const void* a, const void* b, uint64_t count, CastlintDtype dtype,
                                     CastlintComparison* result, CastlintComparison* scratch, int device, void* stream);
