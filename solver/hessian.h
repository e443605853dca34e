// Assembling H = M + J' W J in tiles, and keeping its factor up to date.
//
// Order: an entry starts as M's. A diagonal entry adds its unit rows' weights. Then, quad by quad,
// H[k][i] += (W J[:, i]) . J[:, k], over the quad's four rows in order.
#ifndef TS_SOLVER_HESSIAN_H
#define TS_SOLVER_HESSIAN_H

#include "solver/cost.h"
#include "solver/jacobian.h"

// Finds H's tiles: M's, those that a quad couples, and their fill-in.
TS_FN void ts_hessian_pattern(const ts_problem *p, int *pattern) {
  int ntile = p->H.ntile, size = ts_pattern_size(ntile), added = 0;
  TS_SCAN (t, size) {
    int k = t / ntile, j = t - k * ntile, entry = t < size ? p->inertia_pattern[t] : 0;
    if (j < k && k < ntile) {
      TS_ROLLED
      for (int q = 0; q < p->nquad && entry == TS_TILE_ZERO; q++) {
        if (p->reach[q * ntile + k].mask && p->reach[q * ntile + j].mask) entry = TS_TILE_WANTED;
      }
    }
    if (t < size) pattern[t] = entry;
    ts_claim_one(&added, entry == TS_TILE_WANTED);
  }
  if (added) TS_ONE {
      ts_pattern_complete(pattern, p->H.span, ntile, pattern[size - 1]);
    }
}

TS_FN bool ts_quad_is_active(const ts_problem *p, int q) {
  ts_vec4 weight = ((const ts_vec4 *)p->weight)[q];
  return (weight.x + weight.y) + (weight.z + weight.w) > 0.0f;
}

// Adds a sliding cone's terms beyond its weights to quad q's part of W J[:, dof].
TS_FN ts_vec4 ts_add_sliding(const ts_problem *p, int q, int tile, int bit, ts_vec4 weighted) {
  int first = p->row[4 * (ptrdiff_t)q].high == TS_CONE_TANGENT ? q - 1 : q;
  ts_row head = p->row[4 * (ptrdiff_t)first];
  ts_vec4 u = ((const ts_vec4 *)p->slope)[first];
  float sliding = u.x, mu = head.low;
  if (sliding == 0.0f) return weighted;
  ts_vec4 j = p->J[ts_reach_column(p->reach[first * p->H.ntile + tile], bit)];
  u.x = 0.0f;
  float along = ts_add_dot4(0.0f, u, j);
  if (head.high == TS_CONE_OF_TWO_QUADS) {
    ts_vec4 rest = ((const ts_vec4 *)p->slope)[first + 1];
    along = ts_add_dot4(along, rest,
                        p->J[ts_reach_column(p->reach[(first + 1) * p->H.ntile + tile], bit)]);
    if (q > first) u = rest;
  }
  float normal = sliding * fmaf(-mu, along, j.x);
  float s = -fmaf(mu, normal, p->weight[4 * first + 1] * along);
  return ts_v4(q > first ? fmaf(s, u.x, weighted.x) : normal, fmaf(s, u.y, weighted.y),
               fmaf(s, u.z, weighted.z), fmaf(s, u.w, weighted.w));
}

// Quad q's part of W J[:, dof], for a dof that it touches.
TS_FN ts_vec4 ts_weighted_column(const ts_problem *p, int q, int tile, ts_reach reach, int bit) {
  ts_vec4 j = p->J[ts_reach_column(reach, bit)], w = ((const ts_vec4 *)p->weight)[q];
  ts_vec4 weighted = ts_v4(j.x * w.x, j.y * w.y, j.z * w.z, j.w * w.w);
  bool cone = ts_in_cone(p, p->row[4 * (ptrdiff_t)q]);
  return cone ? ts_add_sliding(p, q, tile, bit, weighted) : weighted;
}

TS_FN void ts_add_quads(const ts_problem *p, int k, int j) {
  float *tile = ts_tiled_tile(&p->H, k, j);
  int stride = ts_pad4(ts_tiled_span(&p->H, j).size);
  TS_ROLLED
  for (int q = 0; q < p->nquad; q++) {
    ts_reach rows = p->reach[q * p->H.ntile + k], columns = p->reach[q * p->H.ntile + j];
    if (!rows.mask || !columns.mask || !ts_quad_is_active(p, q)) continue;
    TS_WARP_BITS (i, columns.mask) {
      ts_vec4 weighted = ts_weighted_column(p, q, j, columns, (int)i);
      const ts_vec4 *column = p->J + (k == j ? ts_reach_column(rows, (int)i) : rows.adr);
      TS_EACH_BIT (row, k == j ? rows.mask >> i << i : rows.mask) {
        float *entry = tile + (k == j ? ts_tile_row((int)row) : (int)row * stride) + i;
        *entry = ts_add_dot4(*entry, weighted, *column++);
      }
    }
  }
}

#ifdef __CUDACC__
// ts_add_quads for a diagonal tile, with column i in lane i's registers.
TS_FN void ts_add_quads_to_diagonal(const ts_problem *p, int k) {
  float *tile = ts_tiled_tile(&p->H, k, k), a[TS_TILE];
  int n = ts_tiled_span(&p->H, k).size, lane = ts_warp_lane();
  if (p->nquad == 0) return;
  ts_registers_load(a, ts_lane_column(tile, n), n);
  TS_ROLLED
  for (int q = 0; q < p->nquad; q++) {
    ts_reach reach = p->reach[q * p->H.ntile + k];
    if (!reach.mask || !ts_quad_is_active(p, q)) continue;
    ts_vec4 weighted = ts_v4(0.0f, 0.0f, 0.0f, 0.0f);
    if (reach.mask >> lane & 1) weighted = ts_weighted_column(p, q, k, reach, lane);
    const ts_vec4 *column = p->J + reach.adr;
    TS_UNROLL
    for (int group = 0; group < TS_TILE; group += 4) {
      uint32_t bits = reach.mask >> group & 15;
      if (bits == 15) {
        TS_UNROLL
        for (int r = 0; r < 4; r++) {
          a[group + r] = ts_add_dot4(a[group + r], weighted, column[r]);
        }
        column += 4;
      } else if (bits) {
        TS_UNROLL
        for (int r = 0; r < 4; r++) {
          if (bits >> r & 1) a[group + r] = ts_add_dot4(a[group + r], weighted, *column++);
        }
      }
    }
  }
  float *own = tile + lane;
  TS_UNROLL
  for (int group = 0; group < TS_TILE; group += 4) {
    if (group >= n) break;
    TS_UNROLL
    for (int r = group; r < group + 4; r++) {
      if (lane <= r) own[ts_tile_row(r)] = a[r];
    }
  }
}
#else
TS_FN void ts_add_quads_to_diagonal(const ts_problem *p, int k) { ts_add_quads(p, k, k); }
#endif

TS_FN void ts_add_unit_rows(const ts_problem *p, int k) {
  ts_span span = ts_tiled_span(&p->H, k);
  float *tile = ts_tiled_tile(&p->H, k, k);
  TS_WARP_FOR (i, span.size) {
    const int *adr = p->unit_adr + span.first + i;
    TS_ROLLED
    for (int r = adr[0]; r < adr[1]; r++) {
      tile[ts_tile_row(i) + i] += p->weight[4 * p->nquad + r];
    }
  }
}

TS_FN void ts_hessian_assemble(const ts_problem *p) {
  ts_inertia_to_tiles(&p->inertia, &p->H);
  TS_WARP_EACH (k, p->H.ntile) {
    ts_add_unit_rows(p, k);
    ts_add_quads_to_diagonal(p, k);
    TS_ROLLED
    for (int j = ts_tiled_band(&p->H, k).earliest; j < k; j++) {
      if (ts_tiled_address(&p->H, k, j) >= 0) ts_add_quads(p, k, j);
    }
  }
}

// Updates the factor by rank 1 for each changed row, in row order. Returns false, having spoilt the
// factor, if assembling and factoring anew is cheaper or a downdate fails.
TS_FN bool ts_hessian_update(const ts_problem *p, int changes) {
  if (changes > (TS_WITH_UPDATES ? ts_imin(3 + p->nquad / 3, TS_MAX_UPDATES) : 0)) return false;
  float *v = p->scratch;
  TS_ROLLED
  for (int c = 0; c < changes; c++) {
    int r = p->changed[c];
    float D = p->row[r].D;
    ts_jacobian_row(p, r, v);
    if (!ts_cholesky_update(&p->H, v, p->weight[r] > 0.0f ? D : -D, v + p->H.n)) return false;
  }
  return true;
}

#endif
