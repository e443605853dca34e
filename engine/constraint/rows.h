// Counting a step's constraint rows, and posing them as the solver's problem. Quads are in the
// order of the model's sources (see sources.h), and then of the contacts.
#ifndef TS_ENGINE_CONSTRAINT_ROWS_H
#define TS_ENGINE_CONSTRAINT_ROWS_H

#include "engine/constraint/arena.h"
#include "engine/constraint/contact_rows.h"
#include "engine/constraint/sources.h"
#include "engine/constraint/unit_rows.h"
#include "solver/hessian.h"

typedef struct {
  int ncon, units, quads;
  int nefc;  // rows as MuJoCo counts them: without the padding of quads
} ts_row_counts;

TS_FN ts_row_counts ts_count_rows(const ts_world *w, int ncon) {
  const ts_tables *m = w->m;
  int units = ts_count_unit_rows(w), rows = 0, quads = 0;
  if (m->nsource) {
    TS_REDUCE (s, m->nsource) {
      int own = ts_source_rows(w, m->source[s]);
      rows += own;
      quads += ts_quads_for(own);
    }
    rows = ts_tally(rows);
    quads = ts_tally(quads);
  }
  TS_ROLLED
  for (;;) {
    int contact_rows = 0, contact_quads = 0;
    TS_REDUCE (c, ncon) {
      int own = TS_FIELD(w, contact_link)[c].rows;
      contact_rows += own;
      contact_quads += ts_quads_for(own);
    }
    ts_row_counts counts = {ncon, units, quads + ts_tally(contact_quads),
                            units + rows + ts_tally(contact_rows)};
    ts_barrier();
    if (counts.nefc <= m->njmax) return counts;
    ts_keep_deepest_rows(w, ncon, counts.nefc, m->njmax - units - rows);
  }
}

// M's pattern, which a kernel specialised for a model of two tiles has as constants.
TS_FN const int *ts_inertia_pattern(const ts_tables *m) {
#ifdef TS_TWO_TILES
  static const TS_ALIGNED(16) int pattern[] = {TS_TWO_TILES};
  (void)m;
  return pattern;
#else
  return m->tile_pattern;
#endif
}

// Whether that kernel knows that M has every tile, so that no constraint can add one.
TS_FN bool ts_has_every_tile(const ts_tables *m) {
#ifdef TS_TWO_TILES
  return ts_inertia_pattern(m)[2] != TS_TILE_ZERO;
#else
  (void)m;
  return false;
#endif
}

TS_FN ts_problem ts_problem_for(const ts_world *w, ts_row_counts counts, bool by_islands) {
  const ts_tables *m = w->m;
  int nv = m->nv;
  if (ts_is_one_tile(m)) ts_assume(nv <= TS_TILE);
  const int *tile_adr = TS_ON_GPU ? m->M_strip_adr : m->M_tile_adr;
  ts_inertia inertia = {nv,           m->nM,           m->widest_tree, TS_LOCAL(w, M),
                        tile_adr,     m->M_across_num, m->M_across,    m->M_entry,
                        m->M_diagonal};
  ts_tiled H = {nv, ts_ntile(m), m->tile_span, ts_inertia_pattern(m), NULL, ts_is_one_tile(m)};
  ts_problem p;
  p.inertia = inertia;
  p.H = H;
  p.inertia_pattern = ts_inertia_pattern(m);
  p.qfrc_smooth = TS_LOCAL(w, qfrc_smooth);
  p.nquad = counts.quads;
  p.nrow = 4 * counts.quads + counts.units;
  p.cones = ts_has(m, TS_FEATURE_CONES);
  p.wide_cones = m->most_contact_rows > 4;
  p.unit_adr = TS_LOCAL(w, unit_adr);
  p.by_islands = by_islands;
  if (by_islands) {
    ts_nodes nodes = {m->dof_node,
                      m->dof_nodeid,
                      m->chain,
                      m->chain_adr + m->nbody + m->nsource,
                      ts_has_sleep(m) ? TS_FIELD(w, tree_state) : NULL,
                      m->dof_treeid};
    p.nodes = nodes;
  }
  p.tolerance = m->opt.tolerance;
  p.tolerance_scales = m->inertia_scale_copies;
  p.index = ts_owner(w);
  p.most_cancellation = m->opt.most_cancellation;
  p.iterations = m->opt.iterations;
  p.ls_iterations = m->opt.ls_iterations;
  p.warmstart = m->opt.warmstart;
  p.qacc = TS_LOCAL(w, qacc);
  p.qacc_smooth = TS_LOCAL(w, qacc_smooth);
  return p;
}

// Gives the sources and then the contacts their quads. Returns how many the sources have.
TS_FN int ts_lay_out_quads(const ts_world *w, const ts_problem *p, ts_layout *layout, int ncon,
                           int *owner) {
  const ts_tables *m = w->m;
  TS_SCAN (s, m->nsource) {
    ts_source source = m->source[ts_imin(s, m->nsource - 1)];
    int rows = s < m->nsource ? ts_source_rows(w, source) : 0;
    int first = ts_claim_quads(m, p, layout, rows, source.mask, 0);
    TS_ROLLED
    for (int part = 0; part < ts_quads_for(rows); part++) owner[first + part] = part ? -1 : s;
  }
  int source_quads = layout->quads;
  ts_lay_out_contacts(w, p, layout, ncon, owner);
  return source_quads;
}

TS_FN void ts_fill_rows(const ts_world *w, const ts_problem *p, int source_quads,
                        const int *owner) {
  if (source_quads) {
    TS_FOR (q, source_quads) ts_clear_quad(p, q);
    TS_FOR (q, source_quads) {
      if (owner[q] >= 0) ts_fill_source(w, p, w->m->source[owner[q]], q);
    }
  }
  ts_fill_contact_rows(w, p, source_quads, owner);
  ts_write_unit_rows(w, p);
}

// The quads' sparsity, and then their owners.
TS_FN int ts_sparsity_words(const ts_problem *p) {
  return ts_pad4((2 * p->H.ntile + 1) * p->nquad);
}

// Builds the rows in the arena. Returns false if they, with the Hessian, do not fit. The arrays
// that a solve reads most get fast memory first: the vectors, the Hessian, the rows, and last J.
TS_FN bool ts_place_problem(const ts_world *w, ts_problem *p, int ncon, ts_arena *arena) {
  const ts_tables *m = w->m;
  const ts_spill any = TS_SPILL_ANYTHING;
  int ntile = ts_ntile(m);
  bool tiled = arena->may_spill != any || !ts_uses_float64(m);  // else H is a ts_problem64's
  bool fixed = p->H.whole || ts_has_every_tile(m) || !tiled;    // H has the tiles of M
  int reserve = fixed ? 0 : m->plan.inertia_tile_words;         // the least that H can need
  ts_problem_place_vectors(p, ts_arena_take(arena, ts_vector_words(m->nv, ntile), 0, any));
  if (fixed && tiled) p->H.data = ts_arena_take(arena, ts_tiled_words(&p->H), 0, any);
  ts_problem_place_rows(p, ts_arena_take(arena, ts_row_words(p->nrow), reserve, any));
  p->sparsity = (ts_quad_sparsity *)ts_arena_take(arena, ts_sparsity_words(p), reserve, any);
  int *owner = (int *)(p->sparsity + (ptrdiff_t)ntile * p->nquad);
  if (!ts_arena_holds(arena)) return false;

  ts_layout layout = {0, 0};
  int source_quads = ts_lay_out_quads(w, p, &layout, ncon, owner);
  if (!fixed) {
    p->H.pattern = TS_LOCAL(w, pattern);
    ts_hessian_pattern(p, TS_LOCAL(w, pattern));
    p->H.data = ts_arena_take(arena, ts_tiled_words(&p->H), 0, any);
  }
  int jacobian = 4 * layout.columns + ts_dof_list_words(layout.columns) + TS_ARENA_MARGIN;
  p->J = (ts_vec4 *)ts_arena_take(arena, jacobian, 0, TS_SPILL_JACOBIAN);
  p->dof = (uint16_t *)(p->J + layout.columns);
  ts_barrier();
  if (!ts_arena_holds(arena)) return false;

  ts_fill_rows(w, p, source_quads, owner);
  return true;
}

#endif
