// Detecting that rounding has ruined a float32 solve. Running out of iterations is no failure.
#ifndef TS_SOLVER_FAILURE_H
#define TS_SOLVER_FAILURE_H

#include "solver/problem.h"

// A rounding that is magnified this many times is 1e-4, the limit on a step's usual error.
#define TS_MOST_MAGNIFICATION (1e-4f / 0x1p-24f)

// A difference of terms that are this many times larger is off by over half a percent.
#define TS_MOST_CANCELLATION 1e5f

TS_FN float ts_own_inertia(const ts_problem *p, int dof) {
  return p->inertia.M[p->inertia.diagonal[dof]];
}

// A pivot of M is a difference of terms as large as its diagonal entry.
TS_FN bool ts_pivot_is_lost(const ts_problem *p, int dof, float inverse_pivot) {
  return ts_own_inertia(p, dof) * inverse_pivot > p->most_cancellation;
}

// One dof's term of qacc' M qacc.
TS_FN float ts_inertial_cost(const ts_problem *p, int dof) {
  return p->qacc[dof] * (p->smooth_gradient[dof] + p->qfrc_smooth[dof]);
}

// For an iteration that has stalled: whether its next Newton step would have mattered. `descent` is
// that step's squared norm under H, and `inertial` is qacc's under M, so the bound is 1% of qacc.
// A descent in the model's `last` iteration is cut short by that limit, whether or not it stalls.
TS_FN bool ts_stopped_short(float descent, float inertial, float tolerance, bool last) {
  if (last && descent > 0.0f) return false;
  return !(fabsf(descent) <= fmaf(1e-4f, fabsf(inertial), 1e3f * tolerance));
}

#endif
