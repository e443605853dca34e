// How many contacts and rows a world can hold, and how much memory its constraints need.
#include <mujoco/mujoco.h>

#include "models/mixing.h"
#include "models/model.h"
#include "solver/problem.h"

#define MAX_OVERFLOW_WORDS (1 << 29)
#define SPARE_CONTACTS 32

typedef struct {
  int64_t most;    // contacts, if every pair touched at once
  int64_t heap;    // contacts of the densest heap that we expect
  int widest;      // dofs that one contact touches
  double typical;  // the same, for a contact with the ground or a loose object
  bool loose;      // there is such an object, and something else for it to touch
} survey;

static int chain_length(const ts_tables *m, int mask1, int mask2) {
  int count = 0;
  for (int k = 0; k < m->ntile; k++) {
    count += ts_count_bits(m->dof_mask[mask1 * m->ntile + k] ^ m->dof_mask[mask2 * m->ntile + k]);
  }
  return count;
}

// A loose geom in a heap has about six neighbours, and shares each contact with one. A jointed tree
// packs less densely. A rack can lie across another, bar on bar, and a geom on many cells of a
// height field.
static int heap_share(const ts_builder *b, ts_pair pair, int own, int other, int contacts) {
  const mjModel *mj = b->mj;
  if (mj->geom_type[pair.geom1] == mjGEOM_HFIELD) return ts_hfield_share(b, pair);
  int body = mj->geom_bodyid[own], tree = mj->body_treeid[body];
  if (tree < 0 || mj->tree_dofnum[tree] > TS_LOOSE_DOFS) return 2 * ts_imin(contacts, 4);
  int across = ts_imin(mj->body_geomnum[body], mj->body_geomnum[mj->geom_bodyid[other]]);
  return ts_imin(contacts, 5) * ts_imax(3, ts_imin(across, 16));
}

static survey survey_contacts(ts_builder *b) {
  ts_tables *m = b->m;
  survey found = {0, 0, 0, 0, false};
  int *share = ts_scratch(b, (size_t)m->ngeom, sizeof *share), moving = 0;
  for (int i = 0; i < m->ncandidate; i++) {
    ts_pair pair = m->candidate[i];
    if (pair.part) continue;
    int g1 = pair.geom1, g2 = pair.geom2;
    int contacts = ts_pair_kind_of(m->geom_type[g1], m->geom_type[g2]).contacts;
    found.most += contacts;
    found.widest = ts_imax(found.widest, chain_length(m, m->geom_bodyid[g1], m->geom_bodyid[g2]));
    share[g1] = ts_imax(share[g1], heap_share(b, pair, g1, g2, contacts));
    share[g2] = ts_imax(share[g2], heap_share(b, pair, g2, g1, contacts));
    m->most_contact_rows = ts_imax(m->most_contact_rows, ts_rows_of_dim(m, ts_pair_dim(m, pair)));
  }
  for (int g = 0; g < m->ngeom; g++) {
    int chain = chain_length(m, m->geom_bodyid[g], 0);
    if (!share[g] || !chain) continue;
    found.heap += share[g];
    found.typical += chain;
    moving++;
  }
  if (moving) found.typical /= moving;
  for (int tree = 0; tree < b->mj->ntree; tree++) {
    found.loose |= b->mj->ntree > 1 && b->mj->tree_dofnum[tree] <= TS_LOOSE_DOFS;
  }
  if (found.loose) found.typical += TS_LOOSE_DOFS;
  return found;
}

static void choose_capacities(ts_builder *b, survey found) {
  ts_tables *m = b->m;
  int64_t contacts =
      found.heap + SPARE_CONTACTS < found.most ? found.heap + SPARE_CONTACTS : found.most;
  m->nconmax = b->wanted_nconmax >= 0 ? b->wanted_nconmax : (int)contacts;
  int rows = m->most_fixed_rows + m->nconmax * m->most_contact_rows;
  m->njmax = b->wanted_njmax >= 0 ? b->wanted_njmax : rows;
  if (m->njmax >= m->most_fixed_rows) return;
  ts_stop(b, TS_BAD_INPUT, "njmax is %d, but limits, friction loss and equalities can need %d rows",
          m->njmax, m->most_fixed_rows);
}

// The arena that this many contacts need, each touching `dofs` dofs. It mirrors ts_place_problem.
static double arena_words(const ts_tables *m, double contacts, double dofs, double hessian) {
  int quads_each = (m->most_contact_rows + 3) / 4;
  double quads = contacts * quads_each, columns = quads * dofs;
  for (int s = 0; s < m->nsource; s++) {
    int own = (m->source[s].rows + 3) / 4;
    quads += own;
    columns += own * chain_length(m, m->source[s].mask, 0);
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

// Floating trees fall, and come to rest on more of their geoms than anchored ones touch. Rough
// ground gives a geom several contacts.
static double usual_contacts(const ts_tables *m) {
  double each = 0.2;  // dof
  for (int joint = 0; joint < m->njnt; joint++) {
    if (m->jnt_type[joint] == TS_JOINT_FREE) each = 0.5;
  }
  if (m->features & TS_FEATURE_HFIELD) each *= 1.5;
  return fmin(m->nconmax, each * m->nv + 2);
}

void ts_build_capacity(ts_builder *b) {
  ts_tables *m = b->m;
  survey found = survey_contacts(b);
  choose_capacities(b, found);
  double dense = dense_hessian_words(m), own = m->tile_pattern[ts_pattern_size(m->ntile) - 1];
  double overflow = arena_words(m, m->nconmax, found.widest, dense);
  overflow =
      fmax(overflow, fmin(2.0 * (double)found.most, 4096));  // room to rank an overflow by depth
  if (overflow > MAX_OVERFLOW_WORDS) {
    ts_stop(b, TS_NO_MEMORY, "one world would need %.1f GiB for its constraints; lower nconmax",
            overflow * 4 / (1 << 30));
  }
  m->plan.rankable = ts_pad4((int)overflow) / 2;
  // A batch that varies dof_frictionloss may give any dof a row.
  m->plan.overflow_words = ts_pad4((int)overflow) + ts_row_words(m->nv) + 2 * TS_ARENA_MARGIN;
  m->plan.inertia_tile_words = (int)own;
  double hessian = found.loose ? fmin(dense, 2 * own) : own;  // its contacts join tiles
  double usual = arena_words(m, usual_contacts(m), found.typical, hessian);
  m->plan.usual_arena_words = ts_pad4((int)fmin(overflow, usual)) + TS_ARENA_MARGIN;
}
