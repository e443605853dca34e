// Filling in a ts_comparison: the first difference, its size, and the words for it.
#include "engine/recording/comparison.h"

#include <inttypes.h>
#include <stdio.h>

ts_origin ts_origin_of(const ts_recording *r) {
  return (ts_origin){ts_recording_origin(r, "tilestep"), ts_recording_origin(r, "mujoco"),
                     r->model_hash};
}

void ts_comparison_begin(ts_comparison *c, const ts_origin origins[2], int64_t worlds) {
  *c = (ts_comparison){.worlds = worlds, .step = -1, .world = -1, .gap_step = -1};
  c->versions_differ = strcmp(origins[0].tilestep, origins[1].tilestep) != 0 ||
                       strcmp(origins[0].mujoco, origins[1].mujoco) != 0;
  c->models_differ = origins[0].model_hash != origins[1].model_hash;
}

bool ts_compare_hashes(ts_comparison *c, int64_t step, int64_t first_world, const uint64_t *first,
                       const uint64_t *second) {
  for (int64_t i = 0; !c->differs && i < c->worlds; i++) {
    if (first[i] == second[i]) continue;
    c->differs = 1;
    c->step = step;
    c->world = first_world + i;
  }
  return c->differs;
}

static double distance(const double values[2]) {
  double size = fabs(values[0] - values[1]);
  return isnan(size) ? HUGE_VAL : size;
}

void ts_measure_gap(ts_comparison *c, const char *field, int64_t first_world, ts_array first,
                    const void *second) {
  ts_gap gap = {.differing = 0};
  for (int64_t i = 0; i < c->worlds * first.columns; i++) {
    double values[] = {ts_element(first.type, first.data, (size_t)i),
                       ts_element(first.type, second, (size_t)i)};
    if (ts_same_bits(values[0], values[1])) continue;
    if (gap.differing++ && distance(values) <= distance(gap.values)) continue;
    gap.world = first_world + i / first.columns;
    gap.element = i % first.columns;
    memcpy(gap.values, values, sizeof values);
  }
  if (!gap.differing || c->gap_count == (int)(sizeof c->gaps / sizeof *c->gaps)) return;
  (void)snprintf(gap.field, sizeof gap.field, "%s", field);
  c->gaps[c->gap_count++] = gap;
}

__attribute__((format(printf, 2, 3))) static void add(ts_comparison *c, const char *format, ...) {
  size_t used = strlen(c->message);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(c->message + used, sizeof c->message - used, format, arguments);
  va_end(arguments);
}

static void describe_difference(ts_comparison *c) {
  add(c, "step %" PRId64 ", world %" PRId64 " is the first to differ", c->step, c->world);
  const ts_gap *gaps = c->gaps;
  if (c->stage[0]) {
    add(c, ", in the stage '%s': %s[%" PRId64 "] is %.9g, and %.9g on the CPU", c->stage,
        gaps->field, gaps->element, gaps->values[0], gaps->values[1]);
  } else if (c->gap_step < 0) {
    add(c, "; no checkpoint in common follows");
  } else if (!c->gap_count) {
    add(c, "; at step %" PRId64 " no field of the same shape differs", c->gap_step);
  } else {
    add(c, "; at step %" PRId64 " the states are apart by up to", c->gap_step);
    for (int i = 0; i < c->gap_count; i++)
      add(c, "%s %.3g in %s", i ? "," : "", distance(gaps[i].values), gaps[i].field);
  }
}

void ts_comparison_end(ts_comparison *c, const ts_origin origins[2]) {
  if (c->versions_differ) {
    add(c, "the versions differ (tilestep %.32s with MuJoCo %.32s, and %.32s with %.32s); ",
        origins[0].tilestep, origins[0].mujoco, origins[1].tilestep, origins[1].mujoco);
  }
  if (c->models_differ) add(c, "the converted models differ; ");
  if (c->differs) {
    describe_difference(c);
  } else {
    add(c, "the bits are equal over %" PRId64 " world%s and %" PRId64 " step%s", c->worlds,
        c->worlds == 1 ? "" : "s", c->steps, c->steps == 1 ? "" : "s");
  }
}
