// Counting a step's constraint rows, and posing them as the solver's problem.
// Quads are in the order of the model's sources, and then of the contacts.
#ifndef TS_ENGINE_CONSTRAINT_ROWS_H
#define TS_ENGINE_CONSTRAINT_ROWS_H

#include "engine/constraint/contact_rows.h"
#include "engine/constraint/sources.h"
#include "engine/constraint/unit_rows.h"
#include "solver/hessian.h"

typedef struct {
  int ncon, units, quads;
  int nefc;  // rows as MuJoCo counts them: without the padding of quads
} ts_census;

TS_FN ts_census ts_count_rows(const ts_world *w, int ncon) {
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
    ts_census census = {ncon, units, quads + ts_tally(contact_quads),
                        units + rows + ts_tally(contact_rows)};
    ts_barrier();
    if (census.nefc <= m->njmax) return census;
    ts_ration_rows(w, ncon, m->njmax - units - rows);
  }
}

TS_FN ts_problem ts_problem_for(const ts_world *w, ts_census census) {
  const ts_tables *m = w->m;
  int nv = m->nv;
  if (ts_is_one_tile(m)) ts_assume(nv <= TS_TILE);
  const int *tile_adr = TS_WARP_WIDTH == 32 ? m->M_strip_adr : m->M_tile_adr;
  ts_inertia inertia = {nv,          m->nM,      TS_LOCAL(w, M), tile_adr, m->M_across_num,
                        m->M_across, m->M_entry, m->M_diagonal};
  ts_tiled H = {nv, ts_ntile(m), m->tile_span, NULL, NULL, ts_is_one_tile(m)};
  ts_problem p;
  p.inertia = inertia;
  p.H = H;
  p.inertia_pattern = m->tile_pattern;
  p.qfrc_smooth = TS_LOCAL(w, qfrc_smooth);
  p.nquad = census.quads;
  p.nrow = 4 * census.quads + census.units;
  p.cones = ts_has(m, TS_FEATURE_CONES);
  p.unit_adr = TS_LOCAL(w, unit_adr);
  p.tolerance = m->opt.tolerance;
  p.tolerance_scales = m->inertia_scale;
  p.index = ts_owner(w);
  p.iterations = m->opt.iterations;
  p.ls_iterations = m->opt.ls_iterations;
  p.warmstart = m->opt.warmstart;
  p.convoy = w->convoy;
  p.qacc = TS_LOCAL(w, qacc);
  p.qacc_smooth = TS_LOCAL(w, qacc_smooth);
  return p;
}

// Builds the rows in `words` floats of memory. Returns false if they, with the Hessian, do not fit.
// models/capacity.c sizes the slab so that they always fit there.
TS_FN bool ts_place_problem(const ts_world *w, ts_problem *p, int ncon, float *memory, int words) {
  const ts_tables *m = w->m;
  int ntile = ts_ntile(m), used = ts_vector_words(m->nv, ntile) + ts_row_words(p->nrow);
  ts_problem_place(p, memory);
  p->reach = (ts_reach *)ts_at(memory, used);
  int *owner = (int *)memory + (used + 2 * ntile * p->nquad);
  used = ts_pad4(used + (2 * ntile + 1) * p->nquad);
  int *pattern = (int *)memory + used;
  used += p->H.whole ? 0 : ts_pattern_size(ntile);
  if (used > words) return false;

  ts_layout layout = {0, 0};
  TS_SCAN (s, m->nsource) {
    ts_source source = m->source[ts_imin(s, m->nsource - 1)];
    int rows = s < m->nsource ? ts_source_rows(w, source) : 0;
    int first = ts_claim_quads(m, p, &layout, rows, source.mask, 0);
    TS_ROLLED
    for (int part = 0; part < ts_quads_for(rows); part++) owner[first + part] = part ? -1 : s;
  }
  int source_quads = layout.quads;
  ts_lay_out_contacts(w, p, &layout, ncon, owner);
  p->H.pattern = pattern;
  if (!p->H.whole) ts_hessian_pattern(p, pattern);
  p->J = (ts_vec4 *)ts_at(memory, used);
  used += 4 * layout.columns;
  p->dof = (uint16_t *)ts_at(memory, used);
  used += ts_dof_list_words(layout.columns);
  p->H.data = ts_at(memory, used);
  bool fits = used + ts_tiled_words(&p->H) <= words;
  ts_barrier();
  if (!fits) return false;

  if (source_quads) {
    TS_FOR (q, source_quads) ts_clear_quad(p, q);
    TS_FOR (q, source_quads) {
      if (owner[q] >= 0) ts_fill_source(w, p, m->source[owner[q]], q);
    }
  }
  ts_fill_contact_rows(w, p, source_quads, owner);
  ts_write_unit_rows(w, p);
  return true;
}

#endif
