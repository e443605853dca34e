// The dense matrices that controllers use: Jacobians of points, and M.
#ifndef TS_ENGINE_QUERY_MATRICES_H
#define TS_ENGINE_QUERY_MATRICES_H

#include "engine/actuation/transmission.h"
#include "engine/query/sandbox.h"
#include "engine/sensors/reading.h"

TS_FN ts_frame ts_point_frame(const ts_world *w, ts_point point) {
  int type = point.kind == TS_BODY_ORIGIN   ? TS_OBJ_XBODY
             : point.kind == TS_BODY_CENTRE ? TS_OBJ_BODY
             : point.kind == TS_SITE_ORIGIN ? TS_OBJ_SITE
                                            : TS_OBJ_GEOM;
  return ts_object_frame(w, type, point.id);
}

TS_FN void ts_store_column(float *matrix, size_t adr, size_t nv, ts_vec3 column) {
  if (!matrix) return;
  matrix[adr] = column.x;
  matrix[adr + nv] = column.y;
  matrix[adr + 2 * nv] = column.z;
}

// `w` is the sandbox of the batch's world `index`, after its kinematics.
TS_FN void ts_write_jacobians(const ts_world *w, int index, const ts_query *query) {
  const ts_tables *m = w->m;
  size_t nv = (size_t)m->nv, first = (size_t)index * (size_t)query->total + (size_t)query->first;
  TS_ROLLED
  for (int i = 0; i < query->count; i++) {
    ts_frame frame = ts_point_frame(w, query->points[i]);
    ts_vec3 offset = ts_sub(frame.pos, ts_local_tree_com(w, frame.body));
    TS_FOR (dof, m->nv) {
      bool moves = ts_dof_moves_body(m, dof, frame.body);
      ts_spatial axis = TS_LOCAL(w, cdof)[dof];
      size_t adr = (first + (size_t)i) * 3 * nv + (size_t)dof;
      ts_store_column(query->out, adr, nv, moves ? ts_point_motion(axis, offset) : ts_zero3());
      ts_store_column(query->jacr, adr, nv, moves ? axis.angular : ts_zero3());
    }
  }
}

// The same, once it has M.
TS_FN void ts_write_mass_matrix(const ts_world *w, int index, float *matrices) {
  const ts_tables *m = w->m;
  size_t nv = (size_t)m->nv;
  float *matrix = matrices + (size_t)index * nv * nv;
  TS_FOR (i, m->nv * m->nv) matrix[i] = 0.0f;
  TS_FOR (e, m->nM) {
    size_t row = m->M_entry[e] >> 16, column = m->M_entry[e] & 0xffff;
    matrix[row * nv + column] = matrix[column * nv + row] = TS_LOCAL(w, M)[e];
  }
}

#endif
