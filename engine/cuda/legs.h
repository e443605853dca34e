// One world's share of each leg of the relay: taking up its baton, the stages, and handing it on.
#ifndef TS_ENGINE_CUDA_LEGS_H
#define TS_ENGINE_CUDA_LEGS_H

#include "engine/cuda/relay.h"
#include "engine/step.h"

TS_FN float *ts_baton_arrays(ts_baton *baton) { return (float *)(baton + 1); }

// The bounds are multiples of 4. Batons pass by the L1 cache, which holds the tables.
TS_FN void ts_copy_from_baton(const ts_world *w, ts_baton *baton, int begin, int end) {
  TS_BY_FOURS
  for (int done = begin; done < end; done += 4 * ts_width()) {  // the same rounds for all lanes
    int i = done + 4 * ts_lane();
    if (i < end) *(float4 *)(w->fast + i) = __ldcg((const float4 *)(ts_baton_arrays(baton) + i));
  }
  ts_barrier();
}

// Returns whether the world goes on to the other legs.
TS_FN bool ts_run_forces_leg(const ts_world *w, ts_baton *baton, int pass) {
  if (pass > 0 && ts_agreed(baton->next_pass != pass)) return false;
  bool sound = ts_step_forces(w, pass);
  TS_ONE { baton->next_pass = 0; }
  if (!sound) return false;
  TS_FOR (i, w->m->plan.collide / 4) {
    __stcg((float4 *)ts_baton_arrays(baton) + i, ((const float4 *)w->fast)[i]);
  }
  return true;
}

// `begin` is that of its window. Returns the number of contacts.
TS_FN int ts_run_collide_leg(const ts_world *w, ts_baton *baton, int begin) {
  ts_copy_from_baton(w, baton, begin, w->m->plan.collide);
  int ncon = ts_step_collision(w);
  TS_ONE { baton->ncon = ncon; }
  return ncon;
}

TS_FN void ts_run_solve_leg(const ts_world *w, ts_baton *baton, bool advance, int pass) {
  const ts_plan *plan = &w->m->plan;
  int ncon = baton->ncon;
  ts_copy_from_baton(w, baton, 0, ts_imin(plan->pool, plan->collide));
  if (ts_step_solve(w, ncon, advance, pass)) {
    TS_ONE { baton->next_pass = pass + 1; }
  }
}

#endif
