// The broad phase: hands out, in batches and in order, a family's pairs whose bounding spheres
// meet.
//
//   for (ts_near near = ts_near_begin(w, family); ts_near_next(w, &near);) {
//     TS_SCAN (i, near.count) { ... ts_near_pair(w, &near, i) ... }
//   }
//
// A model with thousands of pairs first tests each geom against boxes round blocks of geoms, and so
// skips most pairs by the run. The pairs handed out are the same.
//
// Where a batch ends depends on the team's width, so results must not.
#ifndef TS_ENGINE_COLLISION_BROAD_H
#define TS_ENGINE_COLLISION_BROAD_H

#include "engine/collision/sink.h"

typedef struct {
  int next, end;  // the candidates yet to be tested
  int *list;      // this batch's candidates: up to TS_NEAR_WORDS for each warp
  int count;
  int run, last_run;   // with two levels: the runs yet to be tested
  uint32_t live_runs;  // and which of the 32 before `run` are yet to be opened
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
  ts_shape shape = {m->geom_type[geom], m->geom_dataid[geom], TS_OWN(w, geom_size, geom),
                    ts_xyz(TS_LOCAL(w, geom_ball)[geom]), TS_LOCAL(w, geom_xquat)[geom]};
  return shape;
}

TS_FN bool ts_balls_meet(const ts_world *w, const ts_vec4 *balls, ts_pair pair) {
  ts_vec4 a = balls[pair.geom1], b = balls[pair.geom2];
  ts_vec3 between = ts_sub(ts_xyz(b), ts_xyz(a));
  if (a.w < 0.0f)
    return ts_dot(between, ts_quat_zaxis(TS_LOCAL(w, geom_xquat)[pair.geom1])) <= b.w - a.w;
  return ts_dot(between, between) <= (a.w + b.w) * (a.w + b.w);
}

TS_FN bool ts_has_blocks(const ts_tables *m) { return ts_has(m, TS_FEATURE_RARE) && m->nblock; }

// A geom's half width, with room for rounding. A plane's is infinite.
TS_FN float ts_ball_extent(ts_vec4 ball) {
  ts_vec3 away = ts_abs3(ts_xyz(ball));
  return ball.w < 0.0f ? INFINITY : fmaf(1e-6f, away.x + away.y + away.z + ball.w, ball.w);
}

TS_FN void ts_box_blocks(const ts_world *w) {
  if (!ts_has_blocks(w->m)) return;
  TS_FOR (item, 3 * w->m->nblock) {
    int block = item / 3, axis = item - 3 * block;
    int end = ts_imin(TS_GEOM_BLOCK * (block + 1), w->m->ngeom);
    float low = INFINITY, high = -INFINITY,
          *box = (float *)(TS_LOCAL(w, block_box) + 2 * (ptrdiff_t)block);
    TS_ROLLED
    for (int geom = TS_GEOM_BLOCK * block; geom < end; geom++) {
      ts_vec4 ball = TS_LOCAL(w, geom_ball)[geom];
      float centre = ts_pick(ts_xyz(ball), axis), extent = ts_ball_extent(ball);
      low = ts_min(centre - extent, low);
      high = ts_max(centre + extent, high);
    }
    box[axis] = low;
    box[3 + axis] = high;
  }
}

TS_FN bool ts_run_may_meet(const ts_world *w, ts_run run) {
  ts_vec4 ball = TS_LOCAL(w, geom_ball)[run.geom];
  const ts_vec3 *box = TS_LOCAL(w, block_box) + 2 * (ptrdiff_t)run.block;
  ts_vec3 below = ts_sub(box[0], ts_xyz(ball)), above = ts_sub(ts_xyz(ball), box[1]);
  float apart =
      ts_max(ts_max(ts_max(below.x, above.x), ts_max(below.y, above.y)), ts_max(below.z, above.z));
  return apart <= ts_ball_extent(ball);
}

// Points `near` at the next run that may hold a near pair, if there is one.
TS_FN bool ts_open_run(const ts_world *w, ts_near *near) {
  TS_ROLLED
  for (; !near->live_runs; near->run += 32) {
    if (near->run >= near->last_run) return false;
    int bits = 0;
    TS_REDUCE (i, ts_imin(near->last_run - near->run, 32)) {
      bits |= (int)((uint32_t)ts_run_may_meet(w, w->m->run[near->run + i]) << i);
    }
    near->live_runs = (uint32_t)ts_tally(bits);
  }
  ts_run run = w->m->run[near->run - 32 + (int)ts_lowest_bit(near->live_runs)];
  near->live_runs &= near->live_runs - 1;
  near->next = run.first;
  near->end = run.first + run.count;
  return true;
}

TS_FN ts_near ts_near_begin(const ts_world *w, int family) {
  const ts_tables *m = w->m;
  int first = m->family_adr[family], end = ts_has_blocks(m) ? first : m->family_adr[family + 1];
  ts_near near = {first,
                  end,
                  (int *)w->fast + m->plan.collide,
                  0,
                  m->family_run_adr[family],
                  m->family_run_adr[family + 1],
                  0};
  return near;
}

TS_FN bool ts_near_next(const ts_world *w, ts_near *near) {
  const ts_vec4 *balls = TS_LOCAL(w, geom_ball);
  const ts_pair *pairs = w->m->candidate;
  int count = 0, room = TS_NEAR_WORDS * ts_warps();
  ts_barrier();
  TS_ROLLED
  while (3 * count <= room &&
         (near->next < near->end || (ts_has_blocks(w->m) && ts_open_run(w, near)))) {
    int first = near->next, block = ts_imin(near->end - first, 2 * room / 3);
    TS_SCAN (i, block) {
      bool meet = i < block && ts_balls_meet(w, balls, pairs[first + i]);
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
