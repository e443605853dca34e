// Filling in a ts_comparison: the first difference, its size, and the words for it.
#ifndef TS_ENGINE_RECORDING_COMPARISON_H
#define TS_ENGINE_RECORDING_COMPARISON_H

#include "engine/recording/reader.h"

typedef struct {
  const char *tilestep, *mujoco;
  uint64_t model_hash;
} ts_origin;

ts_origin ts_origin_of(const ts_recording *r);

void ts_comparison_begin(ts_comparison *c, const ts_origin origins[2], int64_t worlds);

// Each row of hashes starts at `first_world`. Returns whether they differ.
bool ts_compare_hashes(ts_comparison *c, int64_t step, int64_t first_world, const uint64_t *first,
                       const uint64_t *second);

// Adds a gap if the arrays, which are shaped alike and start at `first_world`, differ.
void ts_measure_gap(ts_comparison *c, const char *field, int64_t first_world, ts_array first,
                    const void *second);

// Compares what two batches of one model hold after a step, in the order of the stages.
ts_status ts_compare_stages(ts_comparison *c, int64_t step, int64_t first_world,
                            ts_batch *const batches[2], ts_error *error);

// Writes the message.
void ts_comparison_end(ts_comparison *c, const ts_origin origins[2]);

static inline double ts_element(ts_type type, const void *data, size_t i) {
  switch (type) {
    case TS_FLOAT32: return (double)((const float *)data)[i];
    case TS_FLOAT64: return ((const double *)data)[i];
    case TS_INT32: return ((const int32_t *)data)[i];
    case TS_INT64: return (double)((const int64_t *)data)[i];
    case TS_UINT64: return (double)((const uint64_t *)data)[i];
    default: return ((const uint8_t *)data)[i];
  }
}

// As the hash sees them: the zeros differ, and every NaN is alike.
static inline bool ts_same_bits(double x, double y) {
  return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

#endif
