// The contacts of one pair of convex geoms, in four steps that suit lanes or a warp.
//
//   ts_convex_search  a lane   rejects the pair, or finds the gap, or finds that the cores overlap
//   ts_convex_deepen  a warp   for overlapping cores: the depth, and the patch between flat faces
//   ts_convex_tilt    4 lanes  where a surface is curved or has a margin: up to four more points
//   ts_convex_sift    a lane   drops the points that coincide
#ifndef TS_ENGINE_COLLISION_CONVEX_CONTACTS_H
#define TS_ENGINE_COLLISION_CONVEX_CONTACTS_H

#include "engine/collision/convex_gap.h"
#include "engine/collision/face_patch.h"

#define TS_CONVEX_TILTS 4
#define TS_CONVEX_CONTACTS (1 + TS_CONVEX_TILTS)
#define TS_TILT_ANGLE 1e-3f    // rad, of each geom, as in MuJoCo
#define TS_TILT_SPACING 1e-3f  // of the smaller rbound: nearer points count as one, as in MuJoCo

typedef enum { TS_SPREAD_NONE, TS_SPREAD_PATCH, TS_SPREAD_TILT } ts_spread;

// Two geoms, with the larger as shape a, since rounding is least in its frame. A sphere or a
// capsule is always b.
typedef struct {
  ts_convex_pair pair;
  ts_vec3 pos;   // m, of a in the world
  ts_quat quat;  // a's frame to the world
  int mesh_a, mesh_b;
  bool swapped;  // a is the second geom
  ts_spread spread;
  float margin;  // m
} ts_convex_task;

// What the steps pass on, in team memory.
typedef struct {
  int count;  // of points, or TS_CONVEX_OVERLAP
  union {
    ts_support tetrahedron[4];
    ts_convex_point point[TS_CONVEX_CONTACTS];
  };
} ts_convex_result;

#define TS_CONVEX_OVERLAP (-1)

typedef union {
  ts_polytope polytope;
  ts_patch_scratch patch;
} ts_convex_scratch;

TS_FN ts_spread ts_spread_of(int first_type, int second_type, float margin) {
  bool round = first_type == TS_GEOM_SPHERE || first_type == TS_GEOM_ELLIPSOID ||
               second_type == TS_GEOM_ELLIPSOID;
  bool flat = first_type >= TS_GEOM_BOX && margin <= 0.0f;
  return round ? TS_SPREAD_NONE : flat ? TS_SPREAD_PATCH : TS_SPREAD_TILT;
}

// The first geom's type is not after the second's. Without `several`, there is one contact.
TS_FN ts_convex_task ts_convex_task_of(const ts_tables *m, ts_shape first, ts_shape second,
                                       float margin, bool several) {
  ts_convex one = ts_convex_of(m, &first), two = ts_convex_of(m, &second);
  bool swapped = one.radius > 0.0f || ts_dot(two.half, two.half) > ts_dot(one.half, one.half);
  ts_shape a = swapped ? second : first, b = swapped ? first : second;
  ts_convex_task task = {ts_pair_up(m, swapped ? two : one, swapped ? one : two,
                                    ts_local_point(&a, b.pos), ts_local_quat(&a, b.quat)),
                         a.pos,
                         a.quat,
                         a.dataid,
                         b.dataid,
                         swapped,
                         several ? ts_spread_of(first.type, second.type, margin) : TS_SPREAD_NONE,
                         margin};
  return task;
}

// m: cores this far apart give no contact.
TS_FN float ts_convex_reach(const ts_convex_task *task) {
  return ts_max(task->margin + task->pair.a.radius + task->pair.b.radius, 0.0f);
}

// False when a side of either core's bounding box parts them.
TS_FN bool ts_convex_boxes_meet(const ts_convex_task *task) {
  const ts_convex_pair *pair = &task->pair;
  ts_mat3 turn = ts_quat_to_mat(pair->quat);
  ts_mat3 spans = {ts_abs3(turn.x), ts_abs3(turn.y), ts_abs3(turn.z)};
  ts_vec3 on_a =
      ts_sub(ts_abs3(pair->pos), ts_add(pair->a.half, ts_mat_apply(spans, pair->b.half)));
  ts_vec3 on_b = ts_sub(ts_abs3(ts_mat_unapply(turn, pair->pos)),
                        ts_add(pair->b.half, ts_mat_unapply(spans, pair->a.half)));
  float widest =
      ts_max(ts_max(ts_max(on_a.x, on_a.y), on_a.z), ts_max(ts_max(on_b.x, on_b.y), on_b.z));
  return widest <= ts_convex_reach(task);
}

TS_FN void ts_convex_search(const ts_convex_task *task, ts_convex_result *result) {
  ts_gap gap;
  ts_gjk_outcome outcome = ts_core_gap(task->pair, ts_guess_normal(&task->pair),
                                       ts_convex_reach(task), &gap, result->tetrahedron);
  result->count = outcome == TS_GJK_OVERLAP ? TS_CONVEX_OVERLAP : 0;
  if (outcome != TS_GJK_APART) return;
  result->point[0] = ts_gap_point(&task->pair, gap);
  result->count = result->point[0].dist < task->margin;
}

// A box is the unit cube, which comes first in the hull tables.
TS_FN int ts_first_hull_vertex(const ts_tables *m, const ts_convex *convex, int mesh) {
  return convex->kind == TS_CORE_HULL ? m->hull_vertadr[mesh] : 0;
}

// For a result whose count is TS_CONVEX_OVERLAP. Returns the count, for the caller to store.
TS_FN int ts_convex_deepen(const ts_tables *m, const ts_convex_task *task,
                           ts_convex_scratch *scratch, ts_convex_result *result) {
  const ts_convex_pair *pair = &task->pair;
  TS_WARP_FOR (i, 4) scratch->polytope.vertex[i] = result->tetrahedron[i];
  ts_penetration found;
  if (!ts_convex_penetration(pair, &scratch->polytope, &found)) return 0;
  ts_convex_point deepest = ts_gap_point(pair, found.gap);
  if (!(deepest.dist < task->margin)) return 0;
  if (task->spread == TS_SPREAD_PATCH) {
    int count = ts_face_patch(
        m, pair, task->swapped, ts_first_hull_vertex(m, &pair->a, task->mesh_a),
        ts_first_hull_vertex(m, &pair->b, task->mesh_b), found.ids, &scratch->patch, result->point);
    if (count > 0) return count;
  }
  TS_WARP_ONE result->point[0] = deepest;
  return 1;
}

// The axis of a tilt, in a's frame: either tangent of the contact's frame, each way.
TS_FN ts_vec3 ts_tilt_axis(const ts_convex_task *task, ts_vec3 normal, int tilt) {
  if (task->swapped) normal = ts_neg(normal);
  bool along_y = fabsf(ts_rotate(task->quat, normal).y) >= 0.5f;
  ts_vec3 hint = ts_unrotate(task->quat, ts_axis(along_y ? 2 : 1));
  ts_vec3 second = ts_unit(ts_cross(normal, hint));
  ts_vec3 axis = tilt < 2 ? ts_cross(second, normal) : second;
  return (tilt & 1) != task->swapped ? axis : ts_neg(axis);
}

// Turns the geoms a little, in opposite senses about the first point, and finds their contact
// again. A line or patch of contact then shows its ends. As in MuJoCo, the new point takes the
// first one's depth; it is a copy of the first when there is none.
TS_FN ts_convex_point ts_convex_tilt(const ts_convex_task *task, ts_convex_point first, int tilt) {
  ts_vec3 half_turn = ts_scale(ts_tilt_axis(task, first.normal, tilt), 0.5f * TS_TILT_ANGLE);
  float cosine = 1.0f - 0.125f * TS_TILT_ANGLE * TS_TILT_ANGLE;
  ts_quat turn_a = ts_q(cosine, half_turn.x, half_turn.y, half_turn.z);
  ts_quat turn_b = ts_quat_inverse(ts_quat_mul(turn_a, turn_a));  // as a sees it
  ts_convex_pair pair = task->pair;
  pair.pos = ts_add(first.pos, ts_rotate(turn_b, ts_sub(pair.pos, first.pos)));
  pair.quat = ts_quat_mul(turn_b, pair.quat);
  ts_gap gap = {first.dist + pair.a.radius + pair.b.radius, first.normal, first.pos};
  if (!ts_gap_nearby(pair, &gap)) return first;
  ts_convex_point point = ts_gap_point(&pair, gap);
  if (!(point.dist < task->margin)) return first;
  point.dist = first.dist;
  point.pos = ts_add(first.pos, ts_rotate(turn_a, ts_sub(point.pos, first.pos)));
  point.normal = ts_rotate(turn_a, point.normal);
  return point;
}

// Packs the first point and its tilts, less those too near an earlier one. Returns their count.
TS_FN int ts_convex_sift(const ts_convex_task *task, ts_convex_point *points) {
  float spacing =
      TS_TILT_SPACING * ts_min(ts_convex_rbound(&task->pair.a), ts_convex_rbound(&task->pair.b));
  int count = 1;
  TS_ROLLED
  for (int i = 1; i < TS_CONVEX_CONTACTS; i++) {
    bool distinct = true;
    TS_ROLLED
    for (int k = 0; k < count; k++) {
      ts_vec3 apart = ts_sub(points[i].pos, points[k].pos);
      distinct = distinct && ts_dot(apart, apart) > spacing * spacing;
    }
    if (distinct) points[count++] = points[i];
  }
  return count;
}

TS_FN ts_contact ts_convex_contact(const ts_convex_task *task, ts_convex_point point) {
  ts_vec3 normal = ts_rotate(task->quat, task->swapped ? ts_neg(point.normal) : point.normal);
  return ts_plain_contact(point.dist, ts_add(task->pos, ts_rotate(task->quat, point.pos)), normal);
}

#endif
