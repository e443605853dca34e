// The sparse inertia matrix M, as the solver uses it: products, and loading it into tiles.
#ifndef TS_SOLVER_INERTIA_H
#define TS_SOLVER_INERTIA_H

#include "linalg/cholesky.h"

// An entry of `across` holds an address in M above this many bits of column.
#define TS_COLUMN_BITS 12

typedef struct {
  int nv, nM;
  const float *M;          // the lower triangle's entries that can be non-zero
  const int *tile_adr;     // for each of those, its place in the tiles
  const int *across_num;   // for each row, its entries on both sides of the diagonal
  const uint32_t *across;  // the k-th of row i is at k * nv + i
  const uint32_t *entry;   // for each entry, row << 16 | column
  const int *diagonal;     // for each row, its last entry
} ts_inertia;

// (M x)[i], summed in rising column.
TS_FN float ts_inertia_row_dot(const ts_inertia *inertia, int i, const float *x) {
  const uint32_t *entry = inertia->across + i;
  float sum = 0.0f;
  TS_BY_FOURS
  for (int left = inertia->across_num[i]; left > 0; left--, entry += inertia->nv) {
    sum = fmaf(inertia->M[*entry >> TS_COLUMN_BITS], x[*entry & ((1U << TS_COLUMN_BITS) - 1)], sum);
  }
  return sum;
}

// out = M x. A lone lane sweeps the lower triangle once, which adds in the same order.
TS_FN void ts_inertia_apply(const ts_inertia *inertia, const float *x, float *out) {
#if TS_WARP_WIDTH > 1
  TS_FOR (i, inertia->nv) out[i] = ts_inertia_row_dot(inertia, i, x);
#else
  for (int i = 0, e = 0; i < inertia->nv; i++, e++) {
    float sum = 0.0f, xi = x[i];
    for (; e < inertia->diagonal[i]; e++) {
      int j = (int)(inertia->entry[e] & 0xffff);
      float entry = inertia->M[e];
      sum = fmaf(entry, x[j], sum);
      out[j] = fmaf(entry, xi, out[j]);
    }
    out[i] = fmaf(inertia->M[e], xi, sum);
  }
#endif
}

TS_FN void ts_inertia_to_tiles(const ts_inertia *inertia, const ts_tiled *tiles) {
  ts_tiled_clear(tiles);
  TS_FOR (e, inertia->nM) tiles->data[inertia->tile_adr[e]] = inertia->M[e];
}

#endif
