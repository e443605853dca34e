// Up to three contacts between a plane and a hull: its lowest vertex, and the first two of that
// vertex's partners that are within the margin. models/hulls.c chooses the partners.
#ifndef TS_ENGINE_COLLISION_PLANE_MESH_H
#define TS_ENGINE_COLLISION_PLANE_MESH_H

#include "engine/collision/broad.h"
#include "engine/collision/convex_pair.h"
#include "engine/collision/plane_solid.h"

typedef struct {
  int count;
  int lowest, second, third;  // in hull_vert
} ts_footing;

TS_FN ts_footing ts_find_footing(const ts_tables *m, int mesh, ts_plane_view view, float margin) {
  ts_vec4 lowest = ts_hull_support(m->hull_cell + m->hull_celladr[mesh], m->hull_candidate,
                                   m->hull_resolution[mesh], ts_neg(view.up), false);
  ts_footing footing = {0, m->hull_vertadr[mesh] + (int)ts_float_bits(lowest.w), 0, 0};
  if (!(view.height + ts_dot(view.up, ts_xyz(lowest)) < margin)) return footing;
  footing.count = 1;
  const int *partners = m->hull_partneradr + footing.lowest;
  TS_ROLLED
  for (int i = partners[0]; i < partners[1] && footing.count < 3; i++) {
    int vertex = m->hull_partner[i];
    if (!(view.height + ts_dot(view.up, ts_xyz(m->hull_vert[vertex])) < margin)) continue;
    if (footing.count++ == 1) footing.second = vertex;
    footing.third = vertex;
  }
  return footing;
}

TS_FN void ts_collide_plane_mesh(const ts_world *w, ts_sink *sink) {
  const ts_tables *m = w->m;
  for (ts_near near = ts_near_begin(w, TS_FAMILY_PLANE_MESH); ts_near_next(w, &near);) {
    TS_SCAN (i, near.count) {
      ts_pair pair = ts_near_pair(w, &near, i);
      ts_shape plane = ts_shape_of(w, pair.geom1), mesh = ts_shape_of(w, pair.geom2);
      ts_plane_view view = ts_view_plane(&plane, &mesh);
      ts_footing footing = ts_find_footing(m, mesh.dataid, view, ts_pair_reach(m, pair));
      int count = i < near.count ? footing.count : 0, number = ts_claim(&sink->found, count);
      TS_ROLLED
      for (int k = 0; k < count; k++) {
        int vertex = k == 0 ? footing.lowest : k == 1 ? footing.second : footing.third;
        ts_sink_put(w, sink, number + k, pair,
                    ts_plane_point(view, &mesh, ts_xyz(m->hull_vert[vertex])));
      }
    }
  }
}

#endif
