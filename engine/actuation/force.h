// The forces of plain actuators, gain * ctrl + bias, and their derivatives for the implicit
// integrators. A model with any other kind leaves all its forces to ts_actuate.
#ifndef TS_ENGINE_ACTUATION_FORCE_H
#define TS_ENGINE_ACTUATION_FORCE_H

#include "engine/actuation/drive.h"
#include "engine/actuation/transmission.h"

TS_FN bool ts_actuates_late(const ts_tables *m) {
  return ts_has(m, TS_FEATURE_ACTIVATION) && m->opt.actuation;
}

TS_FN bool ts_actuates_at_once(const ts_tables *m) {
  return !ts_has(m, TS_FEATURE_ACTIVATION) && m->opt.actuation;
}

TS_FN float ts_affine(ts_vec3 terms, float length, float velocity) {
  return fmaf(terms.z, velocity, fmaf(terms.y, length, terms.x));
}

TS_FN void ts_plain_force(const ts_world *w, int u, float length) {
  const ts_tables *m = w->m;
  ts_vec2 allowed = m->ctrl_clamp[u], limits = TS_OWN(w, force_clamp, u);
  float as_given = TS_FIELD(w, ctrl)[u], ctrl = ts_clamp(as_given, allowed.x, allowed.y);
  float velocity = ts_moment_velocity(w, u);
  if (ts_has(m, TS_FEATURE_MECHANISMS))
    ctrl = ts_nearest_turn(ctrl, length, TS_OWN(w, actuator_period, u));
  ts_vec3 gain = TS_OWN(w, actuator_gain, u), bias = TS_OWN(w, actuator_bias, u);
  float force = fmaf(ts_affine(gain, length, velocity), ctrl, ts_affine(bias, length, velocity));
  bool unclamped = limits.x < force && force < limits.y;
  force = ts_clamp(force, limits.x, limits.y);
  TS_LOCAL(w, moment_force)[u] = force;
  // MuJoCo's derivative takes the control as given: neither clamped nor delayed.
  TS_LOCAL(w, moment_slope)[u] = unclamped ? fmaf(gain.z, as_given, bias.z) : 0.0f;
  if (TS_WRITES(m, actuator_velocity)) TS_FIELD(w, actuator_velocity)[u] = velocity;
  if (TS_WRITES(m, actuator_force)) TS_FIELD(w, actuator_force)[u] = force;
}

// With actuation disabled only the lengths are computed, and the other fields stay zero.
TS_FN void ts_actuator_forces(const ts_world *w) {
  const ts_tables *m = w->m;
  TS_FOR (row, m->nout) {
    float length = ts_transmission(w, row);
    if (ts_actuates_at_once(m)) ts_plain_force(w, row, length);
    if (TS_WRITES(m, actuator_length)) TS_FIELD(w, actuator_length)[row] = length;
  }
}

// A joint's limit on the total force of its actuators.
TS_FN float ts_limit_on_joint(const ts_tables *m, int dof, float force) {
  int joint = m->dof_jntid[dof];
  if (!m->jnt_actfrclimited[joint] || dof != m->jnt_dofadr[joint]) return force;
  return ts_clamp(force, m->jnt_actfrcrange[joint].x, m->jnt_actfrcrange[joint].y);
}

#endif
