// Turning a failed CUDA call into a status with a message.
#ifndef TS_ENGINE_CUDA_CHECKED_H
#define TS_ENGINE_CUDA_CHECKED_H

#include <cuda_runtime.h>

#include "base/error.h"

#define TRY(call)                                                                                 \
  do {                                                                                            \
    cudaError_t result = (call);                                                                  \
    if (result != cudaSuccess) {                                                                  \
      (void)cudaGetLastError();                                                                   \
      return ts_fail(error, result == cudaErrorMemoryAllocation ? TS_NO_MEMORY : TS_DEVICE_ERROR, \
                     "CUDA failed: %s", cudaGetErrorString(result));                              \
    }                                                                                             \
  } while (0)

#endif
