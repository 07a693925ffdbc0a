// The kernels on a GPU: the grid, the reduction over it, and the calls of the CUDA runtime.

#include <cuda_runtime.h>

#include "compare.h"
#include "fill.h"

#define CASTLINT_CUDA(call) \
  if (const cudaError_t status = (call); status != cudaSuccess) return cudaGetErrorString(status)

namespace castlint::kernels {
namespace {

constexpr int kThreads = 256;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;

__device__ Lane this_lane() {
  return {uint64_t{blockIdx.x} * blockDim.x + threadIdx.x, uint64_t{gridDim.x} * blockDim.x};
}

template <typename Format>
__global__ void __launch_bounds__(kThreads)
    fill_kernel(void* data, uint64_t count, CastlintPattern pattern, uint64_t start) {
  fill_lane<Format>(data, count, pattern, start, this_lane());
}

__device__ CastlintComparison from_lane_above(const CastlintComparison& own, int distance) {
  const auto fetch = [distance](auto value) { return __shfl_down_sync(kWholeWarp, value, distance); };
  return {fetch(own.differing), fetch(own.first),    fetch(own.nan_mismatches), fetch(own.infinity_mismatches),
          fetch(own.ulp),       fetch(own.absolute), fetch(own.relative)};
}

__device__ void merge_atomically(CastlintComparison& total, const CastlintComparison& part) {
  const auto word = [](auto& field) { return reinterpret_cast<unsigned long long*>(&field); };
  atomicAdd(word(total.differing), part.differing);
  atomicAdd(word(total.nan_mismatches), part.nan_mismatches);
  atomicAdd(word(total.infinity_mismatches), part.infinity_mismatches);
  atomicMin(word(total.first), part.first);
  atomicMax(word(total.ulp), part.ulp);
  // Doubles that are not negative have the order of their bits.
  atomicMax(word(total.absolute), static_cast<unsigned long long>(__double_as_longlong(part.absolute)));
  atomicMax(word(total.relative), static_cast<unsigned long long>(__double_as_longlong(part.relative)));
}

template <typename Format>
__global__ void __launch_bounds__(kThreads)
    compare_kernel(const void* a, const void* b, uint64_t count, CastlintComparison* total) {
  CastlintComparison found = compare_lane<Format>(a, b, count, this_lane());
  if (__any_sync(kWholeWarp, found.differing != 0) == 0) return;
  for (int distance = warpSize / 2; distance > 0; distance /= 2) merge(found, from_lane_above(found, distance));
  if (threadIdx.x % warpSize == 0) merge_atomically(*total, found);
}

// Launches as many blocks as the device holds at once, or fewer for a small buffer.
template <typename Kernel, typename... Arguments>
const char* launch(Kernel kernel, uint64_t count, int device, cudaStream_t stream, Arguments... arguments) {
  int processors = 0;
  int resident = 0;
  CASTLINT_CUDA(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
  CASTLINT_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, kThreads, 0));
  const uint64_t full = static_cast<uint64_t>(processors) * resident;
  const uint64_t needed = count / kThreads + 1;
  kernel<<<static_cast<unsigned>(needed < full ? needed : full), kThreads, 0, stream>>>(arguments...);
  CASTLINT_CUDA(cudaGetLastError());
  return nullptr;
}

// The current device belongs to the caller's thread, so it is put back.
template <typename Work>
const char* on_device(int device, CastlintDtype dtype, const Work& work) {
  int previous = 0;
  CASTLINT_CUDA(cudaGetDevice(&previous));
  CASTLINT_CUDA(cudaSetDevice(device));
  const char* failure = with_format(dtype, work);
  CASTLINT_CUDA(cudaSetDevice(previous));
  return failure;
}

}  // namespace
}  // namespace castlint::kernels

namespace kernels = castlint::kernels;

const char* castlint_fill_device(void* data, uint64_t count, CastlintDtype dtype, CastlintPattern pattern,
                                 uint64_t start, int device, void* stream) {
  return kernels::on_device(device, dtype, [&](auto format) {
    return kernels::launch(kernels::fill_kernel<decltype(format)>, count, device, static_cast<cudaStream_t>(stream),
                           data, count, pattern, start);
  });
}

const char* castlint_compare_device(const void* a, const void* b, uint64_t count, CastlintDtype dtype,
                                    CastlintComparison* result, CastlintComparison* scratch, int device, void* stream) {
  const auto queue = static_cast<cudaStream_t>(stream);
  return kernels::on_device(device, dtype, [&](auto format) -> const char* {
    *result = {};
    CASTLINT_CUDA(cudaMemcpyAsync(scratch, result, sizeof *result, cudaMemcpyHostToDevice, queue));
    if (const char* failure =
            kernels::launch(kernels::compare_kernel<decltype(format)>, count, device, queue, a, b, count, scratch))
      return failure;
    CASTLINT_CUDA(cudaMemcpyAsync(result, scratch, sizeof *result, cudaMemcpyDeviceToHost, queue));
    CASTLINT_CUDA(cudaStreamSynchronize(queue));
    return nullptr;
  });
}
