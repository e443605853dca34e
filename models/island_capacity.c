// How much memory the constraints need in a model that is solved by islands.
#include "linalg/six.h"
#include "models/model.h"
#include "solver/islands.h"

static int chain_pieces(const ts_tables *m, int chain) {
  return m->chain_adr[chain + 1] - m->chain_adr[chain];
}

static double triangle(double nodes) { return nodes * (nodes + 1) / 2; }

// An upper bound on the blocks of a step without contacts. Each tree counts as dense, and all the
// trees that sources couple count as one dense matrix.
static double blocks_without_contacts(ts_builder *b) {
  const ts_tables *m = b->m;
  bool *tied = ts_scratch(b, (size_t)m->ndof_node, sizeof *tied);
  for (int s = 0; s < m->nsource; s++) {
    const ts_piece *first = m->chain + m->chain_adr[m->source[s].mask];
    const ts_piece *last = first + chain_pieces(m, m->source[s].mask) - 1;
    if (m->dof_node[first->node].tree == m->dof_node[last->node].tree) continue;
    for (; first <= last; first++) tied[m->dof_node[first->node].tree] = true;
  }
  double blocks = 0, tied_nodes = 0;
  for (int node = 0; node < m->ndof_node; node++) {
    int tree = m->dof_node[node].tree;
    tied_nodes += tied[tree];
    blocks += tied[tree] ? 0 : node - tree + 1;
  }
  return blocks + triangle(tied_nodes);
}

// It mirrors ts_place_islands, with each array's padding.
static double arena_words(const ts_tables *m, double contacts, double pieces_each, double blocks) {
  int quads_each = (m->most_contact_rows + 3) / 4, nodes = m->ndof_node;
  double quads = contacts * quads_each, pieces = quads * pieces_each;
  for (int s = 0; s < m->nsource; s++) {
    int own = (m->source[s].rows + 3) / 4;
    quads += own;
    pieces += own * chain_pieces(m, m->source[s].mask);
  }
  int island_words = sizeof(ts_island) / 4, paddings = 8 * 4;
  return ts_island_node_words(nodes) + (4.0 + island_words) * nodes + 4.0 * m->nv +
         ts_row_words(m->most_fixed_rows) + (ts_row_words(4) + 7) * quads +
         (4 * TS_SIX + 3) * pieces + (TS_BLOCK_WORDS + 6) * blocks + paddings;
}

double ts_most_island_words(ts_builder *b) {
  ts_tables *m = b->m;
  int longest = 1;
  for (int body = 0; body < m->nbody; body++) longest = ts_imax(longest, chain_pieces(m, body));
  double fill = (double)TS_BLOCKS_PER_NODE * m->ndof_node + (double)TS_BLOCKS_PER_ROW * m->njmax;
  m->most_blocks = (int)fmin(triangle(m->ndof_node), blocks_without_contacts(b) + fill);
  return arena_words(m, m->nconmax, 2 * longest, m->most_blocks);
}

double ts_usual_island_words(const ts_tables *m, double contacts, double dofs) {
  const int *ancestor_adr = m->chain_adr + m->nbody + m->nsource;
  int blocks = ancestor_adr[m->ndof_node] - ancestor_adr[0] + m->ndof_node;
  blocks += m->nv / 2;  // a guess at those between trees: three for a free body
  return arena_words(m, contacts, ceil(dofs / TS_SIX), ts_imin(blocks, m->most_blocks));
}
