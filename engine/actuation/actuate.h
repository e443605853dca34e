// The actuation stage of a model whose actuators are not all plain. It runs after collision, since
// adhesion acts through contacts. It writes act_dot and changes no state.
#ifndef TS_ENGINE_ACTUATION_ACTUATE_H
#define TS_ENGINE_ACTUATION_ACTUATE_H

#include "engine/actuation/adhesion.h"
#include "engine/actuation/dcmotor.h"
#include "engine/actuation/force.h"
#include "engine/actuation/muscle.h"
#include "engine/actuation/orientation.h"
#include "engine/actuation/pid.h"

// gain * input + bias, where the input is the activation if there is one.
TS_FN ts_drive ts_scalar_drive(const ts_world *w, int u, ts_actuator a, float ctrl, float length,
                               float velocity) {
  float input = ctrl;
  if (a.actnum) {
    float act = TS_FIELD(w, act)[a.actadr];
    float rate = a.dyntype == TS_DYN_MUSCLE       ? ts_muscle_act_dot(a, ctrl, act)
                 : a.dyntype == TS_DYN_INTEGRATOR ? ctrl
                                                  : (ctrl - act) / a.timeconst;
    input = ts_drive_activation(w, a.actadr, rate, a.actearly);
  }
  float as_given = a.actnum ? input : TS_FIELD(w, ctrl)[a.ctrladr];  // see ts_plain_force
  ts_vec3 gain_terms = TS_OWN(w, actuator_gain, u), bias_terms = TS_OWN(w, actuator_bias, u);
  ts_vec2 gain = {ts_affine(gain_terms, length, velocity), gain_terms.z};
  if (a.gaintype == TS_GAIN_MUSCLE)
    gain = ts_muscle_gain(TS_OWN(w, muscle, 2 * u), length, velocity);
  float bias = a.muscle_bias ? ts_muscle_bias(TS_OWN(w, muscle, 2 * u + 1), length)
                             : ts_affine(bias_terms, length, velocity);
  ts_drive drive = {
      fmaf(gain.x, ts_nearest_turn(input, length, TS_OWN(w, actuator_period, u)), bias), 0.0f,
      fmaf(gain.y, as_given, bias_terms.z)};
  return drive;
}

// Fills in each of the actuator's outputs: its velocity, its drive and its slope.
TS_FN void ts_drive_actuator(const ts_world *w, int u) {
  const ts_tables *m = w->m;
  ts_actuator a = m->actuator[u];
  ts_vec4 controls = ts_controls(w, u, a);
  bool rare = ts_has(m, TS_FEATURE_RARE), turns = rare && a.gaintype == TS_GAIN_SO3;
  ts_vec3 error = turns ? ts_orientation_error(w, a, controls) : ts_zero3();
  TS_ROLLED
  for (int i = 0; i < (rare ? a.outnum : 1); i++) {
    int row = a.outadr + i;
    float length = TS_FIELD(w, actuator_length)[row], velocity = ts_moment_velocity(w, row);
    ts_vec3 bias = TS_OWN(w, actuator_bias, u);
    ts_drive drive = {0.0f, 0.0f, bias.z};
    if (turns) {
      drive.force = ts_affine(bias, -ts_pick(error, i), velocity);
    } else if (rare && a.gaintype > TS_GAIN_MUSCLE) {
      drive.force = ts_pid_force(w, u, a, &controls, length, velocity) + bias.x;
      if (a.gaintype == TS_GAIN_DCMOTOR) {
        drive = ts_dcmotor_drive(w, u, a, drive.force, controls.x, length, velocity);
      }
    } else {
      drive = ts_scalar_drive(w, u, a, controls.x, length, velocity);
    }
    bool on = m->actuator_on[u];  // a disabled one still has its act_dot
    TS_LOCAL(w, drive_force)[row] = on ? drive.force : 0.0f;
    TS_LOCAL(w, output_force)[row] = on ? drive.loss : 0.0f;
    TS_LOCAL(w, moment_slope)[row] = on ? drive.slope : 0.0f;
    TS_FIELD(w, actuator_velocity)[row] = velocity;
  }
}

// What scales the forces on a tendon so that their total is within its range.
TS_FN float ts_tendon_share(const ts_world *w, ts_shared_limit limit) {
  float total = 0.0f;
  TS_ROLLED
  for (int k = limit.first; k < limit.end; k++) {
    total += TS_LOCAL(w, drive_force)[w->m->tendon_output[k]];
  }
  float allowed = ts_clamp(total, limit.range.x, limit.range.y);
  return allowed == total || total == 0.0f ? 1.0f : allowed / total;
}

// The tendon's limit comes first, and then the actuator's own.
TS_FN void ts_limit_output(const ts_world *w, int row) {
  const ts_tables *m = w->m;
  int u = ts_output_actuator(m, row);
  ts_vec2 limits = TS_OWN(w, force_clamp, u);
  float force = TS_LOCAL(w, drive_force)[row] * ts_tendon_share(w, m->shared_limit[u]);
  bool unclamped;
  if (ts_has(m, TS_FEATURE_RARE) && m->actuator[u].gaintype == TS_GAIN_SO3) {
    float size = ts_norm(ts_load3(TS_LOCAL(w, drive_force) + m->actuator[u].outadr));
    unclamped = size < limits.y;
    if (size > limits.y) force *= limits.y / size;
  } else {  // MuJoCo looks for saturation after it adds the losses
    force = ts_clamp(force, limits.x, limits.y) + TS_LOCAL(w, output_force)[row];
    unclamped = limits.x < force && force < limits.y;
  }
  if (!unclamped) TS_LOCAL(w, moment_slope)[row] = 0.0f;
  TS_FIELD(w, actuator_force)[row] = TS_LOCAL(w, output_force)[row] = force;
}

// Takes actuator_length from the forces stage, and qfrc_actuator with the gravity compensation that
// goes through actuators.
TS_FN void ts_actuate(const ts_world *w, int ncon) {
  const ts_tables *m = w->m;
  if (!ts_actuates_late(m)) return;
  if (ts_has(m, TS_FEATURE_RARE)) ts_adhesion_moments(w, ncon);
  TS_FOR (u, m->nactuator) ts_drive_actuator(w, u);
  TS_FOR (row, m->nout) ts_limit_output(w, row);
  TS_FOR (dof, m->nv) {
    float force = ts_gather_forces(w, 2 * dof, TS_LOCAL(w, output_force));
    force = ts_limit_on_joint(m, dof, force + TS_FIELD(w, qfrc_actuator)[dof]);
    TS_FIELD(w, qfrc_actuator)[dof] = force;
    TS_LOCAL(w, qfrc_smooth)[dof] += force;
  }
}

#endif
