// Whether a model is solved by islands and, if so, its nodes, and the chain of nodes on which each
// body's or source's Jacobian can be non-zero.
#include "linalg/six.h"
#include "models/model.h"
#include "models/mujoco_enums.h"

// Up to this many tiles, the joint solve's dense kernels cost less than finding the islands.
#define MOST_JOINT_TILES 3

// A tree with most of the dofs leaves little to split off, and has wide tiles to itself.
static bool wants_islands(const ts_builder *b) {
  return b->m->nv > 0 && b->m->ntile > MOST_JOINT_TILES * (TS_WITH_WIDE_TILES ? 1 : 2) &&
         2 * b->m->widest_tree <= b->m->nv;
}

static void build_nodes(ts_builder *b) {
  const ts_compiled *mj = b->mj;
  ts_tables *m = b->m;
  for (int tree = 0; tree < mj->ntree; tree++) {
    m->ndof_node += (mj->tree_dofnum[tree] + TS_SIX - 1) / TS_SIX;
  }
  ts_node *nodes = TS_NEW_TABLE(b, dof_node, m->ndof_node);
  int *of_dof = TS_NEW_TABLE(b, dof_nodeid, m->nv);
  for (int dof = 0, node = -1; dof < m->nv; dof++) {
    int first = m->dof_tree[dof].first;
    if ((dof - first) % TS_SIX == 0) nodes[++node].first = dof;
    of_dof[dof] = node;
    nodes[node].size++;
    nodes[node].tree = (int16_t)of_dof[first];
  }
}

// Marks the dofs of a body, of a source, or of a node's ancestors, in one mask for each node.
static void mark_chain(const ts_builder *b, int chain, uint8_t *masks) {
  const ts_tables *m = b->m;
  int node = chain - m->nbody - m->nsource;
  for (int k = 0; k < m->ntile && node < 0; k++) {
    TS_EACH_BIT (bit, m->dof_mask[chain * m->ntile + k]) {
      int dof = m->tile_span[k].first + (int)bit, own = m->dof_nodeid[dof];
      masks[own] |= (uint8_t)(1 << (dof - m->dof_node[own].first));
    }
  }
  for (int i = 0; node >= 0 && i < m->dof_node[node].size; i++) {
    for (int dof = m->dof_node[node].first + i; dof >= 0; dof = b->mj->dof_parentid[dof]) {
      int own = m->dof_nodeid[dof];
      if (own != node) masks[own] |= (uint8_t)(1 << (dof - m->dof_node[own].first));
    }
  }
}

// Returns the number of pieces, and writes them unless `pieces` is NULL.
static int list_chains(ts_builder *b, int chains, int *adr, ts_piece *pieces) {
  int nodes = b->m->ndof_node, count = 0;
  uint8_t *masks = ts_scratch(b, (size_t)nodes, sizeof *masks);
  for (int chain = 0; chain < chains; chain++) {
    mark_chain(b, chain, masks);
    for (int node = 0; node < nodes; node++) {
      if (masks[node] && pieces) pieces[count] = (ts_piece){(uint16_t)node, masks[node], 0};
      count += masks[node] != 0;
      masks[node] = 0;
    }
    adr[chain + 1] = count;
  }
  return count;
}

void ts_build_nodes(ts_builder *b) {
  if (!wants_islands(b) || b->m->opt.float64) return;
  build_nodes(b);
  int chains = b->m->nbody + b->m->nsource + b->m->ndof_node;
  int *adr = TS_NEW_TABLE(b, chain_adr, chains + 1);
  int pieces = list_chains(b, chains, adr, NULL);
  list_chains(b, chains, adr, TS_NEW_TABLE(b, chain, pieces));
  ts_name_feature(b, true, "islands", 0);
}
