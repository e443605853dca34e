// When each group of sensors is computed.
#ifndef TS_ENGINE_SENSORS_SENSE_H
#define TS_ENGINE_SENSORS_SENSE_H

#include "engine/sensors/copies.h"
#include "engine/sensors/motion.h"

// Ends the forces stage, whose arrays it reads.
TS_FN void ts_sense_before_solve(const ts_world *w) {
  const ts_tables *m = w->m;
  if (!ts_has(m, TS_FEATURE_SENSORS)) return;
  int turn = 0;
  TS_ROLLED
  for (int i = 0; i < ts_group_size(m, TS_SENSE_SUBTREE); i++) {
    TS_WARP_JOB (turn) ts_sense_subtree(w, ts_group_sensor(m, TS_SENSE_SUBTREE, i));
  }
  ts_sense_frames(w);
}

TS_FN void ts_sense_after_solve(const ts_world *w) {
  if (!ts_has(w->m, TS_FEATURE_SENSORS)) return;
  ts_finish_accelerations(w);
  ts_sense_copies(w);  // some models have their actuator forces only after collision
}

#endif
