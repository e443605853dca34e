// The exact line search: a root of the cost's derivative along the search direction.
//
// That derivative rises, and is piecewise linear but for sliding cones. Newton steps therefore land
// on the root once they reach its piece; a bracket catches the steps that overshoot.
#ifndef TS_SOLVER_LINESEARCH_H
#define TS_SOLVER_LINESEARCH_H

#include "solver/cost.h"

// Once the derivative has shrunk by this factor, one more Newton step ends the search.
#define TS_LINE_NEARLY_THERE 1e-3f

// Adds the change in row r's first derivative since alpha = 0, and its second derivative. Each
// change is formed row by row, since a difference of totals would be rounding noise.
TS_FN void ts_line_add_row(const ts_problem *p, int r, float alpha, ts_sum *first, ts_sum *second) {
  ts_row row = p->row[r];
  float slope = p->slope[r];
  if (!ts_in_cone(p, row)) {
    float force = ts_row_force(row, fmaf(alpha, slope, row.residual));
    ts_sum_add(first, r, p->force[r] - force, slope);
    ts_sum_add(second, r, ts_row_weight(row, force) * slope, slope);
    return;
  }
  if (!ts_cone_rows(row)) return;
  ts_cone cone = ts_cone_at(p, r, alpha);
  float change = (p->force[r] - cone.normal) * slope, along = 0.0f, across = 0.0f;
  TS_ROLLED
  for (int j = r + 1; j < r + ts_cone_rows(row); j++) {
    float s = p->slope[j], x = fmaf(alpha, s, p->row[j].residual);
    change = fmaf(fmaf(cone.tangent, x, p->force[j]), s, change);
    along = fmaf(x, s, along);
    across = fmaf(s, s, across);
  }
  float curvature = cone.tangent * fmaf(slope, slope, across);
  if (cone.sliding > 0.0f) {
    along /= cone.t;
    float closing = fmaf(-row.low, along, slope);
    curvature = fmaf(cone.sliding * closing, closing,
                     cone.tangent * ts_max(fmaf(-along, along, across), 0.0f));
  }
  ts_sum_add(first, r, change, 1.0f);
  ts_sum_add(second, r, curvature, 1.0f);
}

// `start` is the derivative at alpha = 0, which is negative, and `inertial` is search' M search.
TS_FN float ts_line_search(const ts_problem *p, float start, float inertial) {
  float alpha = 1.0f, low = 0.0f, high = INFINITY, at_low = start, at_high = 0.0f;
  TS_ROLLED
  for (int left = ts_imax(p->ls_iterations, 1); left > 0; left--) {
    ts_sum first = ts_sum_zero(), second = ts_sum_zero();
    TS_REDUCE (r, p->nrow) ts_line_add_row(p, r, alpha, &first, &second);
    float derivative = fmaf(alpha, inertial, start) + ts_sum_total(&first);
    float next = alpha - derivative / (inertial + ts_sum_total(&second));
    if (derivative < 0.0f) {
      low = alpha;
      at_low = derivative;
    } else {
      high = alpha;
      at_high = derivative;
    }
    bool inside = low < next && next < high;
    if (!ts_agreed(fabsf(derivative) > -TS_LINE_NEARLY_THERE * start)) return inside ? next : alpha;
    if (!inside) {  // the secant, kept off the ends so that the bracket always shrinks
      next = fmaf(high - low, ts_clamp(at_low / (at_low - at_high), 0.1f, 0.9f), low);
    }
    if (!ts_agreed(low < next && next < high)) break;
    alpha = next;
  }
  return low > 0.0f ? low : alpha;  // the cost falls all the way to `low`
}

#endif
