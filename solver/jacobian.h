// Products with the constraint Jacobian and its transpose, each a gather in a fixed order.
#ifndef TS_SOLVER_JACOBIAN_H
#define TS_SOLVER_JACOBIAN_H

#include "solver/problem.h"

// out = J x
TS_FN void ts_jacobian_apply(const ts_problem *p, const float *x, float *out) {
  TS_FOR (q, p->nquad) {
    ts_vec4 sum = ts_v4(0.0f, 0.0f, 0.0f, 0.0f);
    TS_ROLLED
    for (int k = 0; k < p->H.ntile; k++) {
      ts_reach reach = p->reach[q * p->H.ntile + k];
      const ts_vec4 *column = p->J + reach.adr;
      const float *part = x + ts_tiled_span(&p->H, k).first;
      TS_EACH_BIT (bit, reach.mask) {
        ts_vec4 j = *column++;
        float s = part[bit];
        sum = ts_v4(fmaf(j.x, s, sum.x), fmaf(j.y, s, sum.y), fmaf(j.z, s, sum.z),
                    fmaf(j.w, s, sum.w));
      }
    }
    ((ts_vec4 *)out)[q] = sum;
  }
  if (p->nrow == 4 * p->nquad) return;
  TS_FOR (i, p->inertia.nv) {
    TS_ROLLED
    for (int r = p->unit_adr[i]; r < p->unit_adr[i + 1]; r++) out[4 * p->nquad + r] = x[i];
  }
}

TS_FN float ts_unit_force(const ts_problem *p, int dof) {
  float sum = 0.0f;
  TS_ROLLED
  for (int r = p->unit_adr[dof]; r < p->unit_adr[dof + 1]; r++) sum += p->force[4 * p->nquad + r];
  return sum;
}

// gradient = smooth_gradient - J' force, taking the unit rows and then the quads in order.
// A lone lane goes quad by quad, which adds in the same order.
TS_FN void ts_gather_gradient(const ts_problem *p) {
  TS_WARP_EACH (k, p->H.ntile) {
    ts_span span = ts_tiled_span(&p->H, k);
#if TS_WARP_WIDTH > 1
    TS_WARP_FOR (bit, span.size) {
      int i = span.first + bit;
      float sum = ts_unit_force(p, i);
      TS_ROLLED
      for (int q = 0; q < p->nquad; q++) {
        ts_reach reach = p->reach[q * p->H.ntile + k];
        if (reach.mask >> bit & 1) {
          sum = ts_add_dot4(sum, p->J[ts_reach_column(reach, bit)], ((ts_vec4 *)p->force)[q]);
        }
      }
      p->gradient[i] = p->smooth_gradient[i] - sum;
    }
#else
    float *sums = p->gradient + span.first;
    for (int bit = 0; bit < span.size; bit++) sums[bit] = ts_unit_force(p, span.first + bit);
    for (int q = 0; q < p->nquad; q++) {
      ts_reach reach = p->reach[q * p->H.ntile + k];
      const ts_vec4 *column = p->J + reach.adr, force = ((ts_vec4 *)p->force)[q];
      TS_EACH_BIT (bit, reach.mask) sums[bit] = ts_add_dot4(sums[bit], *column++, force);
    }
    for (int bit = 0; bit < span.size; bit++)
      sums[bit] = p->smooth_gradient[span.first + bit] - sums[bit];
#endif
  }
}

// v = row r of J, in full.
TS_FN void ts_jacobian_row(const ts_problem *p, int r, float *v) {
  int unit = r - 4 * p->nquad;
  TS_WARP_EACH (k, p->H.ntile) {
    ts_span span = ts_tiled_span(&p->H, k);
    TS_WARP_FOR (bit, span.size) {
      int i = span.first + bit;
      if (unit >= 0) {
        v[i] = p->unit_adr[i] <= unit && unit < p->unit_adr[i + 1] ? 1.0f : 0.0f;
        continue;
      }
      ts_reach reach = p->reach[(r >> 2) * p->H.ntile + k];
      const float *column = (const float *)(p->J + ts_reach_column(reach, bit));
      v[i] = reach.mask >> bit & 1 ? column[r & 3] : 0.0f;
    }
  }
}

#endif
