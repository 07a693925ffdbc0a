// The kernels on the host, as a grid of one thread.

#include "compare.h"
#include "fill.h"

namespace kernels = castlint::kernels;

const char* castlint_fill_host(void* data, uint64_t count, CastlintDtype dtype, CastlintPattern pattern,
                               uint64_t start) {
  return kernels::with_format(dtype, [&](auto format) -> const char* {
    kernels::fill_lane<decltype(format)>(data, count, pattern, start, {});
    return nullptr;
  });
}

const char* castlint_compare_host(const void* a, const void* b, uint64_t count, CastlintDtype dtype,
                                  CastlintComparison* result) {
  return kernels::with_format(dtype, [&](auto format) -> const char* {
    *result = kernels::compare_lane<decltype(format)>(a, b, count, {});
    return nullptr;
  });
}
