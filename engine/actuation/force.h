// Actuator forces, gain * ctrl + bias, and their derivatives for the implicit integrators.
#ifndef TS_ENGINE_ACTUATION_FORCE_H
#define TS_ENGINE_ACTUATION_FORCE_H

#include "engine/actuation/transmission.h"

TS_FN float ts_affine(ts_vec3 terms, float length, float velocity) {
  return fmaf(terms.z, velocity, fmaf(terms.y, length, terms.x));
}

TS_FN void ts_actuator_forces(const ts_world *w) {
  const ts_tables *m = w->m;
  TS_FOR (u, m->nactuator) {
    ts_vec2 allowed = m->ctrl_clamp[u], limits = m->force_clamp[u];
    float ctrl = ts_clamp(TS_FIELD(w, ctrl)[u], allowed.x, allowed.y);
    float length = ts_transmission(w, u), velocity = ts_moment_velocity(w, u);
    if (ts_has(m, TS_FEATURE_MECHANISMS) && m->actuator_period[u] > 0.0f) {
      ctrl = fmaf(-rintf((ctrl - length) / m->actuator_period[u]), m->actuator_period[u], ctrl);
    }
    ts_vec3 gain = m->actuator_gain[u], bias = m->actuator_bias[u];
    float force = fmaf(ts_affine(gain, length, velocity), ctrl, ts_affine(bias, length, velocity));
    bool unclamped = limits.x < force && force < limits.y;
    force = ts_clamp(force, limits.x, limits.y);
    TS_LOCAL(w, moment_force)[u] = force;
    TS_LOCAL(w, moment_slope)[u] = unclamped ? fmaf(gain.z, ctrl, bias.z) : 0.0f;
    TS_FIELD(w, actuator_length)[u] = length;
    TS_FIELD(w, actuator_velocity)[u] = m->opt.actuation ? velocity : 0.0f;
    TS_FIELD(w, actuator_force)[u] = force;
  }
}

#endif
