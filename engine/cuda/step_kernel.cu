// Launches the step: one block is the team of one world.
// The build sets TS_KERNEL, TS_FEATURES, TS_ONE_WARP, TS_IN_SLAB and TS_REGISTERS.
#include "engine/cuda/kernels.h"
#include "engine/step.h"

#define TS_JOIN(a, b) a##b
#define TS_NAMED(prefix, name) TS_JOIN(prefix, name)

static __global__ void __maxnreg__(TS_REGISTERS)
    TS_NAMED(ts_step_, TS_KERNEL)(const __grid_constant__ ts_launch launch) {
  extern __shared__ __align__(16) float shared[];
  const ts_workspace &space = launch.space;
  int index = (int)blockIdx.x, slab = index % space.nslab;
  if (launch.job.mask && !launch.job.mask[index]) return;
  ts_world owner = {&launch.m,
                    &launch.data,
                    index,
                    shared,
                    space.pool_words,
                    space.slabs + slab * space.slab_stride,
                    space.slab_locks ? space.slab_locks + slab : NULL,
                    space.given_contacts};
  ts_world w = owner;
  if (TS_IN_SLAB) {
    w.fast = w.slab + launch.m.plan.slab_words;
    w.pool_words = 0;
    w.slab_lock = NULL;
    ts_slab_take(&owner);
  }
  ts_step_world(&w, launch.job.kind == TS_JOB_STEP);
  if (TS_IN_SLAB) ts_slab_give(&owner);
}

extern const ts_kernel TS_NAMED(ts_kernel_, TS_KERNEL) = {
    (const void *)TS_NAMED(ts_step_, TS_KERNEL), TS_FEATURES, TS_ONE_WARP, TS_IN_SLAB};
