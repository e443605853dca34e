// Transmissions: each actuator's length, and its row of actuator_moment.
#ifndef TS_ENGINE_ACTUATION_TRANSMISSION_H
#define TS_ENGINE_ACTUATION_TRANSMISSION_H

#include "engine/dynamics/kinematics.h"

TS_FN bool ts_dof_moves_body(const ts_tables *m, int dof, int body) {
  int carried = m->dof_bodyid[dof];
  return carried <= body && body < m->body_end[carried];
}

TS_FN float ts_turning_joint_transmission(const ts_world *w, int u, int joint, float *moment) {
  const ts_tables *m = w->m;
  const float *gear = m->actuator_gear + 6 * (ptrdiff_t)u;
  int skip = m->jnt_type[joint] == TS_JOINT_FREE ? 3 : 0;
  ts_quat turn = ts_quat_unit(ts_quat_load(TS_LOCAL(w, qpos) + m->jnt_qposadr[joint] + skip));
  ts_vec3 axis = ts_load3(gear + skip);
  if (m->actuator_trntype[u] == TS_TRN_JOINTINPARENT) axis = ts_unrotate(turn, axis);
  ts_store3(moment, ts_load3(gear));
  ts_store3(moment + skip, axis);
  return skip ? 0.0f : ts_dot(ts_quat_log(turn), axis);
}

// The gear is a force and a torque in the reference site's frame, or else in the site's own.
TS_FN float ts_site_transmission(const ts_world *w, int u, float *moment) {
  const ts_tables *m = w->m;
  const float *gear = m->actuator_gear + 6 * (ptrdiff_t)u;
  int site = m->actuator_trnid[2 * (ptrdiff_t)u], reference = m->actuator_trnid[2 * u + 1];
  bool relative = reference >= 0;
  if (!relative) reference = site;
  int body = m->site_bodyid[site], other = m->site_bodyid[reference];
  ts_pose at = ts_site_pose(m, site, ts_body_pose(w, body));
  ts_pose from = ts_site_pose(m, reference, ts_body_pose(w, other));
  ts_vec3 force = ts_rotate(from.quat, ts_load3(gear));
  ts_vec3 torque = ts_rotate(from.quat, ts_load3(gear + 3));
  ts_spatial push = ts_wrench_at(ts_sub(at.pos, ts_local_tree_com(w, body)), force, torque);
  ts_spatial back = ts_wrench_at(ts_sub(from.pos, ts_local_tree_com(w, other)), force, torque);
  TS_ROLLED
  for (int e = m->moment_adr[u]; e < m->moment_adr[u + 1]; e++) {
    int dof = m->moment_dof[e];
    ts_spatial axis = TS_LOCAL(w, cdof)[dof];
    *moment++ =
        ts_dof_moves_body(m, dof, body) ? ts_spatial_dot(axis, push) : -ts_spatial_dot(axis, back);
  }
  if (!relative) return 0.0f;
  // For this length MuJoCo composes a site's turn with its body's in the opposite order.
  at.quat = ts_quat_mul(m->site_quat[site], TS_LOCAL(w, xquat)[body]);
  from.quat = ts_quat_mul(m->site_quat[reference], TS_LOCAL(w, xquat)[other]);
  ts_vec3 turn = ts_quat_log(ts_quat_mul(ts_quat_inverse(from.quat), at.quat));
  return ts_dot(ts_sub(at.pos, from.pos), force) + ts_dot(turn, ts_load3(gear + 3));
}

TS_FN float ts_tendon_transmission(const ts_world *w, int u, int tendon, float *moment) {
  const int *adr = w->m->moment_adr + w->m->nout + tendon;
  float gear = w->m->actuator_gear[6 * (ptrdiff_t)u];
  TS_ROLLED
  for (int e = adr[0], end = adr[1]; e < end; e++) *moment++ = gear * TS_LOCAL(w, moment)[e];
  return gear * TS_FIELD(w, ten_length)[tendon];
}

// Writes actuator u's moment, and returns its length.
TS_FN float ts_transmission(const ts_world *w, int u) {
  const ts_tables *m = w->m;
  float *moment = TS_LOCAL(w, moment) + m->moment_adr[u];
  int id = m->actuator_trnid[2 * (ptrdiff_t)u];
  if (ts_has(m, TS_FEATURE_MECHANISMS)) {
    if (m->actuator_trntype[u] == TS_TRN_SITE) return ts_site_transmission(w, u, moment);
    if (m->actuator_trntype[u] == TS_TRN_TENDON) return ts_tendon_transmission(w, u, id, moment);
    if (m->jnt_type[id] <= TS_JOINT_BALL) return ts_turning_joint_transmission(w, u, id, moment);
  }
  float gear = m->actuator_gear[6 * (ptrdiff_t)u];
  *moment = gear;
  return gear * TS_LOCAL(w, qpos)[m->jnt_qposadr[id]];
}

// The rate of an actuator's or a tendon's length.
TS_FN float ts_moment_velocity(const ts_world *w, int row) {
  const ts_tables *m = w->m;
  float sum = 0.0f;
  TS_ROLLED
  for (int e = m->moment_adr[row], end = m->moment_adr[row + 1]; e < end; e++) {
    sum = fmaf(TS_LOCAL(w, moment)[e], TS_LOCAL(w, qvel)[m->moment_dof[e]], sum);
  }
  return sum;
}

// The force on a dof from its actuators (list 2 dof) or its tendons (list 2 dof + 1).
TS_FN float ts_gather_moments(const ts_world *w, int list) {
  const ts_tables *m = w->m;
  float sum = 0.0f;
  TS_ROLLED
  for (int k = m->dof_moment_adr[list], end = m->dof_moment_adr[list + 1]; k < end; k++) {
    ts_moment_entry entry = m->dof_moment[k];
    sum = fmaf(TS_LOCAL(w, moment)[entry.adr], TS_LOCAL(w, moment_force)[entry.owner], sum);
  }
  return sum;
}

#endif
