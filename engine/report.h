// Writing out what the solver found and what it cost.
#ifndef TS_ENGINE_REPORT_H
#define TS_ENGINE_REPORT_H

#include "engine/constraint/rows.h"
#include "engine/stopwatch.h"
#include "solver/newton.h"

TS_FN void ts_export_solution(const ts_world *w, const ts_problem *p) {
  TS_FOR (dof, w->m->nv) {
    if (TS_WRITES(w->m, qacc_smooth)) TS_FIELD(w, qacc_smooth)[dof] = p->qacc_smooth[dof];
    if (TS_WRITES(w->m, qacc)) TS_FIELD(w, qacc)[dof] = p->qacc[dof];
    if (TS_WRITES(w->m, qfrc_constraint))
      TS_FIELD(w, qfrc_constraint)[dof] = p->smooth_gradient[dof] - p->gradient[dof];
  }
}

TS_FN void ts_report(const ts_world *w, ts_census census, ts_effort effort, bool in_slab,
                     bool advanced) {
  TS_ONE {
    double time = *TS_FIELD(w, time);
    *TS_FIELD(w, ncon) = census.ncon;
    *TS_FIELD(w, nefc) = census.nefc;
    *TS_FIELD(w, solver_niter) = effort.iterations;
    if (advanced) {
      ts_count(TS_FIELD(w, total_steps), 1);
      ts_count(TS_FIELD(w, total_nefc), census.nefc);
      ts_count(TS_FIELD(w, total_niter), effort.iterations);
      ts_count(TS_FIELD(w, total_updates), effort.updates);
      ts_count(TS_FIELD(w, total_factors), effort.factors);
      ts_count(TS_FIELD(w, total_slab_steps), in_slab);
      *TS_FIELD(w, time) = time + w->m->opt.clock_step;
    }
  }
}

#endif
