// Newton's method with an exact line search, on the whole of the problem in problem.h. The
// Hessian's Cholesky factor is kept up to date by rank-1 updates, or by factoring anew.
#ifndef TS_SOLVER_NEWTON_H
#define TS_SOLVER_NEWTON_H

#include "solver/failure.h"
#include "solver/hessian.h"
#include "solver/linesearch.h"

#define TS_MAX_STALLS 3

typedef struct {
  int iterations, updates, factors;  // line searches, rank-1 updates, factorizations of H
  bool failed;                       // rounding error has ruined the result
} ts_solver_stats;

TS_FN float ts_team_dot(const float *a, const float *b, int n) {
  ts_sum sum = ts_sum_zero();
  TS_REDUCE (i, n) ts_sum_add(&sum, i, a[i], b[i]);
  return ts_sum_total(&sum);
}

// x = inverse(M) x, leaving M's factor in H's place.
TS_FN void ts_solve_inertia(const ts_problem *p, float *x) {
  ts_tiled tiles = p->H;
  tiles.pattern = p->inertia_pattern;
  ts_inertia_to_tiles(&p->inertia, &tiles);
  ts_cholesky_factor_solve(&tiles, x, p->scratch);
}

// Whether ts_pivot_is_lost for any dof. Call it after ts_solve_inertia.
TS_FN bool ts_inertia_is_lost(const ts_problem *p) {
  int lost = 0;
  TS_TILES (k, 0, p->H.ntile) {
    ts_tile_row_info own = ts_tiled_row(&p->H, k);
    TS_REDUCE (i, own.size)
      lost += ts_pivot_is_lost(p, own.first + i, ts_inverse_pivot(&p->H, own, i));
  }
  return ts_tally(lost) > 0;
}

// Sets the residuals at qacc_smooth, whose product with J is in `Jv`, and points the search
// direction from there to the warm start.
TS_FN void ts_point_to_warm_start(const ts_problem *p) {
  TS_FOR (r, p->nrow) {
    p->row[r].residual += p->Jv[r];
    p->force[r] = p->weight[r] = 0.0f;
  }
  TS_FOR (i, p->inertia.nv) {
    p->search[i] = p->warmstart ? p->qacc[i] - p->qacc_smooth[i] : 0.0f;
    p->qacc[i] = p->qacc_smooth[i];
  }
}

// The step along that direction: 1 if the warm start costs less, else 0.
TS_FN float ts_choose_start(const ts_problem *p) {
  int nv = p->inertia.nv;
  ts_sum change = ts_sum_zero();
  TS_REDUCE (i, nv) ts_sum_add(&change, i, 0.5f * p->search[i], p->scratch[i]);
  TS_REDUCE (r, p->nrow) ts_sum_add(&change, r, ts_row_cost(p, r, 1.0f) - ts_row_cost(p, r, 0), 1);
  return ts_sum_total(&change) < 0.0f ? 1.0f : 0.0f;
}

// Steps alpha along `search`, whose product with M is in `scratch`, and finds the new gradient.
// Returns the number of rows that changed state.
TS_FN int ts_advance(const ts_problem *p, float alpha) {
  ts_barrier();
  TS_FOR (i, p->inertia.nv) {
    p->qacc[i] = fmaf(alpha, p->search[i], p->qacc[i]);
    p->smooth_gradient[i] = fmaf(alpha, p->scratch[i], p->smooth_gradient[i]);
  }
  int changes = ts_move_rows(p, alpha);
  ts_gather_gradient(p);
  return changes;
}

// search = -inverse(H) gradient
TS_FN void ts_newton_direction(const ts_problem *p, int changes, ts_solver_stats *stats) {
  TS_FOR (i, p->inertia.nv) p->search[i] = -p->gradient[i];
  if (ts_hessian_update(p, changes)) {
    stats->updates += changes;
    ts_cholesky_eliminate(&p->H, p->search);
  } else {
    stats->factors++;
    ts_hessian_assemble(p);
    ts_cholesky_factor(&p->H, p->search, p->scratch);
  }
  ts_cholesky_substitute(&p->H, p->search);
}

// Whether only rounding error is left. The predicted gain should fall fast once no row changes
// state or it is tiny, so it is a stall if it does not even halve.
TS_FN bool ts_stalled(float descent, float before, float first_descent, int changes) {
  return descent > 0.5f * before && (changes == 0 || descent < 1e-10f * first_descent);
}

// Finds qacc_smooth, qacc and the rows' forces. J' force is then smooth_gradient - gradient.
// Every stopping test is written so that a NaN stops the loop.
TS_FN ts_solver_stats ts_solve_newton(const ts_problem *p) {
  int nv = p->inertia.nv;
  ts_solver_stats stats = {0, 0, 0, false};
  TS_FOR (i, nv) {
    p->qacc_smooth[i] = p->qfrc_smooth[i];
    p->smooth_gradient[i] = p->gradient[i] = 0.0f;
  }
  ts_solve_inertia(p, p->qacc_smooth);
  stats.failed = ts_inertia_is_lost(p);
  if (p->nrow == 0) {
    TS_FOR (i, nv) p->qacc[i] = p->qacc_smooth[i];
    return stats;
  }
  ts_jacobian_apply(p, p->qacc_smooth, p->Jv);
  ts_point_to_warm_start(p);

  // M's factor is H's with no row active, unless H has more tiles.
  bool coupled =
      !p->H.whole && ts_tiled_words(&p->H) > p->inertia_pattern[ts_pattern_size(p->H.ntile) - 1];
  float descent = INFINITY, first_descent = 0.0f;  // -gradient' search: twice the predicted gain
  for (int stalls = 0;; stats.iterations++) {      // iteration 0 only chooses the start
    bool started = stats.iterations > 0;
    ts_jacobian_apply(p, p->search, p->Jv);
    ts_inertia_apply(&p->inertia, p->search, p->scratch);
    float alpha = started ? ts_line_search(p, -descent, ts_team_dot(p->search, p->scratch, nv))
                          : ts_choose_start(p);
    int changes = ts_advance(p, alpha);
    float tolerance = ts_tolerance(p);
    // By convexity, the last step lowered the cost by at most alpha * descent.
    if (stats.iterations >= p->iterations || (started && !ts_agreed(alpha * descent > tolerance)))
      break;
    if (!ts_agreed(ts_team_dot(p->gradient, p->gradient, nv) > tolerance * tolerance)) break;

    ts_newton_direction(p, coupled && !started ? TS_MAX_UPDATES + 1 : changes, &stats);
    float before = descent;
    descent = -ts_team_dot(p->gradient, p->search, nv);
    if (!started) first_descent = descent;
    stalls += ts_stalled(descent, before, first_descent, changes);
    if (ts_agreed(!(descent > 0.0f) || stalls == TS_MAX_STALLS)) {
      ts_sum inertial = ts_sum_zero();
      TS_REDUCE (i, nv) ts_sum_add(&inertial, i, ts_inertial_cost(p, i), 1.0f);
      stats.failed |= ts_stopped_short(descent, ts_sum_total(&inertial), ts_tolerance(p),
                                       stats.iterations + 1 >= p->iterations);
      break;
    }
    // A step this small is taken in full, with no line search.
    if (started && ts_agreed(0.5f * descent < ts_tolerance(p))) {
      TS_FOR (i, nv) p->qacc[i] += p->search[i];
      break;
    }
  }
  ts_barrier();
  return stats;
}

#endif
