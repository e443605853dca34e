// The float64 solver's work on M, J and H, for a team of one lane. Each entry meets the same
// operations in the same order as on a wider team, but consecutive columns share a vector register.
#ifndef TS_SOLVER_PRODUCTS64_PLAIN_H
#define TS_SOLVER_PRODUCTS64_PLAIN_H

#include "linalg/envelope.h"
#include "solver/problem.h"

static inline int ts_first_entry_of_row(const ts_inertia *inertia, int i) {
  return i ? inertia->diagonal[i - 1] + 1 : 0;
}

static inline int ts_column_of_entry(const ts_inertia *inertia, int e) {
  return (int)(inertia->entry[e] & 0xffff);
}

// Whether row i of M has no zero between its first entry and its diagonal, as in a chain.
static inline bool ts_row_is_dense(const ts_inertia *inertia, int i) {
  int first = ts_first_entry_of_row(inertia, i);
  return i - ts_column_of_entry(inertia, first) == inertia->diagonal[i] - first;
}

// out = M x. Row i begins out[i], and then adds its mirror image to the earlier sums.
static inline void ts_plain_inertia_apply64(const ts_inertia *inertia, const double *M,
                                            const double *x, double *out) {
  for (int i = 0; i < inertia->nv; i++) {
    int e = ts_first_entry_of_row(inertia, i), diagonal = inertia->diagonal[i];
    double sum = 0.0, own = x[i];
    if (ts_row_is_dense(inertia, i)) {
      for (int j = i - (diagonal - e); j + 4 <= i; j += 4, e += 4) {
        ts_columns64 four = *(const ts_columns64 *)(M + e);
        ts_columns64 terms = four * *(const ts_columns64 *)(x + j);
        sum = sum + terms[0] + terms[1] + terms[2] + terms[3];
        *(ts_columns64 *)(out + j) += four * own;
      }
    }
    for (; e < diagonal; e++) {
      int j = ts_column_of_entry(inertia, e);
      sum += M[e] * x[j];
      out[j] += M[e] * own;
    }
    out[i] = sum + M[diagonal] * own;
  }
}

// out = J x, in the quads' rows.
static inline void ts_plain_quads_apply64(const ts_problem *p, const double *x, double *out) {
  for (int q = 0; q < p->nquad; q++) {
    ts_span columns = ts_quad_columns(p, q);
    ts_columns64 sum = {0};
    for (int c = columns.first; c < columns.first + columns.size; c++) {
      ts_vec4 J = p->J[c];
      sum += (ts_columns64){(double)J.x, (double)J.y, (double)J.z, (double)J.w} * x[p->dof[c]];
    }
    ((ts_columns64 *)out)[q] = sum;
  }
}

// out += J' force, over the quads.
static inline void ts_plain_add_quad_forces64(const ts_problem *p, const double *force,
                                              double *out) {
  for (int q = 0; q < p->nquad; q++, force += 4) {
    if (!ts_any_of_four64(force)) continue;
    const double own[4] = {force[0], force[1], force[2], force[3]};
    ts_span columns = ts_quad_columns(p, q);
    for (int c = columns.first; c < columns.first + columns.size; c++)
      out[p->dof[c]] += ts_column_dot64(p->J[c], own);
  }
}

// Sets the lower triangle to M, within the envelope.
static inline void ts_plain_load_inertia64(const ts_inertia *inertia, const double *M,
                                           const ts_envelope *H) {
  for (int i = 0; i < ts_pad4(H->n); i++) {
    int begin = H->first[i & ~3];
    size_t bytes = sizeof(double) * (size_t)((i | 3) + 1 - begin);
    double *row = H->below + ts_envelope_row(i), *mirror = H->above + ts_envelope_row(i);
    memset(row + begin, 0, bytes);
    if (mirror != row) memset(mirror + begin, 0, bytes);
    if (i >= H->n) {
      row[i] = mirror[i] = 1.0;
      continue;
    }
    int e = ts_first_entry_of_row(inertia, i), count = inertia->diagonal[i] + 1 - e;
    if (ts_row_is_dense(inertia, i)) {
      memcpy(row + (i + 1 - count), M + e, sizeof(double) * (size_t)count);
    } else {
      for (; count > 0; count--, e++) row[ts_column_of_entry(inertia, e)] = M[e];
    }
  }
}

// H[i][j] += J[:, j] . weighted[k], for the `rows` dofs i = dof[k], which rise, and each j <= i of
// a quad's columns.
static inline void ts_plain_add_products64(const ts_problem *p, ts_span columns,
                                           const uint16_t *dof, const ts_double4 *weighted,
                                           int rows, double *H) {
  for (int c = columns.first, end = c + columns.size; c < end;) {
    const uint16_t *own = p->dof + c;
    const ts_vec4 *J = p->J + c;
    int j = own[0], k = 0;
    bool four = c + 4 <= end && own[1] == j + 1 && own[2] == j + 2 && own[3] == j + 3;
    int width = four ? 4 : 1;
    c += width;
    if (j > dof[rows - 1]) continue;
    while (dof[k] < j) k++;
    for (; k < rows && (!four || dof[k] < j + 3); k++) {
      for (int v = 0; v < width && j + v <= dof[k]; v++)
        H[ts_envelope_row(dof[k]) + j + v] += ts_column_dot64(J[v], weighted[k].at);
    }
    if (k == rows) continue;
#define TS_WIDEN_ROW(part) \
  { (double)J[0].part, (double)J[1].part, (double)J[2].part, (double)J[3].part }
    const ts_columns64 x = TS_WIDEN_ROW(x), y = TS_WIDEN_ROW(y), z = TS_WIDEN_ROW(z),
                       w = TS_WIDEN_ROW(w);
    for (; k < rows; k++) {
      const double *by = weighted[k].at;
      *ts_envelope_columns(H, dof[k], j) += x * by[0] + y * by[1] + z * by[2] + w * by[3];
    }
  }
}

#endif
