// A height field's prism against an ellipsoid, a cylinder, a box or a mesh.
#ifndef TS_ENGINE_COLLISION_HFIELD_CONVEX_H
#define TS_ENGINE_COLLISION_HFIELD_CONVEX_H

#include "engine/collision/convex_gap.h"
#include "engine/collision/hfield_cells.h"

// The cosine of the widest angle between a contact's normal and the face that it is credited to.
#define TS_BARE_COSINE 0.55f

// One warp's. It follows the team's lists.
typedef struct {
  ts_polytope polytope;
  ts_suspect overlapping[32];
} ts_prism_scratch;

static_assert(sizeof(ts_prism_scratch) <= sizeof(float) * TS_HFIELD_CONVEX_WORDS,
              "the memory plan holds a warp's scratch");

TS_FN ts_convex_pair ts_prism_pair(const ts_world *w, const ts_footprint *f,
                                   const ts_field_prism *prism, ts_vec3 centre) {
  const ts_tables *m = w->m;
  ts_pair pair = ts_candidate_pair(m, f->candidate);
  ts_shape ground = ts_shape_of(w, pair.geom1), geom = ts_shape_of(w, pair.geom2);
  ts_convex solid = ts_convex_of(m, &geom);
  solid.radius = f->round.radius;
  return ts_pair_up(m, ts_prism(prism->a.x, prism->c.y, prism->a.z, prism->c.z, prism->bottom),
                    solid, centre, ts_local_quat(&ground, geom.quat));
}

// One lane's search. Gives an infinite distance if the two are apart, and also if their cores
// overlap and the depth is left to the warp.
TS_FN ts_convex_point ts_prism_search(const ts_convex_pair *pair, const ts_field_prism *prism,
                                      bool *overlaps) {
  ts_vec3 up = ts_triangle_normal(prism->a, prism->b, prism->c);
  ts_vec3 lowest = ts_pair_support(pair, up, false).b;
  ts_gap gap = {ts_dot(up, lowest), up, lowest};
  bool only_up = !prism->rim && pair->pos.z > prism->bottom;  // no other bare face is a way out
  if (gap.dist < pair->b.radius && !(only_up && ts_under_top(prism, up, lowest))) {
    ts_gjk_outcome outcome = ts_core_gap(*pair, up, ts_max(pair->b.radius, 0.0f), &gap, NULL);
    *overlaps = outcome == TS_GJK_OVERLAP;
    if (outcome != TS_GJK_APART) gap.dist = INFINITY;
  }
  return ts_gap_point(pair, gap);
}

// Whether a normal comes from the field's surface, and not from a wall inside the ground.
TS_FN bool ts_normal_is_bare(const ts_field_prism *prism, ts_vec3 centre, ts_vec3 up,
                             ts_vec3 normal) {
  float nearest = ts_max(normal.z, ts_dot(normal, up));
  if (prism->rim & 1U) nearest = ts_max(nearest, ts_signed(-normal.y, prism->c.y));
  if (prism->rim & 2U) nearest = ts_max(nearest, ts_signed(-normal.x, prism->a.x));
  if (centre.z < prism->bottom) nearest = ts_max(nearest, -normal.z);
  return nearest > TS_BARE_COSINE;
}

// Every lane of a warp calls this. Those that set `overlaps` get their deepest point, in turn.
TS_FN void ts_deepen_overlaps(const ts_world *w, const ts_footprint *footprints, ts_suspect suspect,
                              bool overlaps, ts_convex_point *point) {
  int offset = TS_HFIELD_WORDS * ts_warps() + TS_HFIELD_CONVEX_WORDS * ts_warp();
  ts_prism_scratch *scratch = (ts_prism_scratch *)(ts_collision_scratch(w, 0) + offset);
  int count = 0, place = ts_warp_claim_one(&count, overlaps);
  if (overlaps) scratch->overlapping[place] = suspect;
  ts_warp_barrier();
  TS_ROLLED
  for (int k = 0; k < count; k++) {
    ts_suspect other = scratch->overlapping[k];
    ts_vec3 centre;
    ts_field_prism prism = ts_prism_at(w->m, &footprints[other.slot], other, &centre);
    ts_convex_pair pair = ts_prism_pair(w, &footprints[other.slot], &prism, centre);
    ts_convex_point deepest;
    bool found = ts_convex_nearest(&pair, 0.0f, &scratch->polytope, &deepest);
    if (found && overlaps && k == place) *point = deepest;
  }
  ts_warp_barrier();
}

// Every lane of a warp calls this, and those that are `wanted` get a contact as from
// ts_prism_round. One that would leave through a hidden wall is turned to leave through the top.
TS_FN bool ts_prism_convex(const ts_world *w, const ts_footprint *footprints, ts_suspect suspect,
                           const ts_field_prism *prism, ts_vec3 centre, bool wanted,
                           ts_contact *contact) {
  ts_convex_point point = {INFINITY, centre, centre};
  bool overlaps = false;
  if (wanted) {
    ts_convex_pair pair = ts_prism_pair(w, &footprints[suspect.slot], prism, centre);
    point = ts_prism_search(&pair, prism, &overlaps);
  }
  ts_deepen_overlaps(w, footprints, suspect, overlaps, &point);
  if (!(point.dist < 0.0f)) return false;

  ts_vec3 up = ts_triangle_normal(prism->a, prism->b, prism->c);
  *contact = ts_plain_contact(point.dist, point.pos, point.normal);
  if (ts_normal_is_bare(prism, centre, up, point.normal)) return true;
  ts_vec3 buried = ts_add_scaled(point.pos, point.normal, 0.5f * point.dist);  // on the geom
  float depth = ts_dot(up, buried);
  *contact = ts_plain_contact(depth, ts_add_scaled(buried, up, -0.5f * depth), up);
  return depth < 0.0f && centre.z > prism->bottom;
}

#endif
