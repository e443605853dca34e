// Up to three contacts between a plane and a hull: its lowest vertex, and the first two of that
// vertex's partners that are within the margin. models/hulls.c chooses the partners.
#ifndef TS_ENGINE_COLLISION_PLANE_MESH_H
#define TS_ENGINE_COLLISION_PLANE_MESH_H

#include "engine/collision/convex_pair.h"
#include "engine/collision/plane_solid.h"

#define TS_PLANE_MESH_CONTACTS 3

// One lane's work.
TS_FN int ts_plane_mesh(const ts_tables *m, const ts_shape *plane, const ts_shape *mesh,
                        float margin, ts_contact *contacts) {
  ts_plane_view view = ts_view_plane(plane, mesh);
  ts_vec4 lowest = ts_hull_support(m->hull_cell + m->hull_celladr[mesh->dataid], m->hull_candidate,
                                   m->hull_resolution[mesh->dataid], ts_neg(view.up), false);
  contacts[0] = ts_plane_point(view, mesh, ts_xyz(lowest));
  if (!(contacts[0].dist < margin)) return 0;
  const int *partners =
      m->hull_partneradr + m->hull_vertadr[mesh->dataid] + ts_float_bits(lowest.w);
  int count = 1;
  TS_ROLLED
  for (int i = partners[0]; i < partners[1] && count < TS_PLANE_MESH_CONTACTS; i++) {
    contacts[count] = ts_plane_point(view, mesh, ts_xyz(m->hull_vert[m->hull_partner[i]]));
    count += contacts[count].dist < margin;
  }
  return count;
}

#endif
