// How many contacts and rows a world can hold, and how much memory its constraints need.
#include "models/contact_estimate.h"
#include "models/mujoco_enums.h"
#include "solver/problem64.h"

#define MAX_OVERFLOW_WORDS (1 << 29)
#define MAX_CONTACTS (1 << 24)  // keeps the rows within an int; the arena is refused before it
#define RANK_WINDOW 2048
#define SPARE_CONTACTS 32

static void choose_capacities(ts_builder *b, ts_contact_estimate found) {
  ts_tables *m = b->m;
  int64_t contacts = found.expected + SPARE_CONTACTS;
  if (contacts > found.most) contacts = found.most;
  if (contacts > MAX_CONTACTS) contacts = MAX_CONTACTS;
  m->most_contact_rows = found.most_rows;
  m->nconmax = b->wanted_nconmax >= 0 ? b->wanted_nconmax : (int)contacts;
  int rows = m->most_fixed_rows + m->nconmax * m->most_contact_rows;
  m->njmax = b->wanted_njmax >= 0 ? b->wanted_njmax : rows;
  if (m->njmax >= m->most_fixed_rows) return;
  ts_stop(b, TS_BAD_INPUT, "njmax is %d, but limits, friction loss and equalities can need %d rows",
          m->njmax, m->most_fixed_rows);
}

// What the matrices of a float64 solve may need, with up to this many rows.
static double matrices64_words(const ts_tables *m, double rows) {
  int most = (int)fmin(rows, m->most_dual_rows);
  int dual = most ? ts_dual_matrix_words(m->nv, most) + ts_dual_column_words(m->nv, most) : 0;
  return ts_imax(dual, ts_matrix64_words(m->nv, m->opt.unsymmetric));
}

// The arena that this many contacts need, each touching `dofs` dofs. It mirrors ts_place_problem.
static double arena_words(const ts_tables *m, double contacts, double dofs, double hessian) {
  int quads_each = (m->most_contact_rows + 3) / 4;
  double quads = contacts * quads_each, columns = quads * dofs;
  for (int s = 0; s < m->nsource; s++) {
    int own = (m->source[s].rows + 3) / 4;
    quads += own;
    columns += own * ts_chain_length(m, m->source[s].mask, 0);
  }
  if (m->opt.float64) {  // with the rows that varied fields may add; see ts_build_capacity
    hessian +=
        ts_vector64_words(0, 4) * quads + ts_vector64_words(m->nv, m->most_fixed_rows + 2 * m->nv);
  }
  return ts_vector_words(m->nv, m->ntile) + ts_row_words(m->most_fixed_rows) +
         ts_row_words(4) * quads + (2.0 * m->ntile + 1) * quads + 8 +
         ts_pad4(ts_pattern_size(m->ntile)) + 4.5 * columns + ts_dof_list_words(1) + hessian;
}

static double dense_hessian_words(const ts_tables *m) {
  double words = 0, earlier = 0;
  for (int k = 0; k < m->ntile; k++) {
    int size = m->tile_span[k].size;
    words += ts_tile_words(size) + ts_pad4(size) * earlier;
    earlier += ts_panel_stride(size);
  }
  return words;
}

// A guess at the contacts of a usual step. Floating trees fall, and come to rest on more of their
// geoms than anchored ones touch. Rough ground gives a geom several contacts.
static double usual_contacts(const ts_tables *m) {
  double each = 0.2;  // contacts for each dof
  for (int joint = 0; joint < m->njnt; joint++) {
    if (m->jnt_type[joint] == TS_JOINT_FREE) each = 0.5;
  }
  if (m->features & TS_FEATURE_HFIELD) each *= 1.5;
  return fmin(m->nconmax, each * m->nv + 2);
}

// The most rows for which a float64 step of one iteration takes fewer products by the dual solve
// than by the primal, which factors three matrices. The dual needs an M of rigid bodies and joint
// armature alone.
static int most_dual_rows(const ts_tables *m) {
  if (!m->opt.float64 || m->opt.tendon_armature || m->opt.discrete || m->opt.unsymmetric) return 0;
  double primal = 6.0 * m->nM, each_row = 0;
  for (int dof = 0; dof < m->nv; dof++) {
    double depth = m->M_diagonal[dof] - (dof ? m->M_diagonal[dof - 1] : -1);
    primal += 3 * depth * depth / 2;
    each_row += depth * depth / 2 / m->nv;
  }
  const double factor = 81, sweep = 12;  // for each dof; a step has two factors and ten sweeps
  for (int rows = 0;; rows++) {
    double n = rows + 1;
    double dual = m->nv * (2 * factor + (10 + n) * sweep + n * n / 2) + n * n * n / 6;
    if (dual > primal + n * each_row) return rows;
  }
}

void ts_build_capacity(ts_builder *b) {
  ts_tables *m = b->m;
  m->most_dual_rows = most_dual_rows(m);
  ts_contact_estimate found = ts_estimate_contacts(b);
  choose_capacities(b, found);
  double dense = m->opt.float64 ? matrices64_words(m, m->most_dual_rows) : dense_hessian_words(m);
  double own = m->tile_pattern[ts_pattern_size(m->ntile) - 1];
  double overflow =
      m->ndof_node ? ts_most_island_words(b) : arena_words(m, m->nconmax, found.widest, dense);
  overflow = fmax(overflow, 2 * fmin((double)found.most, RANK_WINDOW));
  if (overflow > MAX_OVERFLOW_WORDS) {
    ts_stop(b, TS_NO_MEMORY, "one world would need %.1f GiB for its constraints; lower nconmax",
            overflow * 4 / (1 << 30));
  }
  // A contact's rows take 28 words or more, so the window is never smaller than nconmax.
  int window = ts_imax(RANK_WINDOW, 2 * m->nconmax);
  m->plan.rank_window = ts_imin(window, ts_pad4((int)overflow) / 2 - 2 * m->nconmax);
  // Varied fields may give any dof a row of friction loss, and one for its second limit.
  m->plan.overflow_words = ts_pad4((int)overflow) + ts_row_words(2 * m->nv) + 2 * TS_ARENA_MARGIN;
  m->plan.inertia_tile_words = (int)own;
  // A loose object's contacts add off-diagonal tiles.
  double hessian = found.loose ? fmin(dense, 2 * own) : own;
  if (m->opt.float64) hessian = matrices64_words(m, usual_contacts(m) * m->most_contact_rows);
  double usual = m->ndof_node ? ts_usual_island_words(m, usual_contacts(m), found.typical)
                              : arena_words(m, usual_contacts(m), found.typical, hessian);
  m->plan.usual_arena_words = ts_pad4((int)fmin(overflow, usual)) + TS_ARENA_MARGIN;
}
