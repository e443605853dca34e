// How a model that is solved by islands groups its dofs, and so the columns of its J.
#ifndef TS_SOLVER_NODES_H
#define TS_SOLVER_NODES_H

#include "linalg/vector.h"

// Up to six consecutive dofs of one tree.
typedef struct TS_ALIGNED(8) {
  int first;
  int16_t size;
  int16_t tree;  // the tree's first node
} ts_node;

// Some dofs of one node. In a quad, a piece has six columns of J, which are zero outside its masks.
typedef struct TS_ALIGNED(4) {
  uint16_t node;
  uint8_t mask1, mask2;  // the dofs that move only a contact's first body, and only its second
} ts_piece;

typedef struct {
  const ts_node *node;
  const int *of_dof;
  const ts_piece *chain;    // lists of pieces in rising node, with their dofs in mask1
  const int *ancestor_adr;  // [nodes + 1] into chain: the lower nodes that M couples each with
  // May be NULL. A tree whose entry is not negative sleeps: it has no rows or force, and its M is
  // the identity.
  const int32_t *tree_state;
  const int *dof_treeid;
} ts_nodes;

TS_FN bool ts_node_sleeps(const ts_nodes *nodes, ts_node node) {
  return nodes->tree_state && nodes->tree_state[nodes->dof_treeid[node.first]] >= 0;
}

#endif
