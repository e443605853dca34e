// A primary ray or a shadow ray against the geoms of its image. One lane's work.
#ifndef TS_ENGINE_CAMERAS_TRACE_H
#define TS_ENGINE_CAMERAS_TRACE_H

#include "engine/cameras/ordered_walk.h"
#include "engine/cameras/render.h"
#include "engine/rays/cast.h"

// Triangles are widened by this share of their size, so that no ray slips between two.
#define TS_TRIANGLE_OVERLAP 1e-4f

// Two hits whose distances differ by less than this share count as coincident.
#define TS_COINCIDENT 2e-6f

typedef struct {
  int geom;        // -1 for none
  float distance;  // m; with no geom, the farthest that a hit may be
  int triangle;    // of a mesh
  // For a mesh, the weights of that triangle's second and third corners. For any other geom, the
  // outward normal in its frame, of any length.
  ts_vec3 detail;
} ts_surface_hit;

// The Möller-Trumbore ray-triangle test. It replaces `hit` if this one is nearer.
TS_FN void ts_try_triangle(const ts_assets *a, int index, ts_ray ray, bool both_sides,
                           ts_surface_hit *hit) {
  ts_triangle t = a->triangle[index];
  ts_vec3 from = ts_sub(ray.origin, t.corner);
  ts_vec3 p = ts_cross(ray.direction, t.second_edge), q = ts_cross(from, t.first_edge);
  float facing = ts_dot(t.first_edge, p), sign = both_sides && facing < 0.0f ? -1.0f : 1.0f;
  float area = sign * facing, spare = TS_TRIANGLE_OVERLAP * area;
  float u = sign * ts_dot(from, p), v = sign * ts_dot(ray.direction, q);
  if (!(area > 0.0f && u >= -spare && v >= -spare && u + v <= area + spare)) return;
  float per_area = 1.0f / area, distance = sign * ts_dot(t.second_edge, q) * per_area;
  if (!(distance >= 0.0f && distance < hit->distance)) return;
  hit->distance = distance;
  hit->triangle = index;
  hit->detail = ts_v3(u * per_area, v * per_area, 0.0f);
}

// `hit` comes in with no triangle.
TS_FN void ts_trace_mesh(const ts_assets *a, int mesh, ts_ray ray, float radius, bool both_sides,
                         ts_surface_hit *hit) {
  const ts_bvh_node *root = a->node + a->mesh[mesh].root;
  ts_bvh_query query =
      ts_bvh_ray_query(ray.origin, ts_safe_reciprocal3(ray.direction), 2e-6f * radius,
                       both_sides ? ~0 : 1 << ts_sector_of(ray.direction));
  ts_pending_child stack[TS_WALK_ROOM(TS_MESH_LEVELS)];
  ts_ordered_walk walk = ts_ordered_begin(&query);
  TS_ROLLED
  for (;;) {
    query.max_distance = hit->distance;
    uint32_t item = ts_ordered_next(root, false, &query, &walk, stack);
    if (item == TS_BVH_NO_GEOM) return;
    TS_ROLLED
    for (int index = (int)(item >> 3), end = index + (int)(item & 7); index < end; index++)
      ts_try_triangle(a, index, ray, both_sides, hit);
  }
}

// Keeps the geom's hit if that is nearer. Of surfaces that coincide, the first geom's is seen.
TS_FN void ts_trace_geom(const ts_world *w, const ts_assets *a, const ts_placed_geom *placed,
                         ts_ray ray, bool both_sides, ts_surface_hit *best) {
  int geom = placed->geom, type = w->m->geom_type[geom];
  ts_vec3 origin = ts_sub(ray.origin, placed->pos);
  // Starting the ray at the bounding sphere keeps precision on a small geom that is far away.
  float skipped = ts_max(-ts_dot(origin, ray.direction) - placed->radius, 0.0f);
  ts_ray local = {ts_mat_unapply(placed->mat, ts_add_scaled(origin, ray.direction, skipped)),
                  ts_mat_unapply(placed->mat, ray.direction)};
  ts_surface_hit hit = {geom, ts_with_tie_room(best->distance) - skipped, -1, ts_zero3()};
  if (!(hit.distance > 0.0f)) return;
  if (type == TS_GEOM_MESH) {
    ts_trace_mesh(a, TS_PER_WORLD(w, geom_dataid, geom), local, placed->radius, both_sides, &hit);
    if (hit.triangle < 0) return;
  } else {
    ts_ray_hit plain = ts_ray_shape(w, geom, local, hit.distance);
    if (!both_sides && ts_dot(plain.normal, local.direction) > 0.0f) return;
    hit.distance = plain.distance;
    hit.detail = plain.normal;
  }
  hit.distance += skipped;
  float bias = best->geom < 0      ? 1.0f
               : geom < best->geom ? 1.0f + TS_COINCIDENT
                                   : 1.0f - TS_COINCIDENT;
  if (hit.distance < bias * best->distance) *best = hit;
}

// Which of an image's placed geoms a ray tests. A shadow ray tests all whose bounding spheres it
// meets.
typedef struct {
  const ts_placed_geom *placed;
  int count;
  bool is_shadow;
  const uint32_t *column, *row;  // the first words of a pixel's two bit sets in ts_render.cut
  int lines;                     // the stride between a set's words
  float origin_depth;            // m
  float depth_per_metre;         // along the ray
} ts_candidates;

TS_FN uint32_t ts_candidate_bits(const ts_candidates *c, ts_ray ray, int first) {
  ptrdiff_t word = (ptrdiff_t)(first / 32) * c->lines;
  if (!c->is_shadow) return c->column[word] & c->row[word];
  uint32_t bits = 0;
  for (int k = 0; k < ts_imin(32, c->count - first); k++)
    bits |= (uint32_t)ts_passes_near(ray, c->placed[first + k].pos, c->placed[first + k].radius)
            << k;
  return bits;
}

// The nearest hit before `max_distance` (m); for a shadow ray, any hit. The placed geoms and the
// static ones go through one loop, so that a GPU's kernel holds one copy of ts_trace_geom.
TS_FN ts_surface_hit ts_trace_ray(const ts_world *w, const ts_render *r, const ts_candidates *c,
                                  ts_ray ray, float max_distance) {
  const ts_tables *m = w->m;
  ts_surface_hit best = {-1, max_distance, -1, ts_zero3()};
  ts_bvh_query query = ts_statics_ray_query(w, ray, (int)r->options.groups);
  ts_pending_child stack[TS_WALK_ROOM(TS_BVH_LEVELS)];
  ts_ordered_walk walk = ts_ordered_begin(&query);
  bool both_sides = c->is_shadow || !r->options.skip_backfaces;
  uint32_t bits = 0;
  TS_ROLLED
  for (int first = -32; !(c->is_shadow && best.geom >= 0);) {
    TS_ROLLED
    while (!bits && first + 32 < c->count) bits = ts_candidate_bits(c, ray, first += 32);
    ts_placed_geom placed;
    if (bits) {
      placed = c->placed[first + (int)ts_lowest_bit(bits)];
      bits &= bits - 1;
      if (!c->is_shadow && placed.nearest > fmaf(ts_with_tie_room(best.distance),
                                                 c->depth_per_metre, c->origin_depth)) {
        bits = 0;  // the rest are farther still
        first = c->count;
        continue;
      }
    } else {
      if (!ts_has_statics(m)) break;
      query.max_distance = ts_with_tie_room(best.distance);
      uint32_t item = ts_ordered_next(m->bvh_node, true, &query, &walk, stack);
      if (item == TS_BVH_NO_GEOM) break;
      placed.geom = (int)(item & 0xffff);
      if (!ts_is_shown(w, &r->assets, placed.geom)) continue;
      placed.pos = ts_xyz(m->static_xpos[placed.geom]);
      placed.mat = ts_quat_to_mat(m->static_xquat[placed.geom]);
      placed.radius = TS_PER_WORLD(w, ray_target, (int)(item >> 16)).radius;
    }
    if (c->is_shadow && !*TS_VISUAL(&r->assets, w->index, geom_castshadow, placed.geom)) continue;
    ts_trace_geom(w, &r->assets, &placed, ray, both_sides, &best);
  }
  return best;
}

#endif
