// The distance, normal and fromto sensors: the nearest points of two geoms, or of two bodies'
// geoms.
#ifndef TS_ENGINE_SENSORS_GAPS_H
#define TS_ENGINE_SENSORS_GAPS_H

#include "engine/collision/convex.h"
#include "engine/sensors/reading.h"

static_assert(sizeof(ts_polytope) <= sizeof(float) * TS_CONVEX_WARP_WORDS, "see plan.h");

// Like ts_convex_nearest, where a is a plane.
TS_FN ts_convex_point ts_plane_nearest(const ts_convex_pair *pair) {
  uint32_t id;
  ts_vec3 down = ts_unrotate(pair->quat, ts_v3(0.0f, 0.0f, -1.0f));
  ts_vec3 low =
      ts_add(pair->pos, ts_rotate(pair->quat, ts_core_support(pair, &pair->b, down, true, &id)));
  float dist = low.z - pair->b.radius;
  ts_convex_point point = {dist, ts_v3(low.x, low.y, 0.5f * dist), ts_axis(2)};
  return point;
}

// Replaces `nearest` if these geoms are nearer. Two planes never are. One warp's work.
TS_FN void ts_offer_gap(const ts_world *w, int geom1, int geom2, ts_contact *nearest) {
  const ts_tables *m = w->m;
  bool swap = m->geom_type[geom1] != TS_GEOM_PLANE &&
              (m->geom_type[geom2] == TS_GEOM_PLANE ||
               ts_norm(TS_OWN(w, geom_size, geom2)) > ts_norm(TS_OWN(w, geom_size, geom1)));
  ts_shape a = ts_shape_of(w, swap ? geom2 : geom1), b = ts_shape_of(w, swap ? geom1 : geom2);
  if (b.type == TS_GEOM_PLANE) return;
  ts_convex_pair pair = ts_pair_up(m, ts_convex_of(m, &a), ts_convex_of(m, &b),
                                   ts_local_point(&a, b.pos), ts_local_quat(&a, b.quat));
  ts_polytope *polytope = (ts_polytope *)ts_collision_scratch(w, ts_warp());
  ts_convex_point point = {INFINITY, ts_zero3(), ts_zero3()};
  if (a.type == TS_GEOM_PLANE) {
    point = ts_plane_nearest(&pair);
  } else {
    ts_convex_nearest(&pair, nearest->dist, polytope, &point);
    ts_warp_barrier();
  }
  if (!(point.dist < nearest->dist)) return;
  *nearest =
      ts_world_contact(&a, point.dist, point.pos, swap ? ts_neg(point.normal) : point.normal);
}

// One warp's work, in the collision stage's scratch. The cutoff is how far it looks.
TS_FN void ts_sense_gap(const ts_world *w, ts_sensor s) {
  const ts_tables *m = w->m;
  bool body1 = s.objtype == TS_OBJ_BODY, body2 = s.reftype == TS_OBJ_BODY;
  int first1 = body1 ? m->body_geomadr[s.obj] : s.obj, count1 = body1 ? m->body_geomnum[s.obj] : 1;
  int first2 = body2 ? m->body_geomadr[s.ref] : s.ref, count2 = body2 ? m->body_geomnum[s.ref] : 1;
  ts_contact nearest = ts_plain_contact(m->sensor_cutoff[s.id], ts_zero3(), ts_zero3());
  TS_ROLLED
  for (int geom1 = first1; geom1 < first1 + count1; geom1++) {
    TS_ROLLED
    for (int geom2 = first2; geom2 < first2 + count2; geom2++)
      ts_offer_gap(w, geom1, geom2, &nearest);
  }
  TS_WARP_ONE {
    float *out = ts_reading(w, s);
    if (s.type == TS_SENS_GEOMDIST) {
      *out = ts_cut(nearest.dist, s.cutoff);
    } else if (s.type == TS_SENS_GEOMNORMAL) {  // along the segment, which overlap reverses
      ts_store3(out, nearest.dist < 0.0f ? ts_neg(nearest.normal) : nearest.normal);
    } else {
      ts_store3(out, ts_add_scaled(nearest.pos, nearest.normal, -0.5f * nearest.dist));
      ts_store3(out + 3, ts_add_scaled(nearest.pos, nearest.normal, 0.5f * nearest.dist));
    }
  }
}

#endif
