// A step as a relay of three launches: forces, collision, and the solve.
//
// The whole step of a complex model is several times the size of a GPU's instruction caches, and
// each leg alone nearly fits. A leg also gets the team width and fast memory that suit it. Between
// legs, a world's living arrays wait in its baton, in device memory.
#ifndef TS_ENGINE_CUDA_RELAY_H
#define TS_ENGINE_CUDA_RELAY_H

#include "engine/job.h"

typedef enum { TS_LEG_FORCES, TS_LEG_COLLIDE, TS_LEG_SOLVE, TS_WHOLE_STEP } ts_leg;

#define TS_NLEG 3

// The head of a baton. The working arrays up to plan.collide follow it.
typedef struct TS_ALIGNED(16) {
  int ncon;
  int next_pass;  // of RK4; 0 once the step is over
} ts_baton;

static inline size_t ts_baton_bytes(const ts_plan *plan) {
  return sizeof(ts_baton) + sizeof(float) * (size_t)plan->collide;
}

// The words of the memory plan that a leg cannot do without. Its fast memory begins at `begin`.
typedef struct {
  int begin, end;
} ts_window;

static inline ts_window ts_leg_window(const ts_tables *m, ts_leg leg, int warps) {
  const ts_plan *plan = &m->plan;
  ts_window window = {0, ts_least_fast_words(plan, warps)};
  if (leg == TS_LEG_FORCES && !(m->features & TS_FEATURE_RARE)) {
    window.end = plan->fixed_words;  // only a distance sensor borrows the collision scratch
  } else if (leg == TS_LEG_COLLIDE) {
    window.begin = plan->geom_ball < plan->geom_xquat ? plan->geom_ball : plan->geom_xquat;
    if (m->nblock && plan->block_box < window.begin) window.begin = plan->block_box;
    window.end = ts_collide_end(plan, warps);
  } else if (leg == TS_LEG_SOLVE) {
    window.end = 0;
#define TS_REACH_PAST(type, name, count, first, last)                     \
  if (TS_STAGE_##last > TS_STAGE_COLLIDE) {                               \
    int end = plan->name + ((int)sizeof(type) / 4 * (count) + 3) / 4 * 4; \
    if (end > window.end) window.end = end;                               \
  }
    TS_LOCALS(TS_REACH_PAST)
#undef TS_REACH_PAST
  }
  return window;
}

#endif
