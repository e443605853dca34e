// Sensors with a history: delayed, or sampled at an interval.
//
// Every sensor is computed in every step. One with a history then shows what its buffer holds, and
// its fresh reading waits in sensor_fresh until the step advances.
#ifndef TS_ENGINE_SENSORS_DELAY_H
#define TS_ENGINE_SENSORS_DELAY_H

#include "engine/history.h"
#include "engine/world.h"

TS_FN ts_history ts_history_of_sensor(const ts_world *w, const ts_delay_line *line) {
  ts_history history = {TS_FIELD(w, history) + line->history_adr, line->samples, line->dim};
  return history;
}

// The buffer's first number is when the last sample was due.
TS_FN bool ts_sample_is_due(const ts_delay_line *line, ts_history history, double time) {
  return line->period <= 0.0 || history.data[0] + line->period <= time;
}

TS_FN void ts_delay_readings(const ts_world *w) {
  TS_FOR (i, w->m->ndelay_line) {
    const ts_delay_line *line = w->m->delay_line + i;
    ts_history history = ts_history_of_sensor(w, line);
    double time = *TS_FIELD(w, time);
    bool stale = line->delay > 0.0 || !ts_sample_is_due(line, history, time);
    float *reading = TS_FIELD(w, sensordata) + line->adr;
    TS_ROLLED
    for (int k = 0; k < line->dim; k++) {
      TS_FIELD(w, sensor_fresh)[line->adr + k] = reading[k];
      if (stale) reading[k] = ts_history_read(history, time - line->delay, line->interp, k);
    }
  }
}

// Call it before the clock moves.
TS_FN void ts_record_readings(const ts_world *w) {
  if (!ts_has(w->m, TS_FEATURE_RARE) || !w->m->ndelay_line) return;
  TS_FOR (i, w->m->ndelay_line) {
    const ts_delay_line *line = w->m->delay_line + i;
    ts_history history = ts_history_of_sensor(w, line);
    if (!ts_sample_is_due(line, history, *TS_FIELD(w, time))) continue;
    history.data[0] += line->period;
    double *values = ts_history_insert(history, *TS_FIELD(w, time));
    TS_ROLLED
    for (int k = 0; k < line->dim; k++)
      values[k] = (double)TS_FIELD(w, sensor_fresh)[line->adr + k];
  }
}

#endif
