// Poses, M and the bias force once more, in float64, by the composite rigid body and recursive
// Newton-Euler algorithms.
//
// The float32 stages still run, and serve everything that does not magnify their rounding: the
// fields, tendons, actuators, sensors and J.
#ifndef TS_ENGINE_FLOAT64_DYNAMICS_H
#define TS_ENGINE_FLOAT64_DYNAMICS_H

#include "engine/dynamics/inertia.h"
#include "engine/dynamics/passive.h"
#include "engine/float64/positions.h"

TS_FN ts_dvec3 ts_offset64(const ts_world *w, int body, ts_dvec3 point) {
  return ts_dsub(point, ts_widen3(ts_local_tree_com(w, body)));
}

// Sets the axes of dofs that move together, from `dof` on, and adds their motion to the body's.
// `axis` is that of a single one; three follow the body's own axes.
TS_FN void ts_add_dofs64(const ts_world *w, ts_body64 *body, int dof, int count, ts_dvec3 axis,
                         ts_dvec3 anchor) {
  const ts_dvec3 zero = {0.0, 0.0, 0.0};
  ts_dspatial motion = {zero, zero};
  TS_ROLLED
  for (int i = 0; i < count; i++, dof++) {
    ts_dvec3 along = ts_drotate(body->pose.quat, count == 3 ? ts_widen3(ts_axis(i)) : axis);
    ts_dvec3 offset = ts_offset64(w, w->m->dof_bodyid[dof], anchor);
    ts_dspatial own = w->m->dof_role[dof] & TS_DOF_TURNS
                          ? ts_dspatial_of(along, ts_dcross(offset, along))
                          : ts_dspatial_of(zero, along);
    TS_FIELD(w, dof64)[dof].axis = own;
    motion = ts_dspatial_add_scaled(motion, own, (double)TS_LOCAL(w, qvel)[dof]);
  }
  body->acceleration =
      ts_dspatial_add_scaled(body->acceleration, ts_dcross_motion(body->velocity, motion), 1.0);
  body->velocity = ts_dspatial_add_scaled(body->velocity, motion, 1.0);
}

TS_FN void ts_apply_joint64(const ts_world *w, int joint, ts_body64 *body) {
  const ts_tables *m = w->m;
  int type = m->jnt_type[joint], adr = m->jnt_qposadr[joint], dof = m->jnt_dofadr[joint];
  ts_dpose *pose = &body->pose;
  ts_dvec3 axis = ts_widen3(m->jnt_axis[joint]);
  axis = ts_dscale(axis, type > TS_JOINT_BALL ? 1.0 / sqrt(ts_ddot(axis, axis)) : 0.0);
  if (type == TS_JOINT_FREE) {
    pose->pos = ts_dv3(ts_qpos64(w, adr), ts_qpos64(w, adr + 1), ts_qpos64(w, adr + 2));
    pose->quat = ts_widen_quat(ts_quat_identity());
    ts_add_dofs64(w, body, dof, 3, axis, pose->pos);
    adr += 3, dof += 3;
  }
  ts_dvec3 anchor = ts_dpoint(*pose, m->jnt_pos[joint]);
  double amount = ts_qpos64(w, adr) - (double)TS_PER_WORLD(w, qpos0, adr);
  if (type == TS_JOINT_SLIDE) {
    pose->pos = ts_dadd(pose->pos, ts_drotate(pose->quat, ts_dscale(axis, amount)));
  } else {
    ts_dquat turn = type == TS_JOINT_HINGE ? ts_dquat_turn(axis, amount)
                                           : ts_widen_quat(ts_quat_load(TS_LOCAL(w, qpos) + adr));
    pose->quat = ts_dquat_mul(pose->quat, turn);
    pose->pos = ts_dsub(anchor, ts_drotate(pose->quat, ts_widen3(m->jnt_pos[joint])));
  }
  ts_add_dofs64(w, body, dof, type > TS_JOINT_BALL ? 1 : 3, axis, anchor);
}

// A body's pose, velocity and bias acceleration, from its parent's, which must be known.
TS_FN void ts_move_body64(const ts_world *w, int b) {
  const ts_tables *m = w->m;
  const ts_dvec3 zero = {0.0, 0.0, 0.0};
  ts_body64 *bodies = TS_FIELD(w, body64), *parent = bodies + m->body_parentid[b], own;
  ts_dpose world = {zero, {1.0, zero}};
  ptrdiff_t mocap = m->nmocap ? m->body_mocapid[b] : -1;
  own.pose = ts_dcompose(
      b ? parent->pose : world,
      mocap < 0 ? TS_PER_WORLD(w, body_pos, b) : ts_load3(TS_FIELD(w, mocap_pos) + 3 * mocap),
      mocap < 0 ? TS_PER_WORLD(w, body_quat, b)
                : ts_quat_load(TS_FIELD(w, mocap_quat) + 4 * mocap));
  own.velocity = b ? parent->velocity : ts_dspatial_of(zero, zero);
  own.acceleration =
      b ? parent->acceleration : ts_dspatial_of(zero, ts_widen3(ts_neg(ts_gravity(w))));
  TS_ROLLED
  for (int k = 0; k < m->body_jntnum[b]; k++) ts_apply_joint64(w, m->body_jntadr[b] + k, &own);
  bodies[b].pose = own.pose;
  bodies[b].velocity = own.velocity;
  bodies[b].acceleration = own.acceleration;
}

// Level by level. A team of one lane takes the bodies in order, since parents come first.
TS_FN void ts_move_bodies64(const ts_world *w) {
  const ts_tables *m = w->m;
  bool alone = TS_WARP_WIDTH == 1;
  TS_ROLLED
  for (int level = 0; level <= (alone ? 0 : m->nlevel); level++) {
    TS_FOR (b, m->nbody) {
      if (alone || m->body_depth[b] == level) ts_move_body64(w, b);
    }
  }
}

TS_FN ts_dspatial ts_momentum64(const ts_composite64 *composite, ts_dspatial motion) {
  ts_dvec3 d = composite->diagonal, p = composite->products, spin = motion.angular;
  ts_dvec3 turning =
      ts_dv3(ts_ddot(ts_dv3(d.x, p.x, p.y), spin), ts_ddot(ts_dv3(p.x, d.y, p.z), spin),
             ts_ddot(ts_dv3(p.y, p.z, d.z), spin));
  return ts_dspatial_of(
      ts_dadd(turning, ts_dcross(composite->moment, motion.linear)),
      ts_dadd(ts_dscale(motion.linear, composite->mass), ts_dcross(spin, composite->moment)));
}

// Adds scale v v' to the inertia.
TS_FN void ts_add_outer64(ts_composite64 *composite, ts_dvec3 v, double scale) {
  ts_dvec3 s = ts_dscale(v, scale);
  composite->diagonal = ts_dadd(composite->diagonal, ts_dv3(s.x * v.x, s.y * v.y, s.z * v.z));
  composite->products = ts_dadd(composite->products, ts_dv3(s.x * v.y, s.x * v.z, s.y * v.z));
}

TS_FN void ts_body_composite64(const ts_world *w, int b) {
  ts_body64 *body = TS_FIELD(w, body64) + b;
  ts_dpose frame =
      ts_dcompose(body->pose, TS_PER_WORLD(w, body_ipos, b), TS_PER_WORLD(w, body_iquat, b));
  ts_dvec3 offset = ts_offset64(w, b, frame.pos);
  ts_composite64 composite;
  composite.mass = (double)TS_PER_WORLD(w, body_mass, b);
  composite.moment = ts_dscale(offset, composite.mass);
  double shift = ts_ddot(composite.moment, offset);
  composite.diagonal = ts_dv3(shift, shift, shift);
  composite.products = ts_dv3(0.0, 0.0, 0.0);
  ts_add_outer64(&composite, offset, -composite.mass);
  TS_ROLLED
  for (int i = 0; i < 3; i++) {
    ts_add_outer64(&composite, ts_drotate(frame.quat, ts_widen3(ts_axis(i))),
                   (double)ts_pick(TS_PER_WORLD(w, body_inertia, b), i));
  }
  ts_dspatial v = body->velocity, momentum = ts_momentum64(&composite, v);
  ts_dspatial turning = ts_dspatial_of(
      ts_dadd(ts_dcross(v.angular, momentum.angular), ts_dcross(v.linear, momentum.linear)),
      ts_dcross(v.angular, momentum.linear));
  composite.force =
      ts_dspatial_add_scaled(ts_momentum64(&composite, body->acceleration), turning, 1.0);
  body->composite = composite;
}

// Adds each composite to its parent's, from the leaves up. A lane takes one component of them all.
TS_FN void ts_subtree_composites64(const ts_world *w) {
  ts_body64 *bodies = TS_FIELD(w, body64);
  TS_FOR (i, (int)(sizeof(ts_composite64) / sizeof(double))) {
    TS_ROLLED
    for (int b = w->m->nbody - 1; b > 0; b--)
      ((double *)&bodies[w->m->body_parentid[b]].composite)[i] +=
          ((double *)&bodies[b].composite)[i];
  }
}

// An entry of J: a unit wrench at `offset` on a body, projected on a dof. Zero if the dof does not
// move that body.
TS_FN double ts_entry64(const ts_world *w, int dof, int body, ts_vec3 offset, ts_spatial unit) {
  int own = w->m->dof_bodyid[dof];
  if (body < own || body >= w->m->body_end[own]) return 0.0;
  return ts_dspatial_dot(
      TS_FIELD(w, dof64)[dof].axis,
      ts_dwrench_at(ts_widen3(offset), ts_widen3(unit.linear), ts_widen3(unit.angular)));
}

// Zeroes the float32 M, so that float32 stages can add small terms to it without rounding them
// away. ts_absorb_inertia then adds those to M64.
TS_FN void ts_set_inertia_aside(const ts_world *w) {
  if (!ts_uses_float64(w->m)) return;
  ts_barrier();
  TS_FOR (e, w->m->nM) TS_LOCAL(w, M)[e] = 0.0f;
}

TS_FN void ts_absorb_inertia(const ts_world *w) {
  if (!ts_uses_float64(w->m)) return;
  TS_FOR (e, w->m->nM)
    TS_LOCAL(w, M)[e] = (float)(TS_FIELD(w, M64)[e] += (double)TS_LOCAL(w, M)[e]);
}

TS_FN double ts_inertia_entry64(const ts_world *w, int e) {
  const ts_dof64 *dofs = TS_FIELD(w, dof64);
  int row = (int)(w->m->M_entry[e] >> 16), column = (int)(w->m->M_entry[e] & 0xffff);
  double armature = row == column ? (double)TS_PER_WORLD(w, dof_armature, row) : 0.0;
  return ts_dspatial_dot(dofs[row].momentum, dofs[column].axis) + armature;
}

// As ts_inertia_entries, with the armature.
TS_FN void ts_inertia_entries64(const ts_world *w) {
  const ts_tables *m = w->m;
  double *M = TS_FIELD(w, M64);
#if TS_WARP_WIDTH > 1
  TS_FOR (e, m->nM) M[e] = ts_inertia_entry64(w, e);
#else
  const ts_dof64 *dofs = TS_FIELD(w, dof64);
  for (int i = 0, e = 0; i < m->nv; i++) {
    const ts_dspatial own = dofs[i].momentum;
    for (int last = m->M_diagonal[i]; e < last; e++)
      M[e] = ts_dspatial_dot(own, dofs[m->M_entry[e] & 0xffff].axis) + 0.0;  // which clears -0
    M[e++] = ts_dspatial_dot(own, dofs[i].axis) + (double)TS_PER_WORLD(w, dof_armature, i);
  }
#endif
}

// Follows ts_inertia_and_bias, and takes the bias force back out of qfrc_smooth. It also rounds
// cdof anew, so that J does not inherit the rounding of world positions.
TS_FN void ts_inertia_and_bias64(const ts_world *w) {
  const ts_tables *m = w->m;
  if (!ts_uses_float64(m)) return;
  ts_dof64 *dofs = TS_FIELD(w, dof64);
  ts_move_bodies64(w);
  TS_FOR (b, m->nbody) ts_body_composite64(w, b);
  ts_subtree_composites64(w);
  TS_FOR (dof, m->nv) {
    const ts_composite64 *composite = &TS_FIELD(w, body64)[m->dof_bodyid[dof]].composite;
    dofs[dof].momentum = ts_momentum64(composite, dofs[dof].axis);
    TS_FIELD(w, bias64)[dof] = ts_dspatial_dot(dofs[dof].axis, composite->force);
    TS_LOCAL(w, qfrc_smooth)[dof] = 0.0f;
    if (ts_dof_rests(w, dof)) continue;
    ts_spatial rounded = {ts_round3(dofs[dof].axis.angular), ts_round3(dofs[dof].axis.linear)};
    TS_LOCAL(w, cdof)[dof] = rounded;
  }
  if (!m->most_dual_rows) ts_inertia_entries64(w);  // else the solve does, if it needs them
}

// Ends the forces stage: poses the geoms again, about an origin within 25 cm of the first tree.
TS_FN void ts_pose_geoms64(const ts_world *w) {
  const ts_tables *m = w->m;
  if (!ts_uses_float64(m)) return;
  ts_vec3 twice = ts_scale(ts_local_tree_com(w, m->dof_bodyid[0]), 2.0f);
  ts_vec3 origin = ts_scale(ts_v3(rintf(twice.x), rintf(twice.y), rintf(twice.z)), 0.5f);
  TS_ONE { ts_store3(TS_FIELD(w, collision_origin), origin); }
  TS_FOR (slot, m->nposed) {
    int g = ts_slot_geom(m, slot);
    ts_dpose pose = ts_dcompose(TS_FIELD(w, body64)[m->geom_bodyid[g]].pose,
                                TS_PER_WORLD(w, geom_pos, g), TS_PER_WORLD(w, geom_quat, g));
    ts_store3(&TS_LOCAL(w, geom_sphere)[slot].x, ts_round3(ts_dsub(pose.pos, ts_widen3(origin))));
    TS_LOCAL(w, geom_xquat)[slot] = ts_round_quat(pose.quat);
  }
}

#endif
