// One ray against a world's geoms, where its fields last placed them. One lane's work.
#ifndef TS_ENGINE_RAYS_CAST_H
#define TS_ENGINE_RAYS_CAST_H

#include "engine/bvh_walk.h"
#include "engine/geom_poses.h"
#include "engine/rays/hfield.h"
#include "engine/rays/mesh.h"

typedef struct {
  int kinds;    // geoms with any of these are left out; see ts_ray_target
  int body;     // so are this body's
  float reach;  // m, and hits from here on
} ts_ray_filter;

typedef struct {
  int geom;        // -1 for a miss
  float distance;  // m; -1 for a miss
  ts_vec3 normal;  // unit, world frame; zero for a miss
} ts_ray_result;

TS_FN ts_ray_hit ts_ray_geom(const ts_world *w, int geom, ts_ray ray, float reach) {
  const ts_tables *m = w->m;
  int type = m->geom_type[geom];
  if (type == TS_GEOM_PLANE) return ts_ray_plane(TS_OWN(w, geom_size, geom), ray);
  if (type == TS_GEOM_HFIELD) return ts_ray_hfield(m, m->hfield[m->geom_dataid[geom]], ray, reach);
  if (type == TS_GEOM_MESH) return ts_ray_mesh(m, m->geom_dataid[geom], ray, reach);
  return ts_ray_solid(type, TS_OWN(w, geom_size, geom), ray);
}

// The static geoms are in no order, so a hit just at the reach is looked for too: it may win a tie.
#define TS_TIE_ROOM 1.00001f

// Whether the ray's line meets the target's bounding sphere.
TS_FN bool ts_passes_near(ts_ray ray, ts_ray_target target, ts_vec3 centre) {
  ts_vec3 origin = ts_sub(ray.origin, centre);
  ts_vec3 nearest = ts_add_scaled(origin, ray.direction, -ts_dot(origin, ray.direction));
  return ts_dot(nearest, nearest) <= target.radius * target.radius;
}

// Replaces `result` if the target is hit sooner, or as soon by an earlier geom. Until the end of
// the cast, the result's distance is the reach, and its normal is in the geom's frame.
TS_FN void ts_try_target(const ts_world *w, ts_ray ray, ts_ray_target target, ts_vec3 centre,
                         ts_ray_result *result) {
  ts_vec3 origin = ts_sub(ray.origin, centre);
  float along = -ts_dot(origin, ray.direction);
  bool wins_ties = target.geom < result->geom;
  float reach = wins_ties ? fmaf(TS_TIE_ROOM, result->distance, TS_MINVAL) : result->distance;
  // Starting at the bounding sphere keeps the digits of a small geom that is far away.
  float skipped = ts_max(along - target.radius, 0.0f);
  if (skipped >= reach || along < -target.radius) return;
  ts_mat3 mat = ts_geom_xmat(w, target.geom);
  ts_ray local = {ts_mat_unapply(mat, ts_add_scaled(origin, ray.direction, skipped)),
                  ts_mat_unapply(mat, ray.direction)};
  ts_ray_hit hit = ts_ray_geom(w, target.geom, local, reach - skipped);
  float distance = hit.distance + skipped;
  if (!(distance < result->distance || (wins_ties && distance == result->distance))) return;
  result->geom = target.geom;
  result->distance = distance;
  result->normal = hit.normal;
}

TS_FN void ts_cast_at_statics(const ts_world *w, ts_ray ray, ts_ray_filter filter,
                              ts_ray_result *result) {
  const ts_tables *m = w->m;
  ts_vec3 away = ts_abs3(ray.origin);
  float spare = fmaf(1e-6f, away.x + away.y + away.z, TS_OWN(w, geom_growth, 0));
  ts_vec3 half = ts_v3(spare, spare, spare);
  ts_bvh_query query = {{ts_sub(ray.origin, half), ts_add(ray.origin, half)},
                        ~filter.kinds & (TS_RAY_STATIC - 1),
                        true,
                        ts_per_unit3(ray.direction),
                        0.0f};
  ts_bvh_walk walk = ts_bvh_begin(spare + ts_dot(ray.direction, ray.direction) < INFINITY);
  TS_ROLLED
  for (;;) {
    query.reach = TS_TIE_ROOM * result->distance;
    uint32_t item = ts_bvh_next(m, &walk, &query);
    if (item == TS_BVH_NO_GEOM) return;
    ts_ray_target target = TS_OWN(w, ray_target, (int)(item >> 16));
    ts_vec3 centre = ts_xyz(m->static_xpos[item & 0xffff]);
    if (target.body != filter.body && ts_passes_near(ray, target, centre))
      ts_try_target(w, ray, target, centre, result);
  }
}

// Lanes visit the posed geoms in step, so a warp takes one type's branch at a time. The first geom
// wins a tie. A ray or a pose with a NaN hits nothing.
TS_FN ts_ray_result ts_cast_ray(const ts_world *w, ts_ray ray, ts_ray_filter filter) {
  const ts_tables *m = w->m;
  const ts_vec3 *centres = (const ts_vec3 *)TS_FIELD(w, geom_xpos);
  ts_ray_result result = {-1, filter.reach, ts_zero3()};
  const ts_ray_target *targets = &TS_OWN(w, ray_target, 0);
  bool by_slot = ts_rows_are_slots(w);
  int posed = m->posed_groups & ~filter.kinds ? m->nposed_target : 0;
  TS_ROLLED
  for (int i = 0; i < posed; i++) {
    ts_ray_target target = targets[i];
    if ((target.kinds & filter.kinds) || target.body == filter.body) continue;
    ts_vec3 centre = centres[by_slot ? m->geom_slot[target.geom] : target.geom];
    if (ts_passes_near(ray, target, centre)) ts_try_target(w, ray, target, centre, &result);
  }
  if (ts_has_statics(m) && !(filter.kinds & TS_RAY_STATIC))
    ts_cast_at_statics(w, ray, filter, &result);
  if (result.geom < 0) {
    result.distance = -1.0f;
  } else {
    result.normal = ts_mat_apply(ts_geom_xmat(w, result.geom), ts_unit(result.normal));
  }
  return result;
}

#endif
