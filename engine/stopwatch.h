// Timing the phases of a step for ts_batch_profile: in a GPU's clock cycles, or a CPU's
// nanoseconds.
#ifndef TS_ENGINE_STOPWATCH_H
#define TS_ENGINE_STOPWATCH_H

#ifndef __CUDACC_RTC__
#include <time.h>
#endif

#include "engine/world.h"

enum { TS_NO_PHASE = -1 };

// For a counter that only this lane writes. A GPU need not wait for the old value.
TS_FN void ts_count(int64_t *counter, int64_t amount) {
#ifdef __CUDACC__
  atomicAdd((unsigned long long *)counter, (unsigned long long)amount);
#else
  *counter += amount;
#endif
}

TS_FN int64_t ts_ticks(void) {
#ifdef __CUDA_ARCH__
  return clock64();
#else
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
#endif
}

// Ends one phase and begins another. A phase's count is the sum of its ends less its beginnings.
TS_FN void ts_lap(const ts_world *w, int ending, int beginning) {
  if (!w->ticks || ts_lane() != 0) return;
  int64_t now = ts_ticks(), *own = w->ticks + (size_t)w->index * TS_PHASES;
  if (ending != TS_NO_PHASE) ts_count(own + ending, now);
  if (beginning != TS_NO_PHASE) ts_count(own + beginning, -now);
}

#endif
