// One lane's walk through the static geoms whose boxes meet a box or a ray.
//
//   ts_bvh_walk walk = ts_bvh_begin(true);
//   for (uint32_t item; (item = ts_bvh_next(m, &walk, &query)) != TS_BVH_NO_GEOM;) ...
#ifndef TS_ENGINE_BVH_WALK_H
#define TS_ENGINE_BVH_WALK_H

#include "models/tables.h"
#ifndef __CUDACC__
#include "linalg/four.h"
#endif

typedef struct {
  ts_aabb box;  // of a ray: round its origin
  int kinds;    // a geom needs one of these; see ts_bvh_node
  bool is_ray;
  ts_vec3 per_unit;  // of a ray: the reciprocals of its direction
  float reach;       // m, of a ray; it may shrink on the way
} ts_bvh_query;

typedef struct {
  int node;
  bool entering;     // its children are yet to be tested
  uint32_t pending;  // the children yet to be visited: four bits for it, then for each ancestor
} ts_bvh_walk;

// A walk that is not wanted finds nothing.
TS_FN ts_bvh_walk ts_bvh_begin(bool wanted) {
  ts_bvh_walk walk = {0, wanted, 0};
  return walk;
}

// A bit for each child whose box the query meets. A CPU does the same operations four at a time.
TS_FN uint32_t ts_bvh_boxes_met(const ts_bvh_node *node, const ts_bvh_query *q) {
  float reach = q->is_ray ? q->reach : 0.0f;
#ifdef __CUDACC__
  uint32_t met = 0;
  TS_UNROLL
  for (int k = 0; k < 4; k++) {
    float enter = 0.0f, leave = reach;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      float a = node->low[axis][k] - ts_pick(q->box.high, axis);
      float b = node->high[axis][k] - ts_pick(q->box.low, axis);
      if (q->is_ray) a *= ts_pick(q->per_unit, axis), b *= ts_pick(q->per_unit, axis);
      enter = ts_max(enter, q->is_ray ? ts_min(a, b) : a);
      leave = ts_min(leave, q->is_ray ? ts_max(a, b) : b);
    }
    met |= (uint32_t)(enter <= leave) << k;
  }
  return met;
#else
  ts_four enter = {0.0f, 0.0f, 0.0f, 0.0f}, leave = {reach, reach, reach, reach};
  for (int axis = 0; axis < 3; axis++) {
    ts_four a = ts_four_at(node->low[axis]) - ts_pick(q->box.high, axis);
    ts_four b = ts_four_at(node->high[axis]) - ts_pick(q->box.low, axis);
    if (q->is_ray) a *= ts_pick(q->per_unit, axis), b *= ts_pick(q->per_unit, axis);
    enter = ts_four_max(enter, q->is_ray ? ts_four_min(a, b) : a);
    leave = ts_four_min(leave, q->is_ray ? ts_four_max(a, b) : b);
  }
  return ts_four_at_most(enter, leave);
#endif
}

TS_FN uint32_t ts_bvh_test(const ts_bvh_node *node, const ts_bvh_query *q) {
  uint32_t wanted = 0;
  TS_UNROLL
  for (int k = 0; k < 4; k++) wanted |= (uint32_t)((node->kinds[k] & q->kinds) != 0) << k;
  return wanted & ts_bvh_boxes_met(node, q);
}

// The next geom's item, or TS_BVH_NO_GEOM from the end of the walk on.
TS_FN uint32_t ts_bvh_next(const ts_tables *m, ts_bvh_walk *walk, const ts_bvh_query *query) {
  TS_ROLLED
  for (;;) {
    if (walk->entering)
      walk->pending = walk->pending << 4 | ts_bvh_test(&m->bvh_node[walk->node], query);
    walk->entering = false;
    if (!walk->pending) return TS_BVH_NO_GEOM;
    int bit = (int)ts_lowest_bit(walk->pending), up = bit / 4, child = bit % 4;
    int offset = 0x5555 & ((1 << 2 * up) - 1);  // 1 + 4 + 16 ..., of a node's first descendant
    walk->node = (walk->node - offset) >> 2 * up;
    walk->pending = (walk->pending & (walk->pending - 1)) >> 4 * up;
    uint32_t item = m->bvh_node[walk->node].item[child];
    if (item != TS_BVH_NO_GEOM) return item;
    walk->node = 4 * walk->node + 1 + child;
    walk->entering = true;
  }
}

#endif
