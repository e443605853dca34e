// The source of a step kernel that is specialised for one model.
#ifndef TS_ENGINE_JIT_SOURCE_H
#define TS_ENGINE_JIT_SOURCE_H

#include "engine/jit/compile.h"
#include "engine/launch_plan.h"

#ifdef __cplusplus
extern "C" {
#endif

// It holds the model's sizes, switches and memory plan, but none of its physical values, so models
// that differ only in those share a kernel. `tile_pattern` is m's, in host memory. The caller frees
// the source; NULL if memory ran out.
char *ts_kernel_source(const ts_tables *m, const int *tile_pattern, const ts_batch_options *options,
                       ts_kernel_shape shape);

// Starts to compile that source for an architecture such as 90. The kernel is named
// ts_run_ and then ts_kernel_name. `extra_flag` is a further option of NVRTC's, or NULL.
ts_compilation *ts_kernel_compile(const char *source, ts_kernel_shape shape, ts_mode mode, int arch,
                                  const char *extra_flag);

#ifdef __cplusplus
}
#endif

#endif
