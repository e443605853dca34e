// A step as a relay of launches: forces, collision, and the solve.
//
// The whole step of a complex model is several times the size of a GPU's instruction caches, and
// each leg alone nearly fits. A leg also gets the team width and fast memory that suit it. Between
// legs, a world's living arrays wait in its baton, in device memory.
//
// Convex collision alone outgrows those caches. So a model with many such pairs first has a leg
// that searches them and parks those that touch, and one that turns these into contacts. The leg of
// the whole collision stage then gets only the worlds that had too many.
#ifndef TS_ENGINE_CUDA_RELAY_H
#define TS_ENGINE_CUDA_RELAY_H

#include "engine/job.h"

typedef enum {
  TS_LEG_FORCES,
  TS_LEG_SEARCH,
  TS_LEG_TOUCH,
  TS_LEG_COLLIDE,
  TS_LEG_SOLVE,
  TS_WHOLE_STEP
} ts_leg;

#define TS_NLEG TS_WHOLE_STEP
#define TS_IS_COLLISION(leg) (TS_LEG_FORCES < (leg) && (leg) < TS_LEG_SOLVE)
#define TS_MOST_PARKED 64

// The head of a baton. The working arrays up to plan.collide follow it, and then any parked pairs:
// TS_MOST_PARKED candidates, and as many results.
typedef struct TS_ALIGNED(16) {
  int ncon;
  int next_pass;  // of RK4; 0 once the step is over
  int parked;
} ts_baton;

static inline size_t ts_baton_bytes(const ts_plan *plan, bool parks) {
  size_t parking = parks ? TS_MOST_PARKED * (1 + TS_CONVEX_RESULT_WORDS) : 0;
  return sizeof(ts_baton) + sizeof(float) * ((size_t)plan->collide + parking);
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
  } else if (TS_IS_COLLISION(leg)) {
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
