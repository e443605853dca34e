// Factoring, solving with and updating a tiled matrix as A = L' D L, on a whole team.
// Tile rows are eliminated from the last to the first. Each gathers from the others in rising tile
// order, so the bits do not depend on which warp takes which tile.
#ifndef TS_LINALG_CHOLESKY_H
#define TS_LINALG_CHOLESKY_H

#include "linalg/tiled.h"

// Rounding can wipe out a small pivot beside a stiff contact, so each is held above this share of
// its diagonal entry.
#define TS_PIVOT_FLOOR 1.2e-7f

TS_FN float ts_floor_of(float diagonal) { return ts_max(TS_PIVOT_FLOOR * diagonal, TS_MIN_PIVOT); }

// A downdate that leaves less than this share of the determinant has lost too many digits.
#define TS_DOWNDATE_FLOOR 1e-3f

// Takes the later tile rows' share out of tile k of x.
TS_FN void ts_gather_from_later(const ts_tiled *a, int k, ts_band own, float *x) {
  TS_ROLLED
  for (int s = k + 1; s <= own.latest; s++) {
    if (ts_tiled_address(a, s, k) < 0) continue;
    ts_span later = ts_tiled_span(a, s);
    const float *panel = ts_tiled_tile(a, s, k);
    TS_WARP_FOR (c, own.size) {
      float sum = x[own.first + c];
      TS_BY_FOURS
      for (int j = 0; j < later.size; j++) {
        sum = fmaf(-panel[j * ts_pad4(own.size) + c], x[later.first + j], sum);
      }
      x[own.first + c] = sum;
    }
  }
}

// x = inverse(L') x
TS_FN void ts_cholesky_eliminate(const ts_tiled *a, float *x) {
  TS_ROLLED
  for (int level = 0, levels = ts_tiled_levels(a); level < levels; level++) {
    TS_WARP_EACH (k, a->ntile) {
      ts_band own = ts_tiled_band(a, k);
      if (own.level != level) continue;
      ts_gather_from_later(a, k, own, x);
      ts_tile_eliminate(a->data + own.adr, own.size, x + own.first);
    }
  }
}

TS_FN void ts_substitute_row(const ts_tiled *a, int k, ts_band own, float *x) {
  const float *tile = a->data + own.adr;
  TS_WARP_FOR (i, own.size) {
    float sum = x[own.first + i] * tile[ts_tile_row(i) + i];
    TS_ROLLED
    for (int j = own.earliest; j < k; j++) {
      if (ts_tiled_address(a, k, j) < 0) continue;
      ts_span earlier = ts_tiled_span(a, j);
      const float *row = ts_tiled_tile(a, k, j) + (ptrdiff_t)i * ts_pad4(earlier.size);
      TS_BY_FOURS
      for (int c = 0; c < earlier.size; c++) sum = fmaf(-row[c], x[earlier.first + c], sum);
    }
    x[own.first + i] = sum;
  }
  ts_tile_substitute(tile, own.size, x + own.first);
}

// x = inverse(D L) x
TS_FN void ts_cholesky_substitute(const ts_tiled *a, float *x) {
  TS_ROLLED
  for (int level = ts_tiled_levels(a) - 1; level >= 0; level--) {
    TS_WARP_EACH (k, a->ntile) {
      ts_band own = ts_tiled_band(a, k);
      if (own.level == level) ts_substitute_row(a, k, own, x);
    }
  }
}

// Takes the later tile rows' share out of tile (k, j).
TS_FN void ts_reduce_tile(const ts_tiled *a, int k, ts_band own, int j) {
  TS_ROLLED
  for (int s = k + 1; s <= own.latest; s++) {
    if (ts_tiled_address(a, s, k) < 0 || ts_tiled_address(a, s, j) < 0) continue;
    ts_band later = ts_tiled_band(a, s);
    ts_tile_subtract(a->data + later.adr, later.size, ts_tiled_tile(a, s, k), own.size,
                     ts_tiled_tile(a, s, j), ts_tiled_span(a, j).size, ts_tiled_tile(a, k, j));
  }
}

TS_FN void ts_factor_diagonal(const ts_tiled *a, int k, ts_band own, float *x, float *floor) {
  float *tile = a->data + own.adr;
  TS_WARP_FOR (i, own.size) {
    floor[own.first + i] = ts_floor_of(tile[ts_tile_row(i) + i]);
  }
  ts_reduce_tile(a, k, own, k);
  if (TS_WITH_FUSION) ts_gather_from_later(a, k, own, x);
  ts_tile_factor(tile, own.size, floor + own.first, x + own.first);
}

// Finishes the panels of one level's rows, whose diagonal tiles are factored.
TS_FN void ts_factor_panels(const ts_tiled *a, int level) {
  int turn = 0;
  TS_ROLLED
  for (int k = 1; k < a->ntile; k++) {
    ts_band own = ts_tiled_band(a, k);
    if (own.level != level) continue;
    TS_ROLLED
    for (int j = own.earliest; j < k; j++) {
      if (ts_tiled_address(a, k, j) < 0) continue;
      TS_WARP_JOB (turn) {
        ts_reduce_tile(a, k, own, j);
        ts_tile_panel(a->data + own.adr, own.size, ts_tiled_tile(a, k, j),
                      ts_tiled_span(a, j).size);
      }
    }
  }
  ts_barrier();
}

// Replaces A with its factor and, in the same pass, x with inverse(L') x. `scratch` has n floats.
TS_FN void ts_cholesky_factor(const ts_tiled *a, float *x, float *scratch) {
  TS_ROLLED
  for (int level = 0, levels = ts_tiled_levels(a); level < levels; level++) {
    if (level > 0) ts_factor_panels(a, level - 1);  // the last level has none
    TS_WARP_EACH (k, a->ntile) {
      ts_band own = ts_tiled_band(a, k);
      if (own.level == level) ts_factor_diagonal(a, k, own, x, scratch);
    }
  }
  if (!TS_WITH_FUSION) ts_cholesky_eliminate(a, x);
}

// The fused pass: A becomes its factor, and x becomes inverse(A) x.
TS_FN void ts_cholesky_factor_solve(const ts_tiled *a, float *x, float *scratch) {
  ts_cholesky_factor(a, x, scratch);
  ts_cholesky_substitute(a, x);
}

// x = inverse(A) x, from the factor.
TS_FN void ts_cholesky_solve(const ts_tiled *a, float *x) {
  ts_cholesky_eliminate(a, x);
  ts_cholesky_substitute(a, x);
}

TS_FN void ts_bend_column(const ts_tiled *a, int j, const float *p, const float *beta,
                          float *carry) {
  ts_band own = ts_tiled_band(a, j);
  ts_tile_bend(a->data + own.adr, own.size, p + own.first, beta + own.first, carry + own.first);
  TS_ROLLED
  for (int k = j + 1; k <= own.latest; k++) {
    if (ts_tiled_address(a, k, j) < 0) continue;
    ts_span later = ts_tiled_span(a, k);
    float *panel = ts_tiled_tile(a, k, j);
    TS_WARP_FOR (c, own.size) {
      float w = carry[own.first + c];
      TS_BY_FOURS
      for (int i = 0; i < later.size; i++) {
        float *entry = panel + (ptrdiff_t)i * ts_pad4(own.size) + c, l = *entry;
        *entry = fmaf(beta[later.first + i], w, l);
        w = fmaf(l, p[later.first + i], w);
      }
      carry[own.first + c] = w;
    }
  }
}

// Turns the factor of A into that of A + scale v v', and destroys v. The pattern must hold every
// tile of v v'. `scratch` has 2 n + 1 floats. Returns false if a downdate lost its pivot, which
// leaves the factor unusable.
TS_FN bool ts_cholesky_update(const ts_tiled *a, float *v, float scale, float *scratch) {
  float *beta = scratch, *carry = beta + a->n, *ratio = carry + a->n;  // of the two determinants
  ts_cholesky_eliminate(a, v);
  int turn = 0;
  TS_WARP_JOB (turn) {
    TS_WARP_ONE { *ratio = 1.0f; }
    TS_ROLLED
    for (int k = a->ntile - 1; k >= 0; k--) {
      ts_band own = ts_tiled_band(a, k);
      ts_tile_repivot(a->data + own.adr, own.size, v + own.first, scale, ratio, beta + own.first);
    }
  }
  ts_barrier();
  bool sound = ts_agreed(*ratio > TS_DOWNDATE_FLOOR);
  TS_WARP_EACH (j, sound ? a->ntile : 0) ts_bend_column(a, j, v, beta, carry);
  return sound;
}

#endif
