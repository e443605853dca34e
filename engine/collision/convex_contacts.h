// The contacts of one pair of convex geoms, in four steps that suit lanes or a warp.
//
//   ts_convex_search  a lane   rejects the pair, or finds the gap, or finds that the cores overlap
//   ts_convex_deepen  a warp   for overlapping cores: the depth, and the patch between flat faces
//   ts_convex_retry   5 lanes  where a surface is curved or has a margin: that point and four more
//   ts_convex_sift    a lane   drops the points that coincide
#ifndef TS_ENGINE_COLLISION_CONVEX_CONTACTS_H
#define TS_ENGINE_COLLISION_CONVEX_CONTACTS_H

#include "engine/collision/convex_gap.h"
#include "engine/collision/face_patch.h"

#define TS_TILT_ANGLE 1e-3f    // rad, of each geom, as in MuJoCo
#define TS_TILT_SPACING 1e-3f  // of the smaller rbound: nearer points count as one, as in MuJoCo
#define TS_LEVEL_CAP 2e-5f     // rad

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
  int16_t count;         // of points, or TS_CONVEX_OVERLAP
  bool retries;          // the last two steps are needed
  ts_convex_point seed;  // the first point, which the retries start from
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
  if (outcome == TS_GJK_APART) {
    result->point[0] = result->seed = ts_gap_point(&task->pair, gap);
    result->count = result->seed.dist < task->margin;
  }
  result->retries = (result->count != 0 && task->spread == TS_SPREAD_TILT) ||
                    (outcome == TS_GJK_OVERLAP && ts_has_curve(&task->pair));
}

// A box is the unit cube, which comes first in the hull tables.
TS_FN int ts_first_hull_vertex(const ts_tables *m, const ts_convex *convex, int mesh) {
  return convex->kind == TS_CORE_HULL ? m->hull_vertadr[mesh] : 0;
}

// For a result whose count is TS_CONVEX_OVERLAP.
TS_FN void ts_convex_deepen(const ts_tables *m, const ts_convex_task *task,
                            ts_convex_scratch *scratch, ts_convex_result *result) {
  const ts_convex_pair *pair = &task->pair;
  TS_WARP_FOR (i, 4) scratch->polytope.vertex[i] = result->tetrahedron[i];
  ts_penetration found = ts_epa(pair, &scratch->polytope);
  ts_convex_point deepest = ts_gap_point(pair, found.gap);
  bool touching = deepest.dist < task->margin;
  int patch = 0;
  if (ts_agreed(touching && task->spread == TS_SPREAD_PATCH)) {
    patch = ts_face_patch(m, pair, task->swapped, ts_first_hull_vertex(m, &pair->a, task->mesh_a),
                          ts_first_hull_vertex(m, &pair->b, task->mesh_b), found.ids,
                          &scratch->patch, result->point);
  }
  TS_WARP_ONE {
    if (patch == 0) result->point[0] = result->seed = deepest;
    result->count = (int16_t)ts_imax(patch, touching);
  }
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

// Finds the contact again. Attempt 0 sharpens what the polytope left of a curved surface. The
// others first turn the geoms a little, in opposite senses about the seed, so that a line or patch
// of contact shows its ends. The seed comes back when there is nothing to find.
TS_FN ts_convex_point ts_convex_retry(const ts_convex_task *task, ts_convex_point seed,
                                      int attempt) {
  ts_convex_pair pair = task->pair;
  ts_gap gap = {seed.dist + pair.a.radius + pair.b.radius, seed.normal, seed.pos};
  bool wanted =
      attempt == 0 ? gap.dist < 0.0f && ts_has_curve(&pair) : task->spread == TS_SPREAD_TILT;
  if (!wanted) return seed;
  float sine = attempt == 0 ? 0.0f : 0.5f * TS_TILT_ANGLE;
  ts_vec3 axis = ts_scale(ts_tilt_axis(task, seed.normal, attempt - 1), sine);
  ts_quat turn_a = ts_q(1.0f - 0.5f * sine * sine, axis.x, axis.y, axis.z);
  ts_quat turn_b = ts_quat_inverse(ts_quat_mul(turn_a, turn_a));  // as a sees it
  pair.pos = ts_add(seed.pos, ts_rotate(turn_b, ts_sub(pair.pos, seed.pos)));
  pair.quat = ts_quat_mul(turn_b, pair.quat);
  if (!ts_gap_nearby(pair, &gap)) return seed;
  ts_convex_point point = ts_gap_point(&pair, gap);
  if (!(point.dist < task->margin)) return seed;
  point.pos = ts_add(seed.pos, ts_rotate(turn_a, ts_sub(point.pos, seed.pos)));
  point.normal = ts_rotate(turn_a, point.normal);
  return point;
}

// The deepest point of a level cap would wander round the rim and rock the cylinder, so the middle
// of the patch takes its place.
TS_FN bool ts_cap_lies_flat(const ts_convex_pair *pair, ts_vec3 normal) {
  bool on_b = pair->b.kind == TS_CORE_CYLINDER;
  ts_vec3 lean = ts_cross(on_b ? ts_quat_zaxis(pair->quat) : ts_axis(2), normal);
  return (on_b || pair->a.kind == TS_CORE_CYLINDER) &&
         ts_dot(lean, lean) < TS_LEVEL_CAP * TS_LEVEL_CAP;
}

// Packs the attempts, less those that failed or are too near an earlier one, and returns their
// count. As in MuJoCo, all take the first one's depth.
TS_FN int ts_convex_sift(const ts_convex_task *task, ts_convex_result *result) {
  ts_convex_point *points = result->point;
  float spacing =
      TS_TILT_SPACING * ts_min(ts_convex_rbound(&task->pair.a), ts_convex_rbound(&task->pair.b));
  int count = 1;
  TS_ROLLED
  for (int i = 1; i < TS_CONVEX_CONTACTS; i++) {
    ts_convex_point point = points[i];
    ts_vec3 moved = ts_sub(point.pos, result->seed.pos);
    bool distinct = ts_dot(moved, moved) > 0.0f;
    TS_ROLLED
    for (int k = 0; k < count; k++) {
      ts_vec3 apart = ts_sub(point.pos, points[k].pos);
      distinct = distinct && ts_dot(apart, apart) > spacing * spacing;
    }
    point.dist = points[0].dist;
    if (distinct) points[count++] = point;
  }
  if (count == TS_CONVEX_CONTACTS && ts_cap_lies_flat(&task->pair, points[0].normal)) {
    ts_vec3 sum =
        ts_add(ts_add(points[1].pos, points[2].pos), ts_add(points[3].pos, points[4].pos));
    points[0].pos = ts_scale(sum, 0.25f);
  }
  return count;
}

TS_FN ts_contact ts_convex_contact(const ts_convex_task *task, ts_convex_point point) {
  ts_vec3 normal = ts_rotate(task->quat, task->swapped ? ts_neg(point.normal) : point.normal);
  return ts_plain_contact(point.dist, ts_add(task->pos, ts_rotate(task->quat, point.pos)), normal);
}

#endif
