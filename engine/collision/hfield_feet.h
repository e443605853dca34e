// The feet of a geom that lies flat on one prism's top. On that prism's one deepest point it would
// rock and sink, so the feet in that top get contacts of their own.
#ifndef TS_ENGINE_COLLISION_HFIELD_FEET_H
#define TS_ENGINE_COLLISION_HFIELD_FEET_H

#include "engine/collision/hfield_convex.h"

#define TS_FOOT_TILT 0.05f  // rad; a foot is the lowest point of the geom when it leans this much

// Points of the geom's core, in the prism's coordinates: a stack that stays in registers.
typedef struct {
  ts_vec3 top, second, third, fourth;
  int count;
  int sunk;          // the feet under the top's plane, in the top or beside it
  float least_dist;  // m
} ts_feet;

TS_FN void ts_offer_foot(ts_feet *feet, const ts_field_prism *prism, ts_vec3 up, float radius,
                         ts_vec3 point) {
  float dist = ts_dot(up, point) - radius;
  feet->sunk += dist < 0.0f;
  if (!(dist < 0.0f && ts_under_top(prism, up, point))) return;
  feet->fourth = feet->third;
  feet->third = feet->second;
  feet->second = feet->top;
  feet->top = point;
  feet->count++;
  feet->least_dist = ts_min(dist, feet->least_dist);
}

TS_FN ts_contact ts_pop_foot(ts_feet *feet, ts_vec3 up, float radius) {
  float height = ts_dot(up, feet->top);
  ts_vec3 pos = ts_add_scaled(feet->top, up, -0.5f * (height + radius));
  feet->top = feet->second;
  feet->second = feet->third;
  feet->third = feet->fourth;
  return ts_plain_contact(height - radius, pos, up);
}

// The geom leans towards each diagonal of its own two most level axes, in turn.
TS_FN void ts_offer_solid_feet(ts_feet *feet, const ts_convex_pair *pair,
                               const ts_field_prism *prism, ts_vec3 up) {
  ts_vec3 down = ts_unrotate(pair->quat, ts_neg(up)), half = pair->b.half;
  int upright = ts_largest_axis(ts_abs3(down));
  ts_vec3 u = ts_axis((upright + 1) % 3), v = ts_axis((upright + 2) % 3);
  float spacing =
      6.0f * TS_FOOT_TILT *  // beyond what the lean alone moves a point on a curved side
      (pair->b.kind == TS_CORE_CYLINDER ? half.x : ts_min(half.x, ts_min(half.y, half.z)));
  ts_vec3 first = ts_zero3(), last = first;
  TS_ROLLED
  for (int k = 0; k < 4; k++) {
    uint32_t id;
    ts_vec3 way = ts_add_scaled(down, ts_add(u, v), TS_FOOT_TILT);
    ts_vec3 foot = ts_core_support(pair, &pair->b, way, false, &id);
    ts_vec3 to_first = ts_sub(foot, first), to_last = ts_sub(foot, last), old_u = u;
    u = v;
    v = ts_neg(old_u);
    float apart = ts_min(ts_dot(to_first, to_first), ts_dot(to_last, to_last));
    if (k > 0 && apart < spacing * spacing) continue;
    if (k == 0) first = foot;
    last = foot;
    ts_offer_foot(feet, prism, up, pair->b.radius, ts_add(pair->pos, ts_rotate(pair->quat, foot)));
  }
}

// Fills an empty stack, if the geom lies flat: with two feet in this top, or three in its plane.
TS_FN void ts_find_feet(ts_feet *feet, const ts_world *w, const ts_footprint *f, int type,
                        const ts_field_prism *prism, const ts_round *round, ts_vec3 up) {
  if (type == TS_GEOM_CAPSULE) {
    ts_offer_foot(feet, prism, up, round->radius, ts_round_at(round, round->half));
    ts_offer_foot(feet, prism, up, round->radius, ts_round_at(round, -round->half));
  } else if (ts_has(w->m, TS_FEATURE_CONVEX) && type >= TS_GEOM_CYLINDER) {
    ts_convex_pair pair = ts_prism_pair(w, f, prism, round->centre);
    ts_offer_solid_feet(feet, &pair, prism, up);
  }
  if (feet->count < 2 && feet->sunk < 3) feet->count = 0;
}

#endif
