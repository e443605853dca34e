// The public call that casts rays: checking its arguments, and handing the job to the backend.
#include "engine/batch.h"

static const char *find_fault(const ts_tables *m, const ts_rays *rays) {
  if (rays->count < 0) return "the count of rays must not be negative";
  if (rays->count && !(rays->origin && rays->direction && rays->distance)) {
    return "origin, direction and distance must not be NULL";
  }
  if ((unsigned)rays->frame > TS_SITE_FRAME) return "unknown frame";
  int frames = rays->frame == TS_SITE_FRAME ? m->nsite : m->nbody;
  if (rays->frame != TS_WORLD_FRAME && (rays->frame_id < 0 || rays->frame_id >= frames)) {
    return "frame_id names no body or site of the model";
  }
  if (rays->skip_groups >> TS_RAY_GROUPS) return "skip_groups has bits for groups 0 to 5 only";
  if (rays->skip_body < 0 || rays->skip_body >= m->nbody) return "skip_body names no body";
  return rays->max_distance >= 0 ? NULL : "max_distance must not be negative";
}

ts_status ts_batch_rays(ts_batch *batch, const ts_rays *rays, void *stream, ts_error *error) {
  if (!batch || !rays) return ts_fail(error, TS_BAD_INPUT, "an argument is NULL");
  const char *fault = find_fault(&batch->model->tables, rays);
  if (fault) return ts_fail(error, TS_BAD_INPUT, "%s", fault);
  ts_job job = {.kind = TS_JOB_RAYS, .mask = rays->mask, .rays = *rays};
  return rays->count ? batch->calls->run(batch, &job, stream, error) : TS_OK;
}
