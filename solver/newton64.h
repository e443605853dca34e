// Newton's method in float64, for problems whose M or H is too ill-conditioned for float32. It
// factors anew in each iteration, either H or the matrix of the dual problem, and ends as soon as a
// step has stayed on one quadratic piece of the cost.
#ifndef TS_SOLVER_NEWTON64_H
#define TS_SOLVER_NEWTON64_H

#include "solver/dual64.h"
#include "solver/newton.h"

// The tolerance, as a fraction of the float32 solve's, whose floor of 1e-6 would leave light parts
// unsolved.
#define TS_TOLERANCE64_SHARE 1e-4

// Newton's method safeguarded by bisection. `start` is the derivative at alpha = 0. A stiff row's
// piece of the line can be very short, so the search goes on until the derivative is nearly zero or
// the bracket can shrink no more.
TS_FN double ts_line_search64(const ts_problem *p, const ts_problem64 *s, double start) {
  double inertial = ts_dot64(s->search, s->Mv, s->H.n);
  double alpha = 1.0, low = 0.0, high = (double)INFINITY;
  TS_ROLLED
  for (int left = ts_imax(p->ls_iterations, 1); left > 0; left--) {
    ts_barrier();
    TS_FOR (r, p->nrow) ts_line_terms64(p, s, r, alpha);
    double derivative = start + alpha * inertial + ts_sum64(s->term, p->nrow);
    double next = alpha - derivative / (inertial + ts_sum64(s->term + p->nrow, p->nrow));
    if (ts_agreed(!(fabs(derivative) > -1e-9 * start) || next == alpha)) return alpha;
    low = derivative < 0.0 ? alpha : low;
    high = derivative < 0.0 ? high : alpha;
    if (!(low < next && next < high)) next = 0.5 * (low + high);
    if (ts_agreed(!(low < next && next < high))) return alpha;
    alpha = next;
  }
  return low > 0.0 ? low : alpha;
}

TS_FN void ts_project_search64(const ts_problem *p, const ts_problem64 *s) {
  ts_jacobian_apply64(p, s, s->search);
  ts_inertia_apply64(p, s, s->search, s->Mv);
}

// Steps alpha along `search`, and finds the new gradient. Returns whether any row changed state.
TS_FN bool ts_advance64(const ts_problem *p, const ts_problem64 *s, double alpha) {
  int changes = 0;
  ts_barrier();
  TS_SCAN (r, p->nrow) ts_claim_one(&changes, r < p->nrow && ts_move_constraint64(p, s, r, alpha));
  ts_constraint_force64(p, s->force, s->gradient);
  TS_FOR (i, s->H.n) {
    s->qacc[i] += alpha * s->search[i];
    s->smooth_gradient[i] += alpha * s->Mv[i];
    s->gradient[i] = s->smooth_gradient[i] - s->gradient[i];
  }
  return ts_agreed(changes > 0);
}

// Finds qacc_smooth, and sets qacc and the residuals to their values at it.
TS_FN void ts_solve_smooth64(const ts_problem *p, const ts_problem64 *s) {
  TS_FOR (i, s->H.n) s->qacc[i] = (double)p->qfrc_smooth[i] - s->bias[i];
  ts_solve_inertia64(s, s->qacc);
  ts_jacobian_apply64(p, s, s->qacc);
  TS_FOR (r, p->nrow) {
    s->residual[r] = (double)p->row[r].residual + s->Jv[r];
    s->force[r] = s->weight[r] = 0.0;
  }
  TS_FOR (i, s->H.n) {
    p->qacc_smooth[i] = (float)s->qacc[i];
    s->search[i] = p->warmstart ? (double)p->qacc[i] - s->qacc[i] : 0.0;
    s->smooth_gradient[i] = s->gradient[i] = 0.0;
  }
}

// Moves to the warm start if that costs less.
TS_FN void ts_choose_start64(const ts_problem *p, const ts_problem64 *s) {
  ts_project_search64(p, s);
  TS_FOR (r, p->nrow) s->term[r] = ts_cost64(p, s, r, 1.0) - ts_cost64(p, s, r, 0.0);
  double change = 0.5 * ts_dot64(s->search, s->Mv, s->H.n) + ts_sum64(s->term, p->nrow);
  ts_advance64(p, s, change < 0.0 ? 1.0 : 0.0);
}

// search = -inverse(H) gradient. Returns false if a pivot had to be floored.
TS_FN bool ts_primal_direction64(const ts_problem *p, const ts_problem64 *s, bool first) {
  if (first) ts_find_envelope(p, s, p->nquad);
  ts_assemble_hessian64(p, s);
  TS_FOR (i, s->H.n) s->search[i] = -s->gradient[i];
  bool valid = ts_envelope_factor(s->H);
  ts_envelope_solve(s->H, s->search);
  return valid;
}

// Whether the forces miss their balance by the tolerance, and by 1e-5 of J' force. A stiff row's
// force can be far out when qacc and the cost are right, since D magnifies a long step's rounding.
TS_FN bool ts_out_of_balance64(const ts_problem *p, const ts_problem64 *s) {
  double squares = ts_dot64(s->gradient, s->gradient, s->H.n), least = (double)ts_tolerance(p);
  return squares > least * least &&
         squares > 1e-10 * ts_dot64(s->smooth_gradient, s->smooth_gradient, s->H.n);
}

TS_FN void ts_iterate64(const ts_problem *p, const ts_problem64 *s, ts_solver_stats *stats) {
  int nv = s->H.n;
  bool valid = true;
  TS_ROLLED
  for (bool more = ts_agreed(ts_dot64(s->gradient, s->gradient, nv) > 0.0);
       more && stats->iterations < p->iterations; stats->iterations++) {
    valid = s->dual ? ts_dual_direction64(p, s) : ts_primal_direction64(p, s, stats->factors == 0);
    stats->factors++;
    double descent = -ts_dot64(s->gradient, s->search, nv);
    if (ts_agreed(!(descent > 0.0))) break;
    ts_project_search64(p, s);
    bool changed = ts_advance64(p, s, ts_line_search64(p, s, -descent));
    bool gained = 0.5 * descent > TS_TOLERANCE64_SHARE * (double)ts_tolerance(p);
    more = ts_agreed(((changed || !valid) && gained) || ts_out_of_balance64(p, s));
  }
  stats->failed |= !valid;
}

// Follows ts_factor_inertia64.
TS_FN ts_solver_stats ts_solve_newton64(const ts_problem *p, const ts_problem64 *s) {
  ts_solver_stats stats = {0, 0, 0, false};
  ts_solve_smooth64(p, s);
  if (p->nrow > 0) {
    ts_choose_start64(p, s);
    ts_iterate64(p, s, &stats);
  }
  return stats;
}

// Leaves ts_solve_newton's results in the float32 problem.
TS_FN void ts_round_solution(const ts_problem *p, const ts_problem64 *s) {
  ts_barrier();
  TS_FOR (i, s->H.n) {
    p->qacc[i] = (float)s->qacc[i];
    p->smooth_gradient[i] = (float)(s->smooth_gradient[i] - s->gradient[i]);
    p->gradient[i] = 0.0f;
  }
  TS_FOR (r, p->nrow) {
    p->row[r].residual = (float)s->residual[r];
    p->force[r] = (float)s->force[r];
    p->weight[r] = (float)s->weight[r];
  }
}

#endif
