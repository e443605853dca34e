// LDU factorization in float64 within a matrix's envelope (skyline), with no pivoting. It runs from
// the last row to the first, in panels of four rows, and is left-looking: a lane takes one column
// of a panel, and subtracts the finished rows from it in rising order. So no result depends on the
// team's width.
//
// With B the final lower triangle, U the upper and D their diagonal, A = U inverse(D) B.
#ifndef TS_LINALG_ENVELOPE_H
#define TS_LINALG_ENVELOPE_H

#include "linalg/six.h"

// Each pivot is held above this fraction of its diagonal entry.
#define TS_ENVELOPE_PIVOT_FLOOR 2.3e-16

// Rows of the identity fill the last panel, and a row is stored up to the end of its panel's
// diagonal block. The arrays have room for those rows, and are aligned to 16 bytes.
typedef struct {
  int n;
  // At each panel's first row, its first used column: a multiple of four, and no less than an
  // earlier panel's.
  int *first;
  double *below;    // A[i][j] for j <= i, at ts_envelope_row(i) + j
  double *above;    // A[j][i] likewise; the same array if A is symmetric
  double *inverse;  // of each pivot
  double *work;     // for each row
} ts_envelope;

typedef struct TS_ALIGNED(16) {
  double at[4];
} ts_double4;

// The columns that a lane takes at once.
#if TS_WARP_WIDTH == 1
typedef double ts_columns64 __attribute__((vector_size(32), aligned(8), may_alias));
#define TS_COLUMNS64 4
TS_FN double ts_first_of_columns64(ts_columns64 x) { return x[0]; }
#else
typedef double ts_columns64;
#define TS_COLUMNS64 1
TS_FN double ts_first_of_columns64(ts_columns64 x) { return x; }
#endif

TS_FN int ts_envelope_row(int i) { return ((i >> 2) + 1) * (8 * (i >> 2) + 4 * (i & 3)); }
TS_FN int ts_envelope_size(int n) { return ts_envelope_row(ts_pad4(n)); }

TS_FN ts_columns64 *ts_envelope_columns(double *triangle, int i, int j) {
  return (ts_columns64 *)(triangle + (ts_envelope_row(i) + j));
}

TS_FN ts_double4 ts_envelope_four(const double *triangle, int i, int j) {
  return *(const ts_double4 *)(triangle + (ts_envelope_row(i) + j));
}

TS_FN void ts_envelope_clear(const ts_envelope *a) {
  TS_WARP_EACH (panel, ts_pad4(a->n) / 4) {
    int k = 4 * panel, first = a->first[k];
    TS_WARP_FOR (column, k + 4 - first) {
      TS_UNROLLED (r, 0, 4) {
        int i = k + r, j = first + column, entry = ts_envelope_row(i) + j;
        a->below[entry] = a->above[entry] = i == j && i >= a->n ? 1.0 : 0.0;
      }
    }
  }
}

// ---- Factoring ----

// Subtracts the finished rows from column j of the panel at row k, in one triangle.
TS_FN void ts_update_panel(const ts_envelope *a, double *triangle, const double *other, int k,
                           int j) {
  ts_columns64 x[4];
  TS_UNROLLED (r, 0, 4) x[r] = *ts_envelope_columns(triangle, k + r, j);
  TS_ROLLED
  for (int l = k + 4; l < a->n && a->first[l] <= j; l += 4) {
    ts_double4 inverse = *(const ts_double4 *)(a->inverse + l);
    TS_UNROLLED (p, 0, 4) {
      ts_columns64 share = *ts_envelope_columns(triangle, l + p, j) * inverse.at[p];
      ts_double4 across = ts_envelope_four(other, l + p, k);
      TS_UNROLLED (r, 0, 4) x[r] -= share * across.at[r];
    }
  }
  TS_UNROLLED (r, 0, 4) *ts_envelope_columns(triangle, k + r, j) = x[r];
}

#if TS_WARP_WIDTH == 1
// The same in eight columns that every later row has. Eight sums keep a CPU's adders busy, and a
// loop over single rows keeps them in registers.
static inline void ts_update_wide_panel(const ts_envelope *a, double *triangle, const double *other,
                                        int k, int j) {
  ts_columns64 left[4], right[4];
  TS_UNROLLED (r, 0, 4) {
    left[r] = *ts_envelope_columns(triangle, k + r, j);
    right[r] = *ts_envelope_columns(triangle, k + r, j + 4);
  }
  ptrdiff_t row = ts_envelope_row(k + 4);
  for (ptrdiff_t l = k + 4, end = ts_pad4(a->n); l < end; row += (l++ | 3) + 1) {
    const ts_columns64 *own = (const ts_columns64 *)(triangle + row + j);
    ts_columns64 left_share = own[0] * a->inverse[l], right_share = own[1] * a->inverse[l];
    TS_UNROLLED (r, 0, 4) {
      left[r] -= left_share * other[row + k + r];
      right[r] -= right_share * other[row + k + r];
    }
  }
  TS_UNROLLED (r, 0, 4) {
    *ts_envelope_columns(triangle, k + r, j) = left[r];
    *ts_envelope_columns(triangle, k + r, j + 4) = right[r];
  }
}
#endif

// Updates the panel at row k in all its columns, and in both triangles if they differ.
TS_FN void ts_update_panels(const ts_envelope *a, int k) {
  bool symmetric = a->above == a->below;
  int end = k + 4;
#if TS_WARP_WIDTH == 1
  for (; end - 8 >= a->first[ts_pad4(a->n) - 4]; end -= 8) {
    ts_update_wide_panel(a, a->below, a->above, k, end - 8);
    if (!symmetric) ts_update_wide_panel(a, a->above, a->below, k, end - 8);
  }
#endif
  int first = a->first[k];
  TS_FOR (item, (end - first) / TS_COLUMNS64) {
    ts_update_panel(a, a->below, a->above, k, first + item * TS_COLUMNS64);
    if (!symmetric) ts_update_panel(a, a->above, a->below, k, first + item * TS_COLUMNS64);
  }
}

// A panel's diagonal block, whole.
typedef struct {
  double at[4][4], inverse[4];
} ts_block64;

TS_FN void ts_load_block64(const ts_envelope *a, int k, ts_block64 *block) {
  TS_UNROLLED (i, 0, 4) {
    TS_UNROLLED (j, 0, i + 1) {
      block->at[j][i] = a->above[ts_envelope_row(k + i) + k + j];
      block->at[i][j] = a->below[ts_envelope_row(k + i) + k + j];
    }
  }
}

TS_FN void ts_store_block64(const ts_envelope *a, int k, const ts_block64 *block) {
  TS_UNROLLED (i, 0, 4) {
    a->inverse[k + i] = block->inverse[i];
    TS_UNROLLED (j, 0, i) {
      a->above[ts_envelope_row(k + i) + k + j] = block->at[j][i];
      a->below[ts_envelope_row(k + i) + k + j] = block->at[i][j];
    }
  }
}

// Returns false if a pivot had to be floored. A symmetric block stays exactly so.
TS_FN bool ts_factor_block64(ts_block64 *block, const double *floor) {
  bool valid = true;
  TS_UNROLLED (done, 0, 4) {
    int p = 3 - done;
    bool clear = block->at[p][p] > floor[p];
    valid &= clear;
    block->inverse[p] = 1.0 / (clear ? block->at[p][p] : floor[p]);
    TS_UNROLLED (i, 0, p) {
      TS_UNROLLED (j, 0, p) {
        block->at[i][j] -= block->at[i][p] * block->at[p][j] * block->inverse[p];
      }
    }
  }
  return valid;
}

// Subtracts the panel's own rows from each other, in column j, which is left of the block.
TS_FN void ts_finish_panel(double *triangle, const ts_block64 *block, bool upper, int k, int j) {
  ts_columns64 x[4];
  TS_UNROLLED (r, 0, 4) x[r] = *ts_envelope_columns(triangle, k + r, j);
  TS_UNROLLED (done, 0, 3) {
    int p = 3 - done;
    ts_columns64 share = x[p] * block->inverse[p];
    TS_UNROLLED (r, 0, p) x[r] -= share * (upper ? block->at[p][r] : block->at[r][p]);
  }
  TS_UNROLLED (r, 0, 3) *ts_envelope_columns(triangle, k + r, j) = x[r];
}

// In place. Returns false if a pivot had to be floored.
TS_COLD_FN bool ts_envelope_factor(ts_envelope a) {
  int rows = ts_pad4(a.n);
  bool valid = true, symmetric = a.above == a.below;
  TS_FOR (i, rows) a.work[i] = TS_ENVELOPE_PIVOT_FLOOR * a.below[ts_envelope_row(i) + i];
  TS_ROLLED
  for (int k = rows - 4; k >= 0; k -= 4) {
    int first = a.first[k];
    ts_update_panels(&a, k);
    ts_block64 block;
    ts_load_block64(&a, k, &block);
    valid &= ts_factor_block64(&block, a.work + k);
    TS_ONE { ts_store_block64(&a, k, &block); }
    TS_FOR (item, (k - first) / TS_COLUMNS64) {
      ts_finish_panel(a.below, &block, false, k, first + item * TS_COLUMNS64);
      if (!symmetric) ts_finish_panel(a.above, &block, true, k, first + item * TS_COLUMNS64);
    }
  }
  return valid;
}

// ---- Solving ----

// work = inverse(U inverse(D)) x, for the panel at row k. Also eliminates those unknowns from the
// earlier rows of x.
TS_FN void ts_solve_upper_panel(const ts_envelope *a, int k, double *x) {
  ts_double4 y, share, inverse = *(const ts_double4 *)(a->inverse + k);
  TS_UNROLLED (r, 0, 4) y.at[r] = k + r < a->n ? x[k + r] : 0.0;
  TS_UNROLLED (done, 0, 4) {
    int p = 3 - done;
    ts_double4 column = ts_envelope_four(a->above, k + p, k);
    share.at[p] = y.at[p] * inverse.at[p];
    TS_UNROLLED (r, 0, p) y.at[r] -= column.at[r] * share.at[p];
  }
  int first = a->first[k], items = (k - first) / TS_COLUMNS64;
  TS_FOR (item, items + 1) {
    if (item == items) {
      *(ts_double4 *)(a->work + k) = y;
      continue;
    }
    int j = first + item * TS_COLUMNS64;
    ts_columns64 rest = *(ts_columns64 *)(x + j);
    TS_UNROLLED (p, 0, 4) rest -= *ts_envelope_columns(a->above, k + p, j) * share.at[p];
    *(ts_columns64 *)(x + j) = rest;
  }
}

// x = inverse(B) work, for the panel at row k. Also eliminates those unknowns from `work`, up to
// row `end`.
TS_FN void ts_solve_lower_panel(const ts_envelope *a, int k, int end, double *x) {
  ts_double4 z = *(const ts_double4 *)(a->work + k);
  TS_UNROLLED (r, 0, 4) {
    ts_double4 row = ts_envelope_four(a->below, k + r, k);
    TS_UNROLLED (p, 0, r) z.at[r] -= row.at[p] * z.at[p];
    z.at[r] *= a->inverse[k + r];
  }
  TS_FOR (item, end - k) {
    int i = k + item;
    if (item < 4) {
      x[i] = item == 0 ? z.at[0] : item == 1 ? z.at[1] : item == 2 ? z.at[2] : z.at[3];
      continue;
    }
    ts_double4 row = ts_envelope_four(a->below, i, k);
    a->work[i] -=
        (row.at[0] * z.at[0] + row.at[1] * z.at[1]) + (row.at[2] * z.at[2] + row.at[3] * z.at[3]);
  }
}

// x = inverse(A) x, from the factor.
TS_COLD_FN void ts_envelope_solve(ts_envelope a, double *x) {
  TS_ROLLED
  for (int k = ts_pad4(a.n) - 4; k >= 0; k -= 4) ts_solve_upper_panel(&a, k, x);
  int end = 0;  // of the rows whose envelope includes column k
  TS_ROLLED
  for (int k = 0; k < a.n; k += 4) {
    while (end < a.n && a.first[end] <= k) end += 4;
    ts_solve_lower_panel(&a, k, ts_imin(end, a.n), x);
  }
}

#endif
