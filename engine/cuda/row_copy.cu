// Copies worlds between many arrays in one launch.
#include <cuda_runtime.h>

#include "base/error.h"
#include "engine/row_copy.h"

namespace {

constexpr int kCopiesPerLaunch = 32;
constexpr int kWorldsPerBlock = 8;  // a warp each

struct Copies {
  ts_row_copy items[kCopiesPerLaunch];
};

__global__ void ts_row_copy_kernel(const __grid_constant__ Copies copies, size_t worlds,
                                   const uint8_t *mask) {
  size_t world = (size_t)blockIdx.x * kWorldsPerBlock + threadIdx.y;
  if (world < worlds && (!mask || mask[world]))
    ts_copy_row(&copies.items[blockIdx.y], world, threadIdx.x, blockDim.x);
}

cudaError_t launch(size_t worlds, const ts_row_copy *copies, int count, const uint8_t *mask,
                   cudaStream_t stream) {
  Copies some = {};
  void *arguments[] = {&some, &worlds, &mask};
  dim3 grid((worlds - 1) / kWorldsPerBlock + 1, 0), block(32, kWorldsPerBlock);
  cudaError_t result = cudaSuccess;
  for (int i = 0; i < count && result == cudaSuccess; i++) {
    some.items[grid.y++] = copies[i];
    if (grid.y < kCopiesPerLaunch && i + 1 < count) continue;
    result = cudaLaunchKernel((const void *)ts_row_copy_kernel, grid, block, arguments, 0, stream);
    grid.y = 0;
  }
  return result;
}

}  // namespace

ts_status ts_cuda_copy_rows(int device, int worlds, const ts_row_copy *copies, int count,
                            const uint8_t *mask, void *stream, ts_error *error) {
  int callers = device;
  cudaError_t result = cudaGetDevice(&callers);
  if (result == cudaSuccess && callers != device) result = cudaSetDevice(device);
  if (result == cudaSuccess) result = launch(worlds, copies, count, mask, (cudaStream_t)stream);
  if (callers != device) cudaSetDevice(callers);
  if (result == cudaSuccess) return TS_OK;
  (void)cudaGetLastError();
  return ts_fail(error, TS_DEVICE_ERROR, "CUDA failed: %s", cudaGetErrorString(result));
}
