// The problem that the solver is given: minimise over qacc
//
//   qacc' M qacc / 2 - qfrc_smooth' qacc + cost(J qacc - aref)
//
// Rows come in quads: four rows that touch the same dofs, such as a friction pyramid's edges, with
// unused rows left at zero. After the quads come the unit rows, whose J is a single 1.
#ifndef TS_SOLVER_PROBLEM_H
#define TS_SOLVER_PROBLEM_H

#include "linalg/six.h"
#include "solver/inertia.h"
#include "solver/nodes.h"

// A row's force is clamp(-D residual, low, high), with low <= 0 <= high.
//
// An elliptic cone fills one quad or two. Its rows are scaled to share one D, which makes the cone
// round; `high` holds one of the marks below, and `low` the cone's friction mu.
typedef struct TS_ALIGNED(16) {
  float D, low, high;
  float residual;  // J qacc - aref; -aref when handed to the solver
} ts_row;

// On a cone's normal row, minus its number of rows; on its other rows, TS_CONE_TANGENT.
#define TS_CONE_OF_ONE_QUAD (-4.0f)
#define TS_CONE_OF_TWO_QUADS (-8.0f)
#define TS_CONE_TANGENT (-1.0f)

typedef struct TS_ALIGNED(8) {
  uint32_t mask;  // the dofs that a quad touches within one tile
  int adr;        // where their columns begin in J
} ts_quad_sparsity;

typedef struct {
  ts_inertia inertia;
  ts_tiled H;
  const int *inertia_pattern;  // M's tiles: a subset of H's, at the same addresses
  const float *qfrc_smooth;

  int nquad, nrow;  // nrow counts 4 for each quad, and the unit rows
  bool cones;       // whether any row can belong to an elliptic cone
  bool wide_cones;  // and whether any of those can have two quads
  ts_row *row;
  ts_quad_sparsity *sparsity;  // [nquad][ntile]
  ts_vec4 *J;                  // a quad's columns, tile by tile and in rising dof
  uint16_t *dof;               // of each column of J
  const int *unit_adr;         // dof i has rows 4 nquad + [unit_adr[i], unit_adr[i + 1])

  // A problem that is solved by islands has these in place of H, `sparsity` and `dof`.
  bool by_islands;
  ts_nodes nodes;
  int *piece_adr;   // [nquad + 1]
  ts_piece *piece;  // each quad's, in rising node

  float tolerance;                // on the cost and the gradient's norm, in their own units
  const float *tolerance_scales;  // NULL, or factors on it, of which this problem has entry `index`
  int index;
  float most_cancellation;  // of M's diagonal entry over its pivot
  int iterations, ls_iterations;
  bool warmstart;

  float *qacc;         // in: the warm start; out: the solution
  float *qacc_smooth;  // out
  float *force;        // out, for each row

  // Working arrays.
  float *weight;           // for each row, its D as the factor has it: 0 when inactive
  float *Jv;               // for each row, J search; between line searches, see ts_cone_move
  float *smooth_gradient;  // M qacc - qfrc_smooth
  float *gradient, *search;
  float *scratch;  // ts_scratch_words
  int *changed;    // TS_MAX_UPDATES rows
} ts_problem;

#define TS_MAX_UPDATES 12

// A specialised kernel knows the answer before it inlines anything, which shortens its compile.
#ifdef TS_BAKED
#define TS_BY_ISLANDS(p) (TS_BAKED_size_ndof_node > 0)
#else
#define TS_BY_ISLANDS(p) ((p)->by_islands)
#endif

// Read anew at each use, so that it holds no register through the Newton loop.
TS_FN float ts_tolerance(const ts_problem *p) {
  return p->tolerance_scales ? p->tolerance * p->tolerance_scales[p->index] : p->tolerance;
}

// A GPU's kernels may read, and ignore, this many words on either side of the Jacobian.
#define TS_ARENA_MARGIN 12

TS_FN int ts_row_words(int nrow) { return 7 * ts_pad4(nrow); }
TS_FN int ts_dof_list_words(int columns) { return ts_pad4((columns + 1) / 2); }

// What a rank-1 update needs, on a CPU or on a GPU.
TS_FN int ts_scratch_words(int nv, int ntile) { return ts_imax(3 * nv + 1, 2 * TS_TILE * ntile); }

TS_FN int ts_vector_words(int nv, int ntile) {
  return ts_pad4(ts_scratch_words(nv, ntile) + 3 * nv + TS_MAX_UPDATES);
}

// Places the working vectors, in ts_vector_words floats.
TS_FN void ts_problem_place_vectors(ts_problem *p, float *memory) {
  int nv = p->inertia.nv, vectors = ts_scratch_words(nv, p->H.ntile);
  p->scratch = ts_at(memory, 0);
  p->smooth_gradient = ts_at(memory, vectors);
  p->gradient = ts_at(memory, vectors + nv);
  p->search = ts_at(memory, vectors + 2 * nv);
  p->changed = (int *)ts_at(memory, vectors + 3 * nv);
}

// Places the rows' arrays, in ts_row_words floats.
TS_FN void ts_problem_place_rows(ts_problem *p, float *memory) {
  int rows = ts_pad4(p->nrow);
  p->row = (ts_row *)memory;
  p->force = ts_at(memory, 4 * rows);
  p->weight = ts_at(memory, 5 * rows);
  p->Jv = ts_at(memory, 6 * rows);
}

// Quad q's columns of J, over all tiles.
TS_FN ts_span ts_quad_columns(const ts_problem *p, int q) {
  int first = p->sparsity[(ptrdiff_t)q * p->H.ntile].adr;
  ts_quad_sparsity last = p->sparsity[(q + 1) * p->H.ntile - 1];
  ts_span columns = {first, last.adr + ts_count_bits(last.mask) - first};
  return columns;
}

TS_FN ts_span ts_quad_pieces(const ts_problem *p, int q) {
  ts_span pieces = {p->piece_adr[q], p->piece_adr[q + 1] - p->piece_adr[q]};
  return pieces;
}

TS_FN ts_vec4 *ts_piece_columns(const ts_problem *p, int piece) {
  return p->J + TS_SIX * (ptrdiff_t)piece;
}

// Where quad q's columns in a tile begin. In a solve by islands, all of them count as tile 0's.
TS_FN int ts_first_column(const ts_problem *p, int q, int tile) {
  return TS_BY_ISLANDS(p) ? TS_SIX * p->piece_adr[q] : p->sparsity[q * p->H.ntile + tile].adr;
}

// Visits the dofs of quad q's pieces, and their columns of J. It is a serial loop, not a team's.
// NOLINTBEGIN(bugprone-macro-parentheses): `dof` and `column` are names being declared
#define TS_EACH_PIECE_DOF(dof, column, p, q)                                   \
  TS_STRIDE(ts_k, (p)->piece_adr[q], 1, ts_k < (p)->piece_adr[(q) + 1])        \
  TS_EACH_BIT (ts_bit, (p)->piece[ts_k].mask1 | (p)->piece[ts_k].mask2)        \
    for (int dof = (p)->nodes.node[(p)->piece[ts_k].node].first + (int)ts_bit, \
             column = TS_SIX * ts_k + (int)ts_bit, ts_once = 1;                \
         ts_once; ts_once = 0)
// NOLINTEND(bugprone-macro-parentheses)

// The column of J for the dof at bit `bit` of the mask.
TS_FN int ts_column_of_bit(ts_quad_sparsity sparsity, int bit) {
  return sparsity.adr + ts_count_bits(sparsity.mask & ((1U << bit) - 1));
}

// A column of a quad, times a float64 number for each of its rows.
TS_FN double ts_column_dot64(ts_vec4 column, const double *four) {
  return (double)column.x * four[0] + (double)column.y * four[1] + (double)column.z * four[2] +
         (double)column.w * four[3];
}

TS_FN bool ts_any_of_four64(const double *four) {
  return four[0] != 0.0 || four[1] != 0.0 || four[2] != 0.0 || four[3] != 0.0;
}

#endif
