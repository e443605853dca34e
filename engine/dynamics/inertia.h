// Body velocities, the inertia matrix M and the bias force, by composite bodies and Newton-Euler.
// Each sum over a chain or a subtree is a gather of its own, so no body waits for another.
#ifndef TS_ENGINE_DYNAMICS_INERTIA_H
#define TS_ENGINE_DYNAMICS_INERTIA_H

#include "engine/dynamics/kinematics.h"

// What a body or a subtree asks of the dofs that carry it: 16 floats, summed as four ts_vec4.
typedef struct TS_ALIGNED(16) {
  ts_spatial_inertia inertia;
  ts_spatial force;  // to hold it on its course at zero qacc, against gravity
} ts_load;

// start + share[body] + share[its parent] + ..., up to the world.
TS_FN ts_spatial ts_sum_over_chain(const ts_tables *m, ts_spatial start, const ts_spatial *share,
                                   int body) {
  TS_ROLLED
  for (; body; body = m->body_parentid[body]) start = ts_spatial_add(start, share[body]);
  return start;
}

TS_FN void ts_velocities(const ts_world *w) {
  const ts_tables *m = w->m;
  const ts_spatial *cdof = TS_LOCAL(w, cdof);
  const float *qvel = TS_LOCAL(w, qvel);
  TS_FOR (body, m->nbody) {
    ts_spatial own = ts_spatial_zero();
    int first = m->body_dofadr[body], end = first + m->body_dofnum[body];
    TS_ROLLED
    for (int i = first; i < end; i++) own = ts_spatial_add_scaled(own, cdof[i], qvel[i]);
    TS_LOCAL(w, joint_vel)[body] = own;
  }
  TS_FOR (body, m->nbody) {
    ts_spatial velocity =
        ts_sum_over_chain(m, ts_spatial_zero(), TS_LOCAL(w, joint_vel), m->body_parentid[body]);
    ts_spatial bias = ts_spatial_zero();
    int i = m->body_dofadr[body], end = i + m->body_dofnum[body];
    TS_ROLLED
    while (i < end) {
      ts_spatial group = ts_spatial_zero();
      TS_ROLLED
      do {
        group = ts_spatial_add_scaled(group, cdof[i], qvel[i]);
      } while (!(m->dof_role[i++] & TS_DOF_ENDS_GROUP));
      bias = ts_spatial_add(bias, ts_cross_motion(velocity, group));
      velocity = ts_spatial_add(velocity, group);
    }
    TS_LOCAL(w, joint_acc)[body] = bias;
    TS_LOCAL(w, cvel)[body] = velocity;
    ((ts_spatial *)TS_FIELD(w, cvel))[body] = velocity;
  }
}

// A body's acceleration at zero qacc, with gravity as an upward acceleration of the world.
TS_FN ts_spatial ts_bias_acceleration(const ts_world *w, int body) {
  ts_spatial lift = ts_spatial_of(ts_zero3(), ts_neg(w->m->opt.gravity));
  return ts_sum_over_chain(w->m, lift, TS_LOCAL(w, joint_acc), body);
}

TS_FN void ts_loads(const ts_world *w) {
  const ts_tables *m = w->m;
  TS_FOR (body, m->nbody) {
    ts_vec4 point = TS_LOCAL(w, mass_point)[body];
    ts_quat axes = ts_quat_mul(TS_LOCAL(w, xquat)[body], m->body_iquat[body]);
    ts_spatial velocity = TS_LOCAL(w, cvel)[body];
    ts_load load;
    load.inertia = ts_inertia_at(ts_sub(ts_xyz(point), ts_local_tree_com(w, body)), axes,
                                 m->body_inertia[body], point.w);
    load.force = ts_spatial_add(ts_momentum(load.inertia, ts_bias_acceleration(w, body)),
                                ts_cross_force(velocity, ts_momentum(load.inertia, velocity)));
    ((ts_load *)TS_LOCAL(w, body_load))[body] = load;
  }
  const ts_vec4 *own = TS_LOCAL(w, body_load);
  TS_FOR (item, 4 * (m->nbody - 1)) {
    int i = item + 4, end = 4 * m->body_end[i >> 2];
    ts_vec4 sum = own[i];
    TS_BY_FOURS
    for (int other = i + 4; other < end; other += 4) {
      ts_vec4 x = own[other];
      sum = ts_v4(sum.x + x.x, sum.y + x.y, sum.z + x.z, sum.w + x.w);
    }
    TS_LOCAL(w, subtree_load)[i] = sum;
  }
}

// Also starts qfrc_smooth, as minus the bias force.
TS_FN void ts_inertia_and_bias(const ts_world *w) {
  const ts_tables *m = w->m;
  const ts_spatial *cdof = TS_LOCAL(w, cdof);
  ts_spatial *momentum = TS_LOCAL(w, dof_momentum);
  float *M = TS_LOCAL(w, M);
  ts_velocities(w);
  ts_loads(w);
  TS_FOR (dof, m->nv) {
    ts_load load = ((const ts_load *)TS_LOCAL(w, subtree_load))[m->dof_bodyid[dof]];
    ts_spatial axis = cdof[dof];
    float bias = ts_spatial_dot(axis, load.force);
    momentum[dof] = ts_momentum(load.inertia, axis);
    TS_LOCAL(w, qfrc_smooth)[dof] = -bias;
    TS_FIELD(w, qfrc_bias)[dof] = bias;
  }
  TS_FOR (e, m->nM) {
    uint32_t entry = m->M_entry[e];
    M[e] = ts_spatial_dot(momentum[entry >> 16], cdof[entry & 0xffff]);
  }
  TS_FOR (dof, m->nv) M[m->M_diagonal[dof]] += m->dof_armature[dof];
  float *exported = TS_FIELD(w, M);
  TS_FOR (e, m->nC) exported[e] = M[m->M_export[e]];
}

#endif
