// The float64 Newton direction through the dual problem, which never forms M or H. For long chains
// with few rows, that takes far less arithmetic and memory.
//
// Let J be the rows that have a weight, R the inverses of those, and h the force that is left on
// the dofs without them. Their forces f after a full step, and that step, are given by
//
//   (J inverse(M) J' + R) f = R force - J inverse(M) h,      M search = h + J' f.
//
// The Woodbury identity would solve for the change in f instead, and lose a stiff row's new force
// in the rounding of its old one.
#ifndef TS_SOLVER_DUAL64_H
#define TS_SOLVER_DUAL64_H

#include "solver/cost64.h"

// Gives each row that has a weight a column of Y, and any other -1. Returns their number.
TS_FN int ts_number_weighted_rows(const ts_problem *p, const ts_problem64 *s, int *column) {
  int count = 0;
  TS_SCAN (r, p->nrow) {
    bool weighted = r < p->nrow && s->weight[r] > 0.0;
    int place = ts_claim_one(&count, weighted);
    if (r < p->nrow) column[r] = weighted ? place : -1;
  }
  return count;
}

// Whether quad q is part of a sliding cone.
TS_FN bool ts_quad_slides64(const ts_problem *p, const ts_problem64 *s, int q) {
  return ts_in_cone(p, p->row[4 * (ptrdiff_t)q]) && s->Jv[4 * (ptrdiff_t)ts_cone_head(p, q)] != 0.0;
}

// Column c of quad q, counted from its first. A sliding cone's rows are combined so that its
// Hessian is diagonal in them: the first becomes the cone's slack, and the others lose their part
// along the slide. Then the first has all of the force.
TS_FN ts_double4 ts_decoupled_column64(const ts_problem *p, const ts_problem64 *s, int q, int c) {
  ts_vec4 J = p->J[ts_first_column(p, q, 0) + c];
  ts_double4 own = {{(double)J.x, (double)J.y, (double)J.z, (double)J.w}};
  if (!ts_quad_slides64(p, s, q)) return own;
  int head = ts_cone_head(p, q);
  const double *u = s->Jv + 4 * (ptrdiff_t)head;
  ts_row normal = p->row[4 * (ptrdiff_t)head];
  ts_vec4 first = p->J[ts_first_column(p, head, 0) + c];
  first.x = 0.0f;
  double along = ts_column_dot64(first, u);
  if (ts_rolling_rows(p, normal))
    along += ts_column_dot64(p->J[ts_first_column(p, head + 1, 0) + c], u + 4);
  TS_UNROLLED (i, 0, 4)
    own.at[i] -= (i == 0 && q == head ? (double)normal.low : s->Jv[4 * q + i]) * along;
  return own;
}

// Y = [J' h], with zeros up to `width` columns. It uses `search` and the second half of `term`.
TS_FN void ts_load_dual_columns(const ts_problem *p, const ts_problem64 *s, const int *column,
                                int count, int width) {
  double *constant = s->term + p->nrow;  // the forces of saturated rows
  TS_FOR (r, p->nrow) constant[r] = column[r] < 0 ? s->force[r] : 0.0;
  ts_constraint_force64(p, constant, s->search);
  TS_FOR (e, s->H.n * width) s->Y[e] = 0.0;
  TS_FOR (i, s->H.n) {
    double *row = s->Y + (ptrdiff_t)i * width;
    row[count] = s->search[i] - s->smooth_gradient[i];
    TS_ROLLED
    for (int r = 4 * p->nquad + p->unit_adr[i]; r < 4 * p->nquad + p->unit_adr[i + 1]; r++) {
      if (column[r] >= 0) row[column[r]] = 1.0;
    }
  }
  TS_WARP_EACH (q, p->nquad) {
    const int *own = column + 4 * (ptrdiff_t)q;
    ts_span columns = ts_quad_columns(p, q);
    TS_WARP_FOR (c, (own[0] & own[1] & own[2] & own[3]) < 0 ? 0 : columns.size) {
      ts_double4 J = ts_decoupled_column64(p, s, q, c);
      double *row = s->Y + (ptrdiff_t)p->dof[columns.first + c] * width;
      TS_UNROLLED (i, 0, 4) {
        if (own[i] >= 0) row[own[i]] = J.at[i];
      }
    }
  }
}

// The lower triangle of Y' inverse(D) Y. A lane takes one column of a panel, over rising dofs.
TS_COLD_FN void ts_dual_products(ts_semiseparable M, const double *Y, int width, double *triangle) {
  const ts_columns64 zero = {0.0};
  int each = width / TS_COLUMNS64;
  TS_FOR (item, width / 4 * each) {
    int k = item / each * 4, j = item % each * TS_COLUMNS64;
    if (j >= k + 4) continue;
    ts_columns64 sum[4] = {zero, zero, zero, zero};
    TS_BY_FOURS
    for (int i = 0; i < M.n; i++) {
      const double *row = Y + (ptrdiff_t)i * width;
      ts_columns64 share = *(const ts_columns64 *)(row + j) * M.node[i].diagonal;
      ts_double4 across = *(const ts_double4 *)(row + k);
      TS_UNROLLED (r, 0, 4) sum[r] += share * across.at[r];
    }
    TS_UNROLLED (r, 0, 4) *ts_envelope_columns(triangle, k + r, j) = sum[r];
  }
}

// search = -inverse(H) gradient. Returns false if a pivot had to be floored.
TS_FN bool ts_dual_direction64(const ts_problem *p, const ts_problem64 *s) {
  int *column = (int *)s->term;
  ts_barrier();
  int count = ts_number_weighted_rows(p, s, column), width = ts_dual_width(count);
  ts_load_dual_columns(p, s, column, count, width);
  ts_semiseparable_eliminate(s->tree, s->Y, width);
  ts_envelope A = s->A;
  A.n = count;
  ts_dual_products(s->tree, s->Y, width, A.below);
  double *f = s->term + p->nrow, *last = A.below + ts_envelope_row(count);
  TS_FOR (r, p->nrow) {
    int k = column[r];
    if (k < 0) continue;
    bool has_force =
        r >= 4 * p->nquad || !ts_quad_slides64(p, s, r >> 2) || ts_is_cone_normal(p->row[r]);
    f[k] = (has_force ? s->force[r] / s->weight[r] : 0.0) - last[k];
    A.below[ts_envelope_row(k) + k] += 1.0 / s->weight[r];
  }
  TS_FOR (k, width) {  // h's row, and those after it, become the identity's
    A.first[k] = 0;
    A.below[ts_envelope_row(ts_imax(k, count)) + k] = k < count ? 0.0 : 1.0;
  }
  bool valid = ts_envelope_factor(A);
  ts_envelope_solve(A, f);
  TS_FOR (i, s->H.n) {
    const double *row = s->Y + (ptrdiff_t)i * width;
    s->search[i] = row[count] + ts_dot64(row, f, count);
  }
  ts_semiseparable_substitute(s->tree, s->search);
  return valid;
}

#endif
