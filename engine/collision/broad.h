// The broad phase: yields the near pairs of one pair type, in order and in batches. A pair is near
// if its bounding spheres overlap.
//
//   for (ts_near near = ts_near_begin(w, pair_type); ts_near_next(w, &near);) {
//     TS_SCAN (i, near.count) { ... ts_near_pair(w, &near, i) ... }
//   }
//
// A small model tests every pair of its list. A large one takes them from ts_find_near_pairs.
//
// Where a batch of pairs ends depends on the team's width, so no result may depend on that.
#ifndef TS_ENGINE_COLLISION_BROAD_H
#define TS_ENGINE_COLLISION_BROAD_H

#include "engine/collision/contact_writer.h"
#include "engine/collision/near_pairs.h"
#if TS_WARP_WIDTH == 1
#include "linalg/four_poses.h"
#endif

typedef struct {
  int next, end;  // the range that is left, of the model's list or of the sorted keys
  int *list;      // this batch's candidates: up to TS_NEAR_WORDS for each warp
  int count;
} ts_near;

// Scratch for the narrow phase: plan.collide_warp_words for each warp, 16-byte aligned.
TS_FN float *ts_collision_scratch(const ts_world *w, int warp) {
  const ts_plan *plan = &w->m->plan;
  return w->fast + (plan->collide + TS_NEAR_WORDS * ts_warps() + plan->collide_warp_words * warp);
}

// Scratch that the whole team shares: plan.collide_team_words.
TS_FN float *ts_collision_team_scratch(const ts_world *w) {
  return ts_collision_scratch(w, ts_warps());
}

TS_FN ts_shape ts_shape_of(const ts_world *w, int geom) {
  const ts_tables *m = w->m;
  ts_shape shape = {m->geom_type[geom], TS_PER_WORLD(w, geom_dataid, geom),
                    TS_PER_WORLD(w, geom_size, geom), ts_xyz(ts_bounding_sphere(w, geom)),
                    ts_geom_xquat(w, geom)};
  return shape;
}

// Returns a value that is equal in all lanes, in a form that the compiler knows to be warp-uniform;
// see ts_agreed.
TS_FN int ts_agreed_int(int value) {
#ifdef __CUDACC__
  return ts_warp_max(value);
#else
  return value;
#endif
}

TS_FN bool ts_has_pairs(const ts_tables *m, int pair_type) {
  return m->pair_types >> pair_type & 1;
}

TS_FN ts_near ts_near_begin(const ts_world *w, int pair_type) {
  const ts_tables *m = w->m;
  ts_near near = {m->pair_type_adr[pair_type], m->pair_type_adr[pair_type + 1],
                  (int *)w->fast + m->plan.collide, 0};
  if (ts_finds_pairs(m) && ts_has_pairs(m, pair_type)) {
    near.next = ts_agreed_int(ts_pair_type_starts(w)[pair_type]);
    near.end = ts_agreed_int(ts_pair_type_starts(w)[pair_type + 1]);
  }
  return near;
}

TS_FN bool ts_listed_spheres_overlap(const ts_world *w, const ts_vec4 *spheres, ts_pair pair) {
  return ts_spheres_overlap(w, pair.geom1, spheres[pair.geom1], spheres[pair.geom2]) &&
         !ts_pair_sleeps(w, pair.geom1, pair.geom2);
}

#if TS_WARP_WIDTH == 1
// A bit for each of four listed pairs whose spheres overlap, as ts_spheres_overlap tells it.
TS_FN uint32_t ts_four_spheres_overlap(const ts_world *w, const ts_vec4 *spheres,
                                       const ts_pair *pairs) {
  ts_four apart[4], least = ts_four_of(0.0f);  // from a's centre to b's, then the sum of the radii
  for (int k = 0; k < 4; k++) {
    ts_four a = ts_four_at(&spheres[pairs[k].geom1].x), b = ts_four_at(&spheres[pairs[k].geom2].x);
    apart[k] = ts_four_fma(a, (ts_four){-1.0f, -1.0f, -1.0f, 1.0f}, b);
    least = ts_four_min(a, least);
  }
  if (least[3] < 0.0f) {  // a plane
    uint32_t bits = 0;
    for (int k = 0; k < 4; k++)
      bits |= (uint32_t)ts_listed_spheres_overlap(w, spheres, pairs[k]) << k;
    return bits;
  }
  ts_fours_transpose(apart);
  ts_four_vec3 between = {apart[0], apart[1], apart[2]};
  return ts_four_at_most(ts_four_dot(between, between), apart[3] * apart[3]);
}
#endif

// This and the next fill the batch's list, and return its length.
TS_FN int ts_take_found_pairs(const ts_world *w, ts_near *near) {
  int count = ts_imin(near->end - near->next, TS_NEAR_WORDS * ts_warps());
  TS_FOR (i, count) {
    const uint64_t *keys = ts_near_keys(w, ts_pair_type_starts(w)[TS_NPAIR_TYPE]);
    near->list[i] = ts_key_candidate(keys[near->next + i]);
  }
  near->next += count;
  return count;
}

TS_FN int ts_test_listed_pairs(const ts_world *w, ts_near *near) {
  const ts_vec4 *spheres = TS_LOCAL(w, geom_sphere);
  const ts_pair *pairs = w->m->candidate;
  int count = 0, room = TS_NEAR_WORDS * ts_warps();
#if TS_WARP_WIDTH == 1
  int next = near->next;
  for (int end = near->end; count + 4 <= room && next + 4 <= end; next += 4) {
    TS_EACH_BIT (k, ts_four_spheres_overlap(w, spheres, pairs + next)) {
      int i = next + (int)k;
      if (!ts_pair_sleeps(w, pairs[i].geom1, pairs[i].geom2)) near->list[count++] = i;
    }
  }
  near->next = next;
#endif
  TS_ROLLED
  while (3 * count <= room && near->next < near->end) {
    int first = near->next, block = ts_imin(near->end - first, 2 * room / 3);
    TS_SCAN (i, block) {
      bool meet = i < block && ts_listed_spheres_overlap(w, spheres, pairs[first + i]);
      int place = ts_claim_one(&count, meet);
      if (meet) near->list[place] = first + i;
    }
    near->next += block;
  }
  return count;
}

TS_FN bool ts_near_next(const ts_world *w, ts_near *near) {
  ts_barrier();
  near->count = ts_finds_pairs(w->m) ? ts_take_found_pairs(w, near) : ts_test_listed_pairs(w, near);
  return near->count > 0;
}

// A TS_SCAN runs past the end of the batch; such an `i` gives the last pair again.
TS_FN ts_pair ts_near_pair(const ts_world *w, const ts_near *near, int i) {
  return ts_candidate_pair(w->m, near->list[ts_imin(i, near->count - 1)]);
}

#endif
