// What the host hands to the step kernels, and the list of those that are built in.
#ifndef TS_ENGINE_CUDA_KERNELS_H
#define TS_ENGINE_CUDA_KERNELS_H

#include "engine/cuda/queue.h"
#include "engine/split_step.h"

// How the launches of a step share out the worlds, and pass them on. The built-in and the
// specialised kernels of a batch use the same memory, and each step leaves it fit for either.
typedef struct {
  char *handoffs;
  size_t handoff_bytes;
  // By the kind of kernel that takes worlds from it. The second kernel of a split step, whatever
  // its kind, takes from entry TS_KERNEL_FORCES.
  ts_queue queue[TS_KERNEL_STEP + 1];
  unsigned *groups_done;  // counts up to the launch's groups of worlds, and then is 0 again
  int *arena_use;         // see ts_world
  int worlds;
  int pass;  // of RK4; with the flag sleep, 1 in the second launch of the forces

  // Of the kernel being launched.
  int own_queue;  // its index in `queue`, or -1 if worlds go by their index
  int groups;     // of worlds: one world for each team of a block
  int team_words, arena_words, lockstep;
} ts_dispatch;

// The one argument of every kernel, which the GPU reads from its constant bank.
typedef struct {
  ts_tables m;
  ts_data data;
  ts_workspace space;
  ts_job job;
  ts_dispatch dispatch;
} ts_launch;

// Waits for the previous kernel. One that ts_launch_overlapping launches must call this first.
TS_FN void ts_await_earlier_launch(void) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// step_kernel.cu, compiled once for each row of the list in meson.build.
extern const void *const ts_built_in_forces, *const ts_built_in_collide, *const ts_built_in_solve;
extern const void *const ts_lean_forces, *const ts_lean_collide, *const ts_lean_solve;
extern const void *const ts_built_in_off_chip;

// The lean kernels leave out the two features that make most of the code. A driver that must
// compile them from PTX is done in about half the time.
#define TS_LEAN_FEATURES (~(TS_FEATURE_TILES | TS_FEATURE_RARE))

#endif
