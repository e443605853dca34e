// One ray against a world's geoms, where its fields last placed them. One lane's work.
#ifndef TS_ENGINE_RAYS_CAST_H
#define TS_ENGINE_RAYS_CAST_H

#include "engine/rays/hfield.h"
#include "engine/rays/mesh.h"
#include "engine/world.h"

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

// Lanes visit the geoms in step, so a warp takes one type's branch at a time. The first geom wins a
// tie. A ray or a pose with a NaN hits nothing.
TS_FN ts_ray_result ts_cast_ray(const ts_world *w, ts_ray ray, ts_ray_filter filter) {
  const ts_tables *m = w->m;
  const ts_vec3 *centres = (const ts_vec3 *)TS_FIELD(w, geom_xpos);
  const ts_mat3 *axes = (const ts_mat3 *)TS_FIELD(w, geom_xmat);
  ts_ray_result result = {-1, -1.0f, ts_zero3()};
  float reach = filter.reach;
  TS_ROLLED
  for (int i = 0; i < m->nray_target; i++) {
    ts_ray_target target = TS_OWN(w, ray_target, i);
    if ((target.kinds & filter.kinds) || target.body == filter.body) continue;
    ts_vec3 origin = ts_sub(ray.origin, centres[target.geom]);
    float along = -ts_dot(origin, ray.direction);
    ts_vec3 nearest = ts_add_scaled(origin, ray.direction, along);
    if (!(ts_dot(nearest, nearest) <= target.radius * target.radius)) continue;
    // Starting at the bounding sphere keeps the digits of a small geom that is far away.
    float skipped = ts_max(along - target.radius, 0.0f);
    if (skipped >= reach || along < -target.radius) continue;
    ts_mat3 mat = axes[target.geom];
    ts_ray local = {ts_mat_unapply(mat, ts_add_scaled(origin, ray.direction, skipped)),
                    ts_mat_unapply(mat, ray.direction)};
    ts_ray_hit hit = ts_ray_geom(w, target.geom, local, reach - skipped);
    if (!(hit.distance + skipped < reach)) continue;
    result.geom = target.geom;
    result.distance = reach = hit.distance + skipped;
    result.normal = hit.normal;
  }
  if (result.geom >= 0) result.normal = ts_mat_apply(axes[result.geom], ts_unit(result.normal));
  return result;
}

#endif
