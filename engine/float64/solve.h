// The float64 solve of a step: placing it in the arena, and its implicit part.
#ifndef TS_ENGINE_FLOAT64_SOLVE_H
#define TS_ENGINE_FLOAT64_SOLVE_H

#include "engine/constraint/place_islands.h"
#include "engine/dynamics/implicit.h"
#include "engine/float64/dynamics.h"
#include "engine/float64/refine.h"

// Whether implicit damping adds to M off its diagonal in this step.
TS_FN bool ts_damping_couples_dofs(const ts_world *w) {
  const ts_tables *m = w->m;
  int coupling = 0;
  TS_REDUCE (t, m->ndamped ? m->damped_adr[m->ndamped] : 0) {
    ts_damping_term term = m->damped_term[t];
    coupling += term.a != term.b && TS_LOCAL(w, moment_derivative)[term.owner] != 0.0f;
  }
  return ts_agreed(ts_tally(coupling) > 0);
}

// A cone of three rows also gives a weight to the unused row of its quad.
TS_FN int ts_most_weighted_rows(const ts_world *w, const ts_problem *p, ts_row_counts counts) {
  int unused = 0;
  TS_REDUCE (c, p->cones ? counts.ncon : 0) unused += TS_FIELD(w, contact_link)[c].rows == 3;
  return counts.nefc + ts_tally(unused);
}

// Chooses between the primal and the dual solve. It comes before ts_place_problem, which then takes
// no memory for H, and checks that all fits.
TS_FN void ts_place_problem64(const ts_world *w, const ts_problem *p, ts_row_counts counts,
                              ts_problem64 *s, ts_arena *arena) {
  const ts_tables *m = w->m;
  int nv = m->nv, rows = m->most_dual_rows ? ts_most_weighted_rows(w, p, counts) : 0;
  bool dual = m->most_dual_rows && rows <= m->most_dual_rows && !ts_damping_couples_dofs(w);
  float *vectors = ts_take_words(arena, ts_vector64_words(nv, p->nrow));
  float *matrix = ts_take_words(
      arena, dual ? ts_dual_matrix_words(nv, rows) : ts_matrix64_words(nv, m->opt.unsymmetric));
  ts_problem64_place(s, nv, p->nrow, vectors, matrix);
  s->M = TS_FIELD(w, M64);
  s->bias = TS_FIELD(w, bias64);
  if (!dual) return;
  int reserve = ts_vector_words(nv, m->ntile) + ts_row_words(p->nrow) + ts_sparsity_words(p);
  ts_problem64_place_dual(
      s, rows, matrix,
      ts_arena_take(arena, ts_dual_column_words(nv, rows), reserve, TS_SPILL_JACOBIAN));
}

// M as a dual solve has it. If `damped`, the float32 M's diagonal is added.
TS_FN void ts_load_generators(const ts_world *w, const ts_problem64 *s, bool damped) {
  const ts_tables *m = w->m;
  TS_FOR (dof, m->nv) {
    ts_generator *own = s->tree.node + dof;
    ts_dof64 given = TS_FIELD(w, dof64)[dof];
    memcpy(own->s, &given.axis, sizeof own->s);
    memcpy(own->u, &given.momentum, sizeof own->u);
    int e = m->M_diagonal[dof];
    own->diagonal =
        (double)TS_PER_WORLD(w, dof_armature, dof) + (damped ? (double)TS_LOCAL(w, M)[e] : 0.0);
    own->parent = dof == m->dof_tree[dof].first ? -1 : (int)(m->M_entry[e - 1] & 0xffff);
  }
}

// Factors M, and inverts it where ts_invert_inertia would, for every tree at once. Returns whether
// it could be factored.
TS_FN bool ts_prepare_inertia64(const ts_world *w, const ts_problem *p, const ts_problem64 *s) {
  const ts_tables *m = w->m;
  if (s->dual) {
    ts_load_generators(w, s, false);
  } else if (m->most_dual_rows) {
    ts_inertia_entries64(w);
  }
  bool valid = ts_factor_inertia64(p, s);
  TS_ROLLED
  for (int k = 0; m->ninverse && !m->opt.discrete && k < m->widest_tree; k++) {
    TS_FOR (dof, m->nv) s->search[dof] = dof == m->dof_tree[dof].first + k ? 1.0 : 0.0;
    ts_solve_inertia64(s, s->search);
    TS_FOR (dof, m->nv) TS_FIELD(w, M_inverse)[k * m->nv + dof] = (float)s->search[dof];
  }
  return valid;
}

// Afterwards qfrc_smooth includes the bias force again, as later stages expect.
TS_FN ts_solver_stats ts_solve64(const ts_world *w, const ts_problem *p, const ts_problem64 *s,
                                 int ncon) {
  ts_solver_stats stats = ts_solve_newton64(p, s);
  ts_refine64(w, p, s, ncon, &stats);
  ts_round_solution(p, s);
  TS_FOR (dof, w->m->nv)
    TS_LOCAL(w, qfrc_smooth)[dof] = (float)((double)p->qfrc_smooth[dof] - s->bias[dof]);
  return stats;
}

// This and the next factor M with the implicit damping. They leave that sum in the float32 M, at
// least for free bodies, and return false if a pivot had to be floored.
TS_FN bool ts_factor_damped_entries(const ts_world *w, const ts_problem *p, ts_problem64 *s) {
  const ts_tables *m = w->m;
  ts_set_inertia_aside(w);
  ts_add_damping_to_inertia(w);
  ts_absorb_inertia(w);
  if (m->opt.unsymmetric) s->H.above += ts_envelope_size(m->nv);
  ts_find_envelope(p, s, 0);
  ts_load_inertia64(p, s);
  TS_FOR (e, m->opt.unsymmetric ? m->nM : 0) {
    const double *unsymmetric = TS_FIELD(w, unsymmetric64), h = (double)m->opt.timestep;
    s->H.below[ts_triangle_entry(p, e)] += h * unsymmetric[e];
    s->H.above[ts_triangle_entry(p, e)] = s->M[e] + h * unsymmetric[m->nM + e];
  }
  return ts_envelope_factor(s->H);
}

TS_FN bool ts_factor_damped_generators(const ts_world *w, const ts_problem64 *s) {
  const ts_tables *m = w->m;
  const int entries = 21;  // of a free body
  float *M = TS_LOCAL(w, M);
  TS_FOR (dof, m->nv) M[m->M_diagonal[dof]] = 0.0f;
  ts_add_damping_to_inertia(w);
  ts_load_generators(w, s, true);
  TS_FOR (item, entries * m->nspinner) {
    int e = m->M_diagonal[m->body_dofadr[m->free_body[item / entries]]] + item % entries;
    bool diagonal = e == m->M_diagonal[m->M_entry[e] >> 16];
    M[e] = (float)(ts_inertia_entry64(w, e) + (diagonal ? (double)M[e] : 0.0));
  }
  return ts_semiseparable_factor(s->tree);
}

// As ts_implicit_acceleration. Returns whether its matrix could be factored.
TS_FN bool ts_implicit_acceleration64(const ts_world *w, const ts_problem *p,
                                      const ts_problem64 *solved) {
  const ts_tables *m = w->m;
  ts_problem64 s = *solved;
  float *x = TS_LOCAL(w, qacc_taken);
  TS_FOR (dof, m->nv) s.search[dof] = (double)(x[dof] = p->qacc[dof]);
  if (!m->opt.implicit_damping) return true;
  ts_inertia_apply64(p, &s, s.search, s.qacc);
  TS_FOR (dof, m->nv) p->gradient[dof] = (float)s.qacc[dof];
  bool valid = s.dual ? ts_factor_damped_generators(w, &s) : ts_factor_damped_entries(w, p, &s);
  ts_solve_inertia64(&s, s.qacc);
  TS_FOR (dof, m->nv) x[dof] = (float)s.qacc[dof];
  if (!m->opt.unsymmetric) ts_solve_free_bodies(w, p->gradient, x);
  return valid;
}

#endif
