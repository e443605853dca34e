// The solver's problem in float64, and its products with M and J. J and the rows' parameters stay
// those of the float32 problem, in the joint solve's layout: their rounding only moves a constraint
// a little, whereas that of M, of H or of a stiff row's residual is magnified.
#ifndef TS_SOLVER_PROBLEM64_H
#define TS_SOLVER_PROBLEM64_H

#include "linalg/semiseparable.h"
#include "solver/problem.h"
#if TS_WARP_WIDTH == 1
#include "solver/products64_plain.h"
#endif

typedef struct {
  const double *M;     // on the entries of ts_inertia
  const double *bias;  // which the float32 qfrc_smooth leaves out
  ts_envelope H;
  // A dual solve (dual64.h) has these in place of M and of H's triangle.
  bool dual;
  ts_semiseparable tree;  // M's factor
  ts_envelope A;          // over the rows that have a weight
  double *Y;              // [nv][width]
  // For each dof. `Mv` is M search.
  double *qacc, *smooth_gradient, *gradient, *search, *Mv;
  // For each row, as in ts_problem. `term` is scratch for two sums over the rows.
  double *residual, *Jv, *force, *weight, *term;
} ts_problem64;

// `unsymmetric` makes room for a second triangle.
TS_FN int ts_matrix64_words(int nv, bool unsymmetric) {
  return (unsymmetric ? 4 : 2) * ts_envelope_size(nv);
}

TS_FN int ts_vector64_words(int nv, int nrow) { return 15 * ts_pad4(nv) + 12 * nrow; }

// The columns of Y, if so many rows have a weight.
TS_FN int ts_dual_width(int rows) { return ts_pad4(rows + 1); }
TS_FN int ts_dual_column_words(int nv, int rows) { return 2 * nv * ts_dual_width(rows); }

// M's factor, and A with its vectors.
TS_FN int ts_dual_matrix_words(int nv, int rows) {
  int width = ts_dual_width(rows);
  return nv * (int)(sizeof(ts_generator) / 4) + 2 * ts_envelope_size(width) + 5 * width;
}

// Makes the solve a dual one, with room for `rows` that have a weight.
TS_FN void ts_problem64_place_dual(ts_problem64 *s, int rows, float *matrix, float *columns) {
  int width = ts_dual_width(rows);
  s->dual = true;
  s->tree.n = s->H.n;
  s->tree.node = (ts_generator *)matrix;
  s->A.below = s->A.above = (double *)(s->tree.node + s->tree.n);
  s->A.inverse = s->A.below + ts_envelope_size(width);
  s->A.work = s->A.inverse + width;
  s->A.first = (int *)(s->A.work + width);
  s->Y = (double *)columns;
}

TS_FN void ts_problem64_place(ts_problem64 *s, int nv, int nrow, float *vectors, float *matrix) {
  memset(s, 0, sizeof *s);
  s->H.inverse = (double *)vectors;
  s->H.work = s->H.inverse + ts_pad4(nv);
  s->qacc = s->H.work + ts_pad4(nv);
  s->smooth_gradient = s->qacc + nv;
  s->gradient = s->smooth_gradient + nv;
  s->search = s->gradient + nv;
  s->Mv = s->search + nv;
  s->residual = s->Mv + nv;
  s->Jv = s->residual + nrow;
  s->force = s->Jv + nrow;
  s->weight = s->force + nrow;
  s->term = s->weight + nrow;
  s->H.first = (int *)(s->term + 2 * (ptrdiff_t)nrow);
  s->H.n = nv;
  s->H.below = s->H.above = (double *)matrix;
}

// In this and the next, each lane computes the whole sum, in rising index.
TS_FN double ts_dot64(const double *a, const double *b, int n) {
  double sum = 0.0;
  TS_BY_FOURS
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

TS_FN double ts_sum64(const double *terms, int n) {
  double sum = 0.0;
  TS_BY_FOURS
  for (int i = 0; i < n; i++) sum += terms[i];
  return sum;
}

// out = M x
TS_FN void ts_inertia_apply64(const ts_problem *p, const ts_problem64 *s, const double *x,
                              double *out) {
  if (s->dual) {
    ts_semiseparable_apply(s->tree, x, s->H.work, out);
    return;
  }
#if TS_WARP_WIDTH == 1
  ts_plain_inertia_apply64(&p->inertia, s->M, x, out);
#else
  TS_FOR (i, s->H.n) {
    double sum = 0.0;
    TS_BY_FOURS
    for (int k = 0; k < p->inertia.across_num[i]; k++) {
      uint32_t entry = p->inertia.across[ts_across_adr(s->H.n, i, k)];
      sum += s->M[entry >> TS_COLUMN_BITS] * x[entry & ((1U << TS_COLUMN_BITS) - 1)];
    }
    out[i] = sum;
  }
#endif
}

// Jv = J x
TS_FN void ts_jacobian_apply64(const ts_problem *p, const ts_problem64 *s, const double *x) {
#if TS_WARP_WIDTH == 1
  ts_plain_quads_apply64(p, x, s->Jv);
#else
  TS_FOR (r, 4 * p->nquad) {
    ts_span columns = ts_quad_columns(p, r >> 2);
    double sum = 0.0;
    TS_BY_FOURS
    for (int c = columns.first; c < columns.first + columns.size; c++)
      sum += (double)((const float *)(p->J + c))[r & 3] * x[p->dof[c]];
    s->Jv[r] = sum;
  }
#endif
  TS_FOR (i, s->H.n) {
    TS_ROLLED
    for (int r = p->unit_adr[i]; r < p->unit_adr[i + 1]; r++) s->Jv[4 * p->nquad + r] = x[i];
  }
}

// A dof's place among the tiles, for finding its columns of J.
typedef struct {
  int tile, bit;
} ts_tile_place;

TS_FN ts_tile_place ts_place_of_dof(const ts_problem *p, int dof) {
  ts_tile_place place = {0, 0};
  TS_ROLLED
  for (int k = 0; k < p->H.ntile; k++) {
    ts_span span = ts_tiled_span(&p->H, k);
    if (dof >= span.first && dof < span.first + span.size)
      place.tile = k, place.bit = dof - span.first;
  }
  return place;
}

// -1 if quad q does not touch the dof.
TS_FN int ts_column_at(const ts_problem *p, int q, ts_tile_place place) {
  ts_quad_sparsity sparsity = p->sparsity[q * p->H.ntile + place.tile];
  return sparsity.mask >> place.bit & 1 ? ts_column_of_bit(sparsity, place.bit) : -1;
}

// out = J' force. Each dof adds its unit rows, and then the quads that have a force, in order.
TS_FN void ts_constraint_force64(const ts_problem *p, const double *force, double *out) {
  TS_FOR (i, p->inertia.nv) {
    double sum =
        ts_sum64(force + (4 * p->nquad + p->unit_adr[i]), p->unit_adr[i + 1] - p->unit_adr[i]);
#if TS_WARP_WIDTH > 1
    ts_tile_place place = ts_place_of_dof(p, i);
    TS_ROLLED
    for (int q = 0; q < p->nquad; q++) {
      const double *own = force + 4 * (ptrdiff_t)q;
      int column = ts_column_at(p, q, place);
      if (column >= 0 && ts_any_of_four64(own)) sum += ts_column_dot64(p->J[column], own);
    }
#endif
    out[i] = sum;
  }
#if TS_WARP_WIDTH == 1
  ts_plain_add_quad_forces64(p, force, out);
#endif
}

// Finds the envelope of M with the first `quads` quads.
TS_FN void ts_find_envelope(const ts_problem *p, const ts_problem64 *s, int quads) {
  int *lowest = (int *)s->term;
  ts_barrier();
  TS_FOR (q, quads) {
    ts_span columns = ts_quad_columns(p, q);
    int least = s->H.n;
    TS_BY_FOURS
    for (int c = 0; c < columns.size; c++) least = ts_imin(least, p->dof[columns.first + c]);
    lowest[q] = least;
  }
  TS_FOR (i, s->H.n) {
    ts_tile_place place = ts_place_of_dof(p, i);
    int first = (int)(p->inertia.entry[i ? p->inertia.diagonal[i - 1] + 1 : 0] & 0xffff);
    TS_ROLLED
    for (int q = 0; q < quads; q++) {
      if (ts_column_at(p, q, place) >= 0) first = ts_imin(first, lowest[q]);
    }
    s->H.first[i] = first;
  }
  TS_ONE {
    int least = s->H.n;
    TS_ROLLED
    for (int k = ts_pad4(s->H.n) - 4; k >= 0; k -= 4) {
      TS_UNROLLED (r, 0, 4) least = ts_imin(least, s->H.first[ts_imin(k + r, s->H.n - 1)]);
      s->H.first[k] = least & ~3;
    }
  }
}

// Where entry e of M is in a triangle.
TS_FN int ts_triangle_entry(const ts_problem *p, int e) {
  uint32_t entry = p->inertia.entry[e];
  return ts_envelope_row((int)(entry >> 16)) + (int)(entry & 0xffff);
}

// A lane reads four entries before it writes any, so that a GPU's loads overlap.
TS_FN void ts_load_inertia64(const ts_problem *p, const ts_problem64 *s) {
#if TS_WARP_WIDTH == 1
  ts_plain_load_inertia64(&p->inertia, s->M, &s->H);
#else
  int count = p->inertia.nM, quarter = ts_pad4(count) / 4;
  ts_envelope_clear(&s->H);
  TS_FOR (item, quarter) {
    int place[4];
    double value[4];
    TS_UNROLLED (r, 0, 4) {
      int e = ts_imin(item + r * quarter, count - 1);
      place[r] = ts_triangle_entry(p, e);
      value[r] = s->M[e];
    }
    TS_UNROLLED (r, 0, 4) {
      if (item + r * quarter < count) s->H.below[place[r]] = value[r];
    }
  }
#endif
}

// Leaves M's factor in H's place, or in that of its generators. Returns false if a pivot had to be
// floored.
TS_FN bool ts_factor_inertia64(const ts_problem *p, const ts_problem64 *s) {
  if (s->dual) return ts_semiseparable_factor(s->tree);
  ts_find_envelope(p, s, 0);
  ts_load_inertia64(p, s);
  return ts_envelope_factor(s->H);
}

// x = inverse(M) x, from that factor.
TS_FN void ts_solve_inertia64(const ts_problem64 *s, double *x) {
  if (s->dual) {
    ts_semiseparable_solve(s->tree, x);
  } else {
    ts_envelope_solve(s->H, x);
  }
}

#endif
