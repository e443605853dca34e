// Sensors that repeat the state or another field.
#ifndef TS_ENGINE_SENSORS_COPIES_H
#define TS_ENGINE_SENSORS_COPIES_H

#include "engine/sensors/reading.h"

TS_FN const float *ts_copied_field(const ts_world *w, int type) {
  switch (type) {
    case TS_SENS_JOINTPOS: return TS_FIELD(w, qpos);
    case TS_SENS_TENDONPOS: return TS_FIELD(w, ten_length);
    case TS_SENS_TENDONVEL: return TS_FIELD(w, ten_velocity);
    case TS_SENS_ACTUATORPOS: return TS_FIELD(w, actuator_length);
    case TS_SENS_ACTUATORVEL: return TS_FIELD(w, actuator_velocity);
    case TS_SENS_ACTUATORFRC: return TS_FIELD(w, actuator_force);
    case TS_SENS_JOINTACTFRC: return TS_FIELD(w, qfrc_actuator);
    case TS_SENS_SUBTREECOM: return TS_FIELD(w, subtree_com);
    case TS_SENS_E_POTENTIAL:
    case TS_SENS_E_KINETIC: return TS_FIELD(w, energy);
    default: return TS_FIELD(w, qvel);
  }
}

TS_FN void ts_sense_copy(const ts_world *w, ts_sensor s) {
  float *reading = ts_reading(w, s);
  if (s.type == TS_SENS_BALLQUAT) {
    ts_quat_store(reading, ts_quat_unit(ts_quat_load(TS_LOCAL(w, qpos) + s.obj)));
  } else if (s.type == TS_SENS_CLOCK) {
    *reading = ts_cut((float)*TS_FIELD(w, time), s.cutoff);
  } else {
    const float *source = ts_copied_field(w, s.type) + s.obj;
    TS_ROLLED
    for (int k = 0; k < s.dim; k++) reading[k] = ts_cut(source[k], s.cutoff);
  }
}

TS_FN void ts_sense_copies(const ts_world *w) {
  TS_FOR (i, ts_group_size(w->m, TS_SENSE_COPY)) {
    ts_sense_copy(w, ts_group_sensor(w->m, TS_SENSE_COPY, i));
  }
}

#endif
