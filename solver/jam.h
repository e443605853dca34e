// Detecting a jam: constraints that push against each other so hard that the motion, which is the
// difference of their forces, is lost in the float32 rounding of the rows.
//
// Rounding changes a row's force f by about eps f, and so qacc by some e. With A = J inverse(M) J',
//   e' M e <= (eps f)^2 min(1 / D, A),
// since a stiff row takes up its own error, and one with no leverage moves nothing. The rows round
// independently, so these terms add. M's diagonal stands in for M.
#ifndef TS_SOLVER_JAM_H
#define TS_SOLVER_JAM_H

#include "solver/failure.h"

#define TS_LEAST_QACC 10.0f  // a smaller qacc is judged against this, which is about gravity

// The least sum of the rows' terms, over eps^2, that is a jam for a dof with this inertia and qacc.
TS_FN float ts_jam_limit(float inertia, float qacc) {
  return TS_MOST_MAGNIFICATION * TS_MOST_MAGNIFICATION * inertia *
         fmaf(qacc, qacc, TS_LEAST_QACC * TS_LEAST_QACC);
}

TS_FN float ts_add_leverage(const ts_problem *p, float sum, int r, int column, int dof) {
  float force = p->force[r] * ((const float *)(p->J + column))[r & 3];
  return sum + force * force / ts_own_inertia(p, dof);
}

// f^2 min(1 / D, A). A unit row is taken to be stiff, and a cone's normal stands for the cone.
TS_FN float ts_jam_term(const ts_problem *p, int r) {
  float force = p->force[r], levered = 0.0f;
  if (force == 0.0f || p->row[r].D == 0.0f) return 0.0f;
  if (r >= 4 * p->nquad) {
    levered = INFINITY;
  } else if (TS_BY_ISLANDS(p)) {
    TS_EACH_PIECE_DOF (dof, column, p, r >> 2)
      levered = ts_add_leverage(p, levered, r, column, dof);
  } else {
    ts_span columns = ts_quad_columns(p, r >> 2);
    TS_ROLLED
    for (int c = columns.first; c < columns.first + columns.size; c++)
      levered = ts_add_leverage(p, levered, r, c, p->dof[c]);
  }
  return ts_min(force * (force / p->row[r].D), levered);
}

// Follows a solve. `least` is the sum of ts_jam_limit at rest. Nearly every step ends at the first
// test, which needs no J: the forces' work on their residuals is at least the sum of f^2 / D, so in
// a jam some row does more than an equal share of `least`.
TS_FN bool ts_is_jammed(const ts_problem *p, float least) {
  if (p->nrow == 0) return false;
  int large = 0;
  TS_REDUCE (r, p->nrow) large += -p->force[r] * p->row[r].residual * (float)p->nrow > least;
  if (ts_tally(large) == 0) return false;
  ts_sum excess = ts_sum_zero();
  TS_REDUCE (r, p->nrow) ts_sum_add(&excess, r, ts_jam_term(p, r), 1.0f);
  TS_REDUCE (i, p->inertia.nv)
    ts_sum_add(&excess, i, ts_jam_limit(ts_own_inertia(p, i), p->qacc[i]), -1.0f);
  return ts_sum_total(&excess) > 0.0f;
}

#endif
