// When each group of sensors is computed.
#ifndef TS_ENGINE_SENSORS_SENSE_H
#define TS_ENGINE_SENSORS_SENSE_H

#include "engine/sensors/copies.h"
#include "engine/sensors/delay.h"
#include "engine/sensors/energy.h"
#include "engine/sensors/gaps.h"
#include "engine/sensors/probes.h"
#include "engine/sensors/range.h"
#include "engine/sensors/tactile.h"
#include "engine/sensors/wrench.h"

// Hands a group's sensors to the warps in turn. A barrier must follow.
#define TS_WARP_SENSORS(m, group, i)                                                              \
  TS_ROLLED                                                                                       \
  for (int i = (m)->sensor_group_adr[group], ts_turn = 0; i < (m)->sensor_group_adr[(group) + 1]; \
       i++)                                                                                       \
    TS_WARP_JOB (ts_turn)

// Lies between the forces stage, whose arrays it reads, and the collision stage.
TS_FN void ts_sense_motion(const ts_world *w, bool solve_follows) {
  const ts_tables *m = w->m;
  if (!ts_has(m, TS_FEATURE_SENSORS)) return;
  if (ts_has(m, TS_FEATURE_RARE)) ts_place_cameras(w);
  TS_WARP_SENSORS(m, TS_SENSE_SUBTREE, i) { ts_sense_subtree(w, m->sensor[i]); }
  ts_sense_frames(w, solve_follows);
  if (!ts_has(m, TS_FEATURE_RARE)) return;
  TS_WARP_SENSORS(m, TS_SENSE_GAP, i) { ts_sense_gap(w, m->sensor[i]); }
  ts_sense_ranges(w);
}

TS_FN void ts_sense_before_solve(const ts_world *w) { ts_sense_motion(w, true); }

TS_FN void ts_sense_after_solve(const ts_world *w, int ncon) {
  const ts_tables *m = w->m;
  if (!ts_has(m, TS_FEATURE_SENSORS)) return;
  ts_finish_accelerations(w);
  ts_sense_copies(w);  // some models have their actuator forces only after collision
  if (!ts_has(m, TS_FEATURE_RARE)) return;
  TS_WARP_SENSORS(m, TS_SENSE_WRENCH, i) { ts_sense_wrench(w, m->sensor[i], ncon); }
  ts_sense_probes(w, ncon);
  ts_sense_taxels(w, ncon);
  ts_delay_readings(w);
}

#endif
