// Comparing two recordings, by their hashes and then their checkpoints.
#include "engine/recording/comparison.h"

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }

static void measure(ts_comparison *c, const ts_recording *a, const ts_recording *b,
                    int64_t first_world) {
  ts_chunks x, y;
  for (int64_t step = c->step;; step = greatest(x.items->step, y.items->step)) {
    x = ts_checkpoint_from(a, step);
    y = ts_checkpoint_from(b, step);
    if (!x.count || !y.count) return;
    if (x.items->step == y.items->step) break;
  }
  c->gap_step = x.items->step;
  for (const ts_chunk *p = x.items; p < x.items + x.count; p++) {
    for (const ts_chunk *q = y.items; q < y.items + y.count; q++) {
      ts_array rows = p->array;
      if (strcmp(p->name, q->name) != 0) continue;
      rows.data = ts_recorded_rows(a, &p->array, first_world);
      if (rows.type == q->array.type && rows.columns == q->array.columns)
        ts_measure_gap(c, p->name, first_world, rows, ts_recorded_rows(b, &q->array, first_world));
      break;
    }
  }
}

ts_status ts_recording_diff(const ts_recording *first, const ts_recording *second,
                            ts_comparison *result, ts_error *error) {
  if (!first || !second || !result) return ts_fail(error, TS_BAD_INPUT, "an argument is NULL");
  const ts_recording *a = first, *b = second;
  int64_t world = greatest(a->first_world, b->first_world);
  int64_t worlds = least(a->first_world + a->worlds, b->first_world + b->worlds) - world;
  int64_t start = greatest(a->first_step, b->first_step), end = least(a->last_step, b->last_step);
  if (worlds < 1 || end < start) {
    return ts_fail(error, TS_BAD_INPUT, "the recordings have no %s in common",
                   worlds < 1 ? "world" : "step");
  }
  const ts_origin origins[] = {ts_origin_of(a), ts_origin_of(b)};
  ts_comparison_begin(result, origins, worlds);
  for (int64_t step = start; step <= end && !result->differs; step++) {
    ts_compare_hashes(result, step, world, ts_recorded_hashes(a, step, world),
                      ts_recorded_hashes(b, step, world));
    result->steps = step - start;
  }
  if (result->differs) measure(result, a, b, world);
  ts_comparison_end(result, origins);
  return TS_OK;
}
