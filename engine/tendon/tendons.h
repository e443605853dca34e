// Tendons' lengths, their rows of ten_J, and the forces of their springs and dampers.
#ifndef TS_ENGINE_TENDON_TENDONS_H
#define TS_ENGINE_TENDON_TENDONS_H

#include "engine/dynamics/passive.h"
#include "engine/tendon/path.h"

// Sets the tendon's moment_force and moment_slope. Its spring is slack within a band of lengths.
TS_FN void ts_tendon_force(const ts_world *w, int tendon, float length, float velocity) {
  const ts_tables *m = w->m;
  float force = 0.0f, slope = 0.0f;
  if (m->opt.springs) {
    ts_vec2 band = m->tendon_lengthspring[tendon];
    float stretch = length - ts_clamp(length, band.x, band.y);
    force -= stretch * ts_coefficient(TS_OWN(w, tendon_stiffness, tendon),
                                      m->tendon_stiffnesspoly[tendon], stretch);
  }
  if (m->opt.dampers) {
    float linear = TS_OWN(w, tendon_damping, tendon);
    ts_vec2 higher = m->tendon_dampingpoly[tendon];
    force -= velocity * ts_coefficient(linear, higher, fabsf(velocity));
    slope = -ts_damper_slope(linear, higher, velocity);
  }
  TS_LOCAL(w, moment_force)[m->nout + tendon] = force;
  TS_LOCAL(w, moment_slope)[m->nout + tendon] = slope;
}

TS_FN void ts_tendons(const ts_world *w) {
  const ts_tables *m = w->m;
  if (!ts_has(m, TS_FEATURE_MECHANISMS) || !m->ntendon) return;
  bool spatial = ts_has(m, TS_FEATURE_WRAPPING);
  const int *adr = m->moment_adr + m->nout;
  float *moment = TS_LOCAL(w, moment);
  if (spatial) ts_trace_segments(w);
  TS_FOR (e, adr[m->ntendon] - adr[0]) {
    float pulled = spatial ? ts_pulled_entry(w, e, m->moment_dof[adr[0] + e]) : 0.0f;
    moment[adr[0] + e] = m->ten_J_coef[e] + pulled;
  }
  TS_FOR (t, m->ntendon) {
    int first = m->segment_adr[t], end = m->segment_adr[t + 1];
    float length = 0.0f, velocity = 0.0f;
    TS_ROLLED
    for (int s = first; spatial && s < end; s++) length += TS_LOCAL(w, segment_length)[s];
    TS_ROLLED
    for (int e = adr[t], stop = adr[t + 1]; e < stop; e++) {
      int dof = m->moment_dof[e];
      velocity = fmaf(moment[e], TS_LOCAL(w, qvel)[dof], velocity);
      if (first < end) continue;
      length = fmaf(moment[e], TS_LOCAL(w, qpos)[m->jnt_qposadr[m->dof_jntid[dof]]], length);
    }
    TS_FIELD(w, ten_length)[t] = length;
    TS_FIELD(w, ten_velocity)[t] = velocity;
    ts_tendon_force(w, t, length, velocity);
  }
}

#endif
