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

TS_FN int *ts_parked_pairs(const ts_world *w, ts_baton *baton) {
  return (int *)ts_baton_arrays(baton) + w->m->plan.collide;
}

// `begin` is that of the leg's window, here and below. Returns how many pairs wanted parking.
TS_FN int ts_run_search_leg(const ts_world *w, ts_baton *baton, int begin) {
  ts_lap(w, TS_NO_PHASE, TS_PHASE_COLLISION);
  ts_copy_from_baton(w, baton, begin, w->m->plan.collide);
  ts_box_blocks(w);
  ts_sink sink = {0, TS_SINK_IN_ORDER};
  ts_collide_closed_forms(w, &sink);
  int parked = 0;
  TS_ROLLED
  for (ts_convex_queue queue = ts_convex_begin(w); ts_convex_next(w, &queue);) {
    ts_search_convex_batch(w, queue.head, queue.count);
    TS_SCAN (i, queue.count) {
      const ts_convex_result *result = ts_convex_results(w) + i;
      bool touches = i < queue.count && result->count != 0;
      int place = ts_claim_one(&parked, touches), *pairs = ts_parked_pairs(w, baton);
      if (!touches || place >= TS_MOST_PARKED) continue;
      pairs[place] = ts_convex_lists_of(w)->queue[(queue.head + i) & (TS_CONVEX_QUEUE - 1)];
      ((ts_convex_result *)(pairs + TS_MOST_PARKED))[place] = *result;
    }
  }
  TS_ONE { baton->ncon = sink.found, baton->parked = parked; }
  ts_lap(w, TS_PHASE_COLLISION, TS_NO_PHASE);
  return parked;
}

// Returns the number of contacts, which passes nconmax if the world must be collided anew.
TS_FN int ts_run_touch_leg(const ts_world *w, ts_baton *baton, int begin) {
  ts_sink sink = {baton->ncon, TS_SINK_IN_ORDER};
  int parked = baton->parked;
  if (parked > TS_MOST_PARKED) return w->m->nconmax + 1;
  ts_lap(w, TS_NO_PHASE, TS_PHASE_COLLISION);
  ts_copy_from_baton(w, baton, begin, w->m->plan.collide);
  TS_ROLLED
  for (int head = 0; head < parked; head += TS_CONVEX_BATCH) {
    int count = ts_imin(parked - head, TS_CONVEX_BATCH);
    const int *pairs = ts_parked_pairs(w, baton);
    const int *words = pairs + TS_MOST_PARKED + TS_CONVEX_RESULT_WORDS * head;
    int fours = (TS_CONVEX_RESULT_WORDS * count + 3) / 4;
    TS_SCAN (i, fours) {
      if (i < count) ts_convex_lists_of(w)->queue[i] = __ldcg(pairs + head + i);
      if (i < fours) ((float4 *)ts_convex_results(w))[i] = __ldcg((const float4 *)words + i);
    }
    ts_finish_convex_batch(w, &sink, 0, count);
  }
  TS_ONE { baton->ncon = sink.found; }
  ts_lap(w, TS_PHASE_COLLISION, TS_NO_PHASE);
  return sink.found;
}

// Returns the number of contacts.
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
