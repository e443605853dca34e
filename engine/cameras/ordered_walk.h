// Front-to-back traversal of a BVH along a ray. It needs a stack, but once the ray has hit
// something, it skips every node behind the hit. One lane's work.
#ifndef TS_ENGINE_CAMERAS_ORDERED_WALK_H
#define TS_ENGINE_CAMERAS_ORDERED_WALK_H

#include "engine/bvh_walk.h"

#define TS_NOT_MET 0xffffffffU

// A child that is yet to be visited. Its key is the bits of the distance at which the ray enters
// it, with its index in `node` in place of the lowest two.
typedef struct TS_ALIGNED(8) {
  uint32_t key;
  int node;
} ts_pending_child;

// The stack that a BVH of that many levels needs.
#define TS_WALK_ROOM(levels) (3 * (levels))

typedef struct {
  int entering;  // the node whose children are yet to be tested, or -1
  int pending;   // on the stack
} ts_ordered_walk;

TS_FN ts_ordered_walk ts_ordered_begin(const ts_bvh_query *query) {
  ts_ordered_walk walk = {ts_bvh_ray_is_finite(query) ? 0 : -1, 0};
  return walk;
}

TS_FN void ts_order_keys(uint32_t *a, uint32_t *b) {
  uint32_t low = *a < *b ? *a : *b, high = *a < *b ? *b : *a;
  *a = low;
  *b = high;
}

// Sorts the children that the ray meets by a sorting network. Returns the key of the nearest, and
// pushes the others.
TS_FN uint32_t ts_enter_node(const ts_bvh_node *node, const ts_bvh_query *query,
                             ts_ordered_walk *walk, ts_pending_child *stack) {
  ts_four four;
  uint32_t met = ts_bvh_ray_meets(node, query, &four) & ts_bvh_wanted(node, query), key[4];
  memcpy(key, &four, sizeof key);
  TS_UNROLL
  for (uint32_t k = 0; k < 4; k++) key[k] = met >> k & 1 ? (key[k] & 0x7ffffffcU) | k : TS_NOT_MET;
  ts_order_keys(&key[0], &key[1]);
  ts_order_keys(&key[2], &key[3]);
  ts_order_keys(&key[0], &key[2]);
  ts_order_keys(&key[1], &key[3]);
  ts_order_keys(&key[1], &key[2]);
  TS_UNROLL
  for (int k = 3; k > 0; k--) {
    ts_pending_child child = {key[k], walk->entering};
    if (key[k] != TS_NOT_MET) stack[walk->pending++] = child;
  }
  return key[0];
}

// The next leaf's item, or TS_BVH_NO_GEOM at the end. The static geoms' BVH is an implicit heap; a
// mesh's is not.
TS_FN uint32_t ts_ordered_next(const ts_bvh_node *nodes, bool is_heap, const ts_bvh_query *query,
                               ts_ordered_walk *walk, ts_pending_child *stack) {
  TS_ROLLED
  for (;;) {
    ts_pending_child child = {TS_NOT_MET, walk->entering};
    if (child.node >= 0) child.key = ts_enter_node(nodes + child.node, query, walk, stack);
    walk->entering = -1;
    TS_ROLLED
    while (child.key > (ts_float_bits(query->max_distance) | 3)) {
      if (!walk->pending) return TS_BVH_NO_GEOM;
      child = stack[--walk->pending];
    }
    int k = (int)(child.key & 3);
    uint32_t item = nodes[child.node].item[k];
    if (is_heap ? item != TS_BVH_NO_GEOM : item & 7) return item;
    walk->entering = is_heap ? 4 * child.node + 1 + k : (int)(item >> 3);
  }
}

#endif
