// Sums, searches and counts over the items of a TS_REDUCE, with one result for every team.
//
//   ts_sum sum = ts_sum_zero();
//   TS_REDUCE(i, n) ts_sum_add(&sum, i, a[i], b[i]);
//   float dot = ts_sum_total(&sum);
//
// Order of a sum: term i is fused into virtual lane i % 32, in rising i; the lanes then fold 16, 8,
// 4, 2, 1. A search keeps the largest value, the lowest index among equals, and never a NaN; its
// index is -1 when nothing above -infinity was offered. Offer in rising index.
#ifndef TS_LINALG_REDUCE_H
#define TS_LINALG_REDUCE_H

#include "linalg/team.h"

typedef struct {
  float lane[32 / TS_REDUCE_STEP];
} ts_sum;

typedef struct {
  float value;
  int index;
} ts_best;

TS_FN ts_sum ts_sum_zero(void) {
  ts_sum sum = {{0.0f}};
  return sum;
}

// Adds a * b as term i.
TS_FN void ts_sum_add(ts_sum *sum, int i, float a, float b) {
  float *lane = &sum->lane[TS_REDUCE_STEP == 1 ? i & 31 : 0];
  *lane = fmaf(a, b, *lane);
}

TS_FN ts_best ts_best_none(void) {
  ts_best best = {-INFINITY, -1};
  return best;
}

TS_FN void ts_best_offer(ts_best *best, int index, float value) {
  if (value > best->value) {
    best->value = value + 0.0f;  // -0 and +0 must tie
    best->index = index;
  }
}

#ifdef __CUDACC__

TS_FN float ts_sum_total(const ts_sum *sum) {
  float total = sum->lane[0];
  TS_UNROLL
  for (int half = 16; half > 0; half /= 2) {
    total += __shfl_xor_sync(TS_ALL_LANES, total, half);
  }
  return total;
}

TS_FN ts_best ts_best_total(ts_best mine) {
  int bits = __float_as_int(mine.value), key = bits < 0 ? bits ^ 0x7fffffff : bits;
  int top = __reduce_max_sync(TS_ALL_LANES, key);
  ts_best best = {__int_as_float(top < 0 ? top ^ 0x7fffffff : top),
                  (int)__reduce_min_sync(TS_ALL_LANES, key == top ? (unsigned)mine.index : ~0U)};
  return best;
}

// Totals an int that the body of a TS_REDUCE added to.
TS_FN int ts_tally(int count) { return __reduce_add_sync(TS_ALL_LANES, count); }

#else

TS_FN float ts_sum_total(const ts_sum *sum) {
  const float *x = sum->lane;
  float y[8];
  for (int i = 0; i < 8; i++) y[i] = (x[i] + x[i + 16]) + (x[i + 8] + x[i + 24]);
  return ((y[0] + y[4]) + (y[2] + y[6])) + ((y[1] + y[5]) + (y[3] + y[7]));
}

TS_FN ts_best ts_best_total(ts_best mine) { return mine; }
TS_FN int ts_tally(int count) { return count; }

#endif

#endif
