// Bounding boxes of geoms, and the bounding-volume hierarchy (BVH) over the static ones.
#ifndef TS_MODELS_BVH_H
#define TS_MODELS_BVH_H

#include "linalg/vector.h"
#include "models/rays.h"

// m: an axis-aligned bounding box.
typedef struct TS_ALIGNED(4) {
  ts_vec3 low, high;
} ts_aabb;

TS_FN ts_aabb ts_aabb_union(ts_aabb a, ts_aabb b) {
  ts_aabb both = {
      {ts_min(a.low.x, b.low.x), ts_min(a.low.y, b.low.y), ts_min(a.low.z, b.low.z)},
      {ts_max(a.high.x, b.high.x), ts_max(a.high.y, b.high.y), ts_max(a.high.z, b.high.z)}};
  return both;
}

TS_FN ts_aabb ts_aabb_with_point(ts_aabb box, ts_vec3 point) {
  ts_aabb alone = {point, point};
  return ts_aabb_union(box, alone);
}

// Half its surface area.
TS_FN float ts_half_area(ts_aabb box) {
  ts_vec3 side = ts_sub(box.high, box.low);
  return side.x * side.y + side.y * side.z + side.z * side.x;
}

// The half extents of the smallest box about the origin that holds it, as a mesh's geom_size is.
TS_FN ts_vec3 ts_aabb_extent(ts_aabb box) {
  return ts_v3(ts_max(-box.low.x, box.high.x), ts_max(-box.low.y, box.high.y),
               ts_max(-box.low.z, box.high.z));
}

// m, geom frame: a box that holds a geom and its margin.
typedef struct TS_ALIGNED(16) {
  ts_vec3 centre;
  int geom;
  ts_vec3 half;
  int weld;  // its body_weldid
} ts_geom_bound;

// The AABB in the world frame, for a geom at that pose. It is wider by `spare`, and by room for
// rounding.
TS_FN ts_aabb ts_aabb_of(ts_geom_bound bound, ts_vec3 pos, ts_quat quat, float spare) {
  ts_mat3 turn = ts_quat_to_mat(quat);
  ts_vec3 centre = ts_add(pos, ts_mat_apply(turn, bound.centre)), away = ts_abs3(centre);
  spare = fmaf(1e-6f, away.x + away.y + away.z, spare);
  ts_vec3 half = ts_v3(ts_dot(ts_abs3(turn.x), bound.half) + spare,
                       ts_dot(ts_abs3(turn.y), bound.half) + spare,
                       ts_dot(ts_abs3(turn.z), bound.half) + spare);
  ts_aabb box = {ts_sub(centre, half), ts_add(centre, half)};
  return box;
}

#define TS_BVH_LEVELS 8                       // at most: enough for TS_MAX_GEOMS
#define TS_BVH_NO_GEOM 0xffffffffU            // the item of a child that is a node
#define TS_BVH_COLLIDES (1 << TS_RAY_GROUPS)  // a bit of `kinds`, after those of the ray groups

// Four children, in 128 bytes. The nodes are stored as an implicit heap: the children of node n are
// the nodes from 4 n + 1 on, so a walk needs no stack.
typedef struct TS_ALIGNED(16) {
  float plane[6][4];  // m, world frame: the low x, y and z of each child, then the high
  int kinds[4];       // of all the geoms in a child; 0 if it is empty
  uint32_t item[4];   // of a child that is one geom: its ray target << 16 | the geom
} ts_bvh_node;

#endif
