// The step kernels: step_kernel.cu, compiled once for each row of the list in meson.build.
#ifndef TS_ENGINE_CUDA_KERNELS_H
#define TS_ENGINE_CUDA_KERNELS_H

#include "engine/cuda/queue.h"
#include "engine/cuda/relay.h"

#define TS_CONVOYS 256      // more than any GPU has SMs
#define TS_CONVOY_WORDS 32  // a cache line each

// A solve of one warp and few registers forms convoys. The other kernels that solve use their gates
// only to start.
#define TS_IS_CROWD(leg, one_warp, registers) \
  ((leg) == TS_LEG_SOLVE && (one_warp) && (registers) <= 128)
#define TS_STARTS_IN_PARTIES(leg, one_warp, registers) \
  ((leg) >= TS_LEG_SOLVE && !TS_IS_CROWD(leg, one_warp, registers))

typedef struct {
  char *batons;
  size_t baton_bytes;
  ts_queue queue[TS_WHOLE_STEP + 1];  // of each leg; empty where worlds go by their index
  ts_leg second_leg;
  int window_begin;  // of the leg being launched
  int pass;
  unsigned *convoys;  // each SM's, and then a count of the turns that have come to wait
  int early_turns;    // of the last launch, which start without waiting
  int party;          // of its later turns on an SM, so many start together
} ts_relay;

// The one argument of every kernel, which the GPU reads from its constant bank.
typedef struct {
  ts_tables m;
  ts_data data;
  ts_workspace space;
  ts_job job;
  ts_relay relay;
} ts_launch;

// A kernel that may be launched before the one ahead of it has drained calls this first.
TS_FN void ts_await_earlier_launch(void) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

typedef struct {
  const void *function;
  const char *name;
  int most_registers;  // of a thread
  ts_mode mode;
  ts_leg leg;
  int features;   // that it is compiled for
  bool one_warp;  // its teams are one warp wide
  bool in_slab;   // its teams use no shared memory
} ts_kernel;

#define TS_DECLARE_KERNEL(name) extern const ts_kernel ts_kernel_##name;
TS_KERNELS(TS_DECLARE_KERNEL)

#endif
