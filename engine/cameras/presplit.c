// Shares a budget of splits among the triangles by the area that their boxes waste, and cuts each
// along the planes of one octree, which the BVH's builder can then separate. The method is that of
// Karras and Aila, "Fast parallel construction of high-quality bounding volume hierarchies" (2013).
#include "engine/cameras/presplit.h"

#define OCTREE_LEVELS 16

static ts_aabb box_of(const ts_corners *t) {
  ts_aabb box = ts_empty_aabb();
  for (int k = 0; k < 3; k++) box = ts_aabb_with_point(box, t->corner[k]);
  return box;
}

static ts_aabb intersection(ts_aabb a, ts_aabb b) {
  return (ts_aabb){
      {ts_max(a.low.x, b.low.x), ts_max(a.low.y, b.low.y), ts_max(a.low.z, b.low.z)},
      {ts_min(a.high.x, b.high.x), ts_min(a.high.y, b.high.y), ts_min(a.high.z, b.high.z)}};
}

static float longest_side(ts_aabb box) { return ts_largest_part(ts_sub(box.high, box.low)); }

typedef struct {
  int axis;  // -1 if no plane cuts the box
  float at;
} plane;

// The coarsest plane of the octree over `whole` that cuts a box.
static plane coarsest_cut(ts_aabb whole, ts_aabb box) {
  float cell = longest_side(whole);
  ts_vec3 corner = whole.low;
  for (int level = 0; level < OCTREE_LEVELS; level++) {
    cell *= 0.5f;
    for (int axis = 0; axis < 3; axis++) {
      float middle = ts_pick(corner, axis) + cell;
      if (middle <= ts_pick(box.low, axis)) {
        corner = ts_add_scaled(corner, ts_axis(axis), cell);
      } else if (middle < ts_pick(box.high, axis)) {
        return (plane){axis, middle};
      }
    }
  }
  return (plane){-1, 0.0f};
}

// The boxes of the triangle's parts below and above a plane.
static void cut(const ts_corners *t, plane p, ts_aabb sides[2]) {
  sides[0] = sides[1] = ts_empty_aabb();
  for (int k = 0; k < 3; k++) {
    ts_vec3 from = t->corner[k], to = t->corner[(k + 1) % 3];
    float a = ts_pick(from, p.axis) - p.at, b = ts_pick(to, p.axis) - p.at;
    sides[a > 0.0f] = ts_aabb_with_point(sides[a > 0.0f], from);
    if ((a > 0.0f) == (b > 0.0f)) continue;
    float crossing[3];
    ts_store3(crossing, ts_add_scaled(from, ts_sub(to, from), a / (a - b)));
    crossing[p.axis] = p.at;  // exactly, or this plane would cut a part again
    for (int side = 0; side < 2; side++)
      sides[side] = ts_aabb_with_point(sides[side], ts_load3(crossing));
  }
}

static void add_pieces(ts_pieces *pieces, const ts_corners *triangles, int index, ts_aabb box,
                       int splits) {
  plane p = splits ? coarsest_cut(pieces->whole, box) : (plane){-1, 0.0f};
  if (p.axis < 0) {
    pieces->box[pieces->count] = box;
    pieces->triangle[pieces->count++] = index;
    return;
  }
  ts_aabb sides[2];
  cut(triangles + index, p, sides);
  for (int side = 0; side < 2; side++) sides[side] = intersection(sides[side], box);
  float below = longest_side(sides[0]), share = below / (below + longest_side(sides[1]));
  int first = ts_to_int(fmaf((float)(splits - 1), share, 0.5f), 0, splits - 1);
  add_pieces(pieces, triangles, index, sides[0], first);
  add_pieces(pieces, triangles, index, sides[1], splits - 1 - first);
}

// Splitting into n pieces leaves about 1 / n of the waste, so a budget is best shared in proportion
// to its square root.
static float priority_of(const ts_corners *t) {
  ts_vec3 shadows =
      ts_abs3(ts_cross(ts_sub(t->corner[1], t->corner[0]), ts_sub(t->corner[2], t->corner[0])));
  return sqrtf(ts_max(ts_half_area(box_of(t)) - (shadows.x + shadows.y + shadows.z), 0.0f));
}

ts_pieces ts_presplit(ts_builder *b, const ts_corners *triangles, int count) {
  size_t room = (size_t)count * TS_PIECES_PER_TRIANGLE;
  ts_pieces pieces = {0, ts_scratch(b, room, sizeof(ts_aabb)), ts_scratch(b, room, sizeof(int)),
                      ts_empty_aabb()};
  double total = 0;
  for (int i = 0; i < count; i++) {
    pieces.whole = ts_aabb_union(pieces.whole, box_of(triangles + i));
    total += (double)priority_of(triangles + i);
  }
  int left = count * (TS_PIECES_PER_TRIANGLE - 1);
  float per_priority = (float)(left / total);
  for (int i = 0; i < count; i++) {
    int splits = ts_to_int(per_priority * priority_of(triangles + i), 0, left);
    left -= splits;
    add_pieces(&pieces, triangles, i, box_of(triangles + i), splits);
  }
  return pieces;
}
