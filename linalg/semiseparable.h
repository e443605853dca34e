// The factorization A = L' D L in float64, for a symmetric matrix over a forest whose entry for a
// node i and its ancestor j is a product of two 6-vectors, u[i] . s[j]. An inertia matrix is one,
// with the dofs' momenta and axes. L's entries are such products too, so neither matrix is stored,
// and a chain is factored or solved in linear time. This is the articulated-body recursion.
//
// Nodes are in depth-first order. A sweep carries one sum along a chain, and keeps no stack: at a
// branch it adds up the other nodes again. One lane makes a whole sweep.
#ifndef TS_LINALG_SEMISEPARABLE_H
#define TS_LINALG_SEMISEPARABLE_H

#include "linalg/envelope.h"

typedef struct TS_ALIGNED(16) {
  double s[6];
  double u[6];      // of A; once factored, of L
  double diagonal;  // A's entry less u . s; once factored, the inverse of the pivot
  int parent;       // -1 at a root
} ts_generator;

typedef struct {
  int n;
  ts_generator *node;
} ts_semiseparable;

#define TS_DOT6(a, b)                                                          \
  (((a)[0] * (b)[0] + (a)[1] * (b)[1]) + ((a)[2] * (b)[2] + (a)[3] * (b)[3]) + \
   ((a)[4] * (b)[4] + (a)[5] * (b)[5]))

TS_FN bool ts_is_leaf(ts_semiseparable a, int i) {
  return i + 1 == a.n || a.node[i + 1].parent != i;
}

// Whether node k is below node i, given that all between them are.
TS_FN bool ts_subtree_goes_on(ts_semiseparable a, int i, int k) {
  return k < a.n && a.node[k].parent >= i;
}

// Adds scale u u' to a lower triangle.
TS_HOT_FN void ts_add_outer6(double sum[6][6], const double *u, double scale) {
  TS_UNROLLED (r, 0, 6) {
    TS_UNROLLED (c, 0, r + 1) sum[r][c] += scale * u[r] * u[c];
  }
}

// In place, by one lane.
TS_COLD_FN bool ts_eliminate_nodes(ts_semiseparable a) {
  double below[6][6] = {{0.0}};  // the sum of pivot u u' over the nodes from i + 1 up to `end`
  bool valid = true;
  TS_ROLLED
  for (int i = a.n - 1, end = a.n; i >= 0; i--) {
    if (ts_is_leaf(a, i)) {
      TS_UNROLLED (r, 0, 6) {
        TS_UNROLLED (c, 0, r + 1) below[r][c] = 0.0;
      }
      end = i + 1;
    }
    TS_ROLLED
    for (; ts_subtree_goes_on(a, i, end); end++)
      ts_add_outer6(below, a.node[end].u, 1.0 / a.node[end].diagonal);
    ts_generator own = a.node[i];
    double floor = TS_ENVELOPE_PIVOT_FLOOR * (TS_DOT6(own.u, own.s) + own.diagonal);
    TS_UNROLLED (r, 0, 6) {
      double row[6];
      TS_UNROLLED (c, 0, 6) row[c] = c < r ? below[r][c] : below[c][r];
      own.u[r] -= TS_DOT6(row, own.s);
    }
    double pivot = TS_DOT6(own.u, own.s) + own.diagonal;
    valid &= pivot > floor;
    pivot = pivot > floor ? pivot : floor;
    double inverse = a.node[i].diagonal = 1.0 / pivot;
    TS_UNROLLED (r, 0, 6) a.node[i].u[r] = own.u[r] *= inverse;
    ts_add_outer6(below, own.u, pivot);
  }
  return valid;
}

// Returns false if a pivot had to be floored.
TS_FN bool ts_semiseparable_factor(ts_semiseparable a) {
  int lost = 0;
  TS_SCAN (lane, 1) ts_claim_one(&lost, lane == 0 && !ts_eliminate_nodes(a));
  return ts_agreed(lost == 0);
}

TS_HOT_FN ts_columns64 ts_load_columns64(const double *x, bool wide) {
  const ts_columns64 zero = {0.0};
  if (wide) return *(const ts_columns64 *)x;
  return *x - zero;  // which keeps a zero's sign
}

// out = inverse(L') in, where the two may be one array; or else out = L' in. A node's entries lie
// `stride` apart. It takes TS_COLUMNS64 columns if `wide`, and otherwise one.
TS_HOT_FN void ts_sweep_to_roots(ts_semiseparable a, bool solves, const double *in, double *out,
                                 ptrdiff_t stride, bool wide) {
  const ts_columns64 zero = {0.0};
  ts_columns64 sum[6] = {zero, zero, zero, zero, zero, zero};
  TS_ROLLED
  for (int i = a.n - 1, end = a.n; i >= 0; i--) {
    ts_columns64 given = ts_load_columns64(in + i * stride, wide);
    if (ts_is_leaf(a, i)) {
      TS_UNROLLED (r, 0, 6) sum[r] = zero;
      end = i + 1;
    }
    TS_ROLLED
    for (; ts_subtree_goes_on(a, i, end); end++) {
      ts_columns64 other = ts_load_columns64((solves ? out : in) + end * stride, wide);
      TS_UNROLLED (r, 0, 6) sum[r] += other * a.node[end].u[r];
    }
    ts_columns64 rest = TS_DOT6(sum, a.node[i].s), found = solves ? given - rest : given + rest;
    TS_UNROLLED (r, 0, 6) sum[r] += (solves ? found : given) * a.node[i].u[r];
    if (wide) {
      *(ts_columns64 *)(out + i * stride) = found;
    } else {
      out[i * stride] = ts_first_of_columns64(found);
    }
  }
}

// Likewise with L, in one column.
TS_HOT_FN void ts_sweep_to_leaves(ts_semiseparable a, bool solves, const double *in, double *out) {
  double sum[6] = {0.0};
  TS_ROLLED
  for (int i = 0; i < a.n; i++) {
    if (a.node[i].parent != i - 1) {
      TS_UNROLLED (r, 0, 6) sum[r] = 0.0;
      TS_ROLLED
      for (int j = a.node[i].parent; j >= 0; j = a.node[j].parent) {
        TS_UNROLLED (r, 0, 6) sum[r] += (solves ? out : in)[j] * a.node[j].s[r];
      }
    }
    double given = in[i], rest = TS_DOT6(sum, a.node[i].u);
    double found = solves ? given - rest : given + rest;
    TS_UNROLLED (r, 0, 6) sum[r] += (solves ? found : given) * a.node[i].s[r];
    out[i] = found;
  }
}

// X = inverse(L') X, for a matrix that is stored by rows. `columns` is a multiple of four.
TS_COLD_FN void ts_semiseparable_eliminate(ts_semiseparable a, double *X, int columns) {
  TS_FOR (item, columns / TS_COLUMNS64) {
    double *own = X + (ptrdiff_t)item * TS_COLUMNS64;
    ts_sweep_to_roots(a, true, own, own, columns, true);
  }
}

// x = inverse(D L) x
TS_COLD_FN void ts_semiseparable_substitute(ts_semiseparable a, double *x) {
  TS_FOR (i, a.n) x[i] *= a.node[i].diagonal;
  TS_ONE { ts_sweep_to_leaves(a, true, x, x); }
}

// x = inverse(A) x, from the factor.
TS_COLD_FN void ts_semiseparable_solve(ts_semiseparable a, double *x) {
  TS_ONE { ts_sweep_to_roots(a, true, x, x, 1, false); }
  ts_semiseparable_substitute(a, x);
}

// out = A x, from the factor. `work` has a place for each node.
TS_COLD_FN void ts_semiseparable_apply(ts_semiseparable a, const double *x, double *work,
                                       double *out) {
  TS_ONE { ts_sweep_to_leaves(a, false, x, work); }
  TS_FOR (i, a.n) work[i] /= a.node[i].diagonal;
  TS_ONE { ts_sweep_to_roots(a, false, work, out, 1, false); }
}

#endif
