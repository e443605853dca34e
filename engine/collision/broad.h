// The broad phase: hands out, in batches and in order, a family's pairs whose bounding spheres
// meet.
//
//   for (ts_near near = ts_near_begin(w, family); ts_near_next(w, &near);) {
//     TS_SCAN (i, near.count) { ... ts_near_pair(w, &near, i) ... }
//   }
//
// Where a batch ends depends on the team's width, so results must not.
#ifndef TS_ENGINE_COLLISION_BROAD_H
#define TS_ENGINE_COLLISION_BROAD_H

#include "engine/collision/sink.h"

typedef struct {
  int next, end;  // the candidates yet to be tested
  int *list;      // this batch's candidates: up to TS_NEAR_WORDS for each warp
  int count;
} ts_near;

// Scratch for the narrow phase: plan.collide_warp_words for each warp, 16-byte aligned.
TS_FN float *ts_collision_scratch(const ts_world *w, int warp) {
  const ts_plan *plan = &w->m->plan;
  return w->fast + (plan->collide + TS_NEAR_WORDS * ts_warps() + plan->collide_warp_words * warp);
}

// And plan.collide_team_words that the team shares.
TS_FN float *ts_collision_team_scratch(const ts_world *w) {
  return ts_collision_scratch(w, ts_warps());
}

TS_FN ts_shape ts_shape_of(const ts_world *w, int geom) {
  const ts_tables *m = w->m;
  ts_shape shape = {m->geom_type[geom], m->geom_dataid[geom], m->geom_size[geom],
                    ts_xyz(TS_LOCAL(w, geom_ball)[geom]), TS_LOCAL(w, geom_xquat)[geom]};
  return shape;
}

TS_FN bool ts_balls_meet(const ts_world *w, ts_pair pair) {
  ts_vec4 a = TS_LOCAL(w, geom_ball)[pair.geom1], b = TS_LOCAL(w, geom_ball)[pair.geom2];
  ts_vec3 between = ts_sub(ts_xyz(b), ts_xyz(a));
  if (a.w < 0.0f)
    return ts_dot(between, ts_quat_zaxis(TS_LOCAL(w, geom_xquat)[pair.geom1])) <= b.w - a.w;
  return ts_dot(between, between) <= (a.w + b.w) * (a.w + b.w);
}

TS_FN ts_near ts_near_begin(const ts_world *w, int family) {
  const ts_tables *m = w->m;
  ts_near near = {m->family_adr[family], m->family_adr[family + 1],
                  (int *)w->fast + m->plan.collide, 0};
  return near;
}

TS_FN bool ts_near_next(const ts_world *w, ts_near *near) {
  int count = 0, room = TS_NEAR_WORDS * ts_warps();
  ts_barrier();
  TS_ROLLED
  while (near->next < near->end && 3 * count <= room) {
    int first = near->next, block = ts_imin(near->end - first, 2 * room / 3);
    TS_SCAN (i, block) {
      bool meet = i < block && ts_balls_meet(w, w->m->candidate[first + i]);
      int place = ts_claim_one(&count, meet);
      if (meet) near->list[place] = first + i;
    }
    near->next += block;
  }
  near->count = count;
  return count > 0;
}

// Past the end of the batch, as a TS_SCAN goes, this is its last pair again.
TS_FN ts_pair ts_near_pair(const ts_world *w, const ts_near *near, int i) {
  return w->m->candidate[near->list[ts_imin(i, near->count - 1)]];
}

#endif
