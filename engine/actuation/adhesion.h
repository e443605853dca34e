// The body transmission: minus the mean of the normal Jacobians of a body's contacts, so that a
// positive force pulls them shut. Contacts in the gap count too, and the gear does not.
#ifndef TS_ENGINE_ACTUATION_ADHESION_H
#define TS_ENGINE_ACTUATION_ADHESION_H

#include "engine/actuation/transmission.h"

TS_FN float ts_adhesion_moment(const ts_world *w, int ncon, int body, int dof) {
  const ts_tables *m = w->m;
  ts_vec3 centre = ts_tree_com(w, m->dof_bodyid[dof]);
  float sum = 0.0f;
  int count = 0;
  TS_ROLLED
  for (ptrdiff_t c = 0; c < ncon; c++) {
    const int32_t *geoms = TS_FIELD(w, contact_geom) + 2 * c;  // the caller may have given these
    if (ts_imin(geoms[0], geoms[1]) < 0 || ts_imax(geoms[0], geoms[1]) >= m->ngeom) continue;
    int body1 = m->geom_bodyid[geoms[0]], body2 = m->geom_bodyid[geoms[1]];
    if (body1 != body && body2 != body) continue;
    int closing = (int)ts_dof_moves_body(m, dof, body1) - (int)ts_dof_moves_body(m, dof, body2);
    ts_vec3 offset = ts_sub(ts_load3(TS_FIELD(w, contact_pos) + 3 * c), centre);
    ts_vec3 motion = ts_point_motion(TS_LOCAL(w, cdof)[dof], offset);
    sum = fmaf((float)closing, ts_dot(motion, ts_load3(TS_FIELD(w, contact_frame) + 9 * c)), sum);
    count++;
  }
  return count ? sum / (float)count : 0.0f;
}

TS_FN void ts_adhesion_moments(const ts_world *w, int ncon) {
  const ts_tables *m = w->m;
  TS_ROLLED
  for (int i = 0; i < m->nadhesion; i++) {
    int u = m->adhesion_actuator[i], row = m->actuator[u].outadr, first = m->moment_adr[row];
    int body = m->actuator_trnid[2 * (ptrdiff_t)u];
    TS_FOR (e, m->moment_adr[row + 1] - first) {
      TS_LOCAL(w, moment)[first + e] = ts_adhesion_moment(w, ncon, body, m->moment_dof[first + e]);
    }
  }
}

#endif
