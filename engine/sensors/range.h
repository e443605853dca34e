// Rangefinders: one ray along a site's z, or one through each pixel of a camera.
#ifndef TS_ENGINE_SENSORS_RANGE_H
#define TS_ENGINE_SENSORS_RANGE_H

#include "engine/rays/cast.h"
#include "engine/sensors/reading.h"

TS_FN void ts_sense_ranges(const ts_world *w) {
  const ts_tables *m = w->m;
  TS_FOR (i, m->nrange_ray) {
    ts_range_ray own = m->range_ray[i];
    ts_sensor s = m->sensor[own.sensor];
    ts_frame frame = ts_stored_frame(
        w, ts_object_among(1 << TS_OBJ_SITE | 1 << TS_OBJ_CAMERA, s.objtype, s.obj));
    ts_ray ray = {ts_add(frame.pos, ts_mat_apply(frame.mat, own.origin)),
                  ts_mat_apply(frame.mat, own.direction)};
    ts_ray_filter filter = {0, frame.body, INFINITY};
    ts_ray_result result = ts_cast_ray(w, ray, filter);
    bool hit = result.geom >= 0;
    int fields = m->sensor_intprm[TS_SENSOR_SETTINGS * (ptrdiff_t)s.id];
    float *out = TS_FIELD(w, sensordata) + own.adr;
    if (fields & 1) *out++ = ts_cut(result.distance, s.cutoff);
    out = ts_append3(out, fields & 2, hit ? ray.direction : ts_zero3(), s.cutoff);
    out = ts_append3(out, fields & 4, ray.origin, s.cutoff);
    out = ts_append3(out, fields & 8, hit ? ts_ray_point(ray, result.distance) : ts_zero3(),
                     s.cutoff);
    out = ts_append3(out, fields & 16, result.normal, s.cutoff);
    if (fields & 32)
      *out = ts_cut(hit ? result.distance * fabsf(own.direction.z) : -1.0f, s.cutoff);
  }
}

#endif
