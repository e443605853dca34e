// The exact line search: a root of the cost's derivative along the search direction.
//
// That derivative rises, and is piecewise linear but for sliding cones. Newton steps therefore land
// on the root once they reach its piece; a bracket catches the steps that overshoot.
#ifndef TS_SOLVER_LINESEARCH_H
#define TS_SOLVER_LINESEARCH_H

#include "solver/cost.h"

// Once the derivative has shrunk by this factor, one more Newton step ends the search.
#define TS_LINE_NEARLY_THERE 1e-3f

// Sums over a cone's rows.
typedef struct {
  float change;         // in the cost's derivative
  float along, across;  // residual . slope and slope . slope, over the tangent rows
} ts_cone_line;

TS_FN void ts_add_tangent(ts_cone_line *line, ts_cone cone, float x, float slope, float force) {
  line->change = fmaf(fmaf(cone.tangent, x, force), slope, line->change);
  line->along = fmaf(x, slope, line->along);
  line->across = fmaf(slope, slope, line->across);
}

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
  if (!ts_is_cone_normal(row)) return;
  ts_vec4 x = ts_moved_residuals(p, r, alpha);
  ts_vec4 s = *ts_quad_of(p->slope, r), force = *ts_quad_of(p->force, r);
  ts_cone cone = ts_cone_at(p, r, alpha);
  ts_cone_line line = {(force.x - cone.normal) * slope, 0.0f, 0.0f};
  ts_add_tangent(&line, cone, x.y, s.y, force.y);
  ts_add_tangent(&line, cone, x.z, s.z, force.z);
  ts_add_tangent(&line, cone, x.w, s.w, force.w);
  TS_ROLLED
  for (int j = r + 4; j < r + 4 + ts_rolling_rows(p, row); j++) {
    ts_add_tangent(&line, cone, ts_moved_residual(p, j, alpha), p->slope[j], p->force[j]);
  }
  float along = line.along, across = line.across;
  float curvature = cone.tangent * fmaf(slope, slope, across);
  if (cone.sliding > 0.0f) {
    along /= cone.t;
    float closing = fmaf(-row.low, along, slope);
    curvature = fmaf(cone.sliding * closing, closing,
                     cone.tangent * ts_max(fmaf(-along, along, across), 0.0f));
  }
  ts_sum_add(first, r, line.change, 1.0f);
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
