// Transforms between the world's frame and a geom's. In the geom's frame, rounding error scales
// with the geoms' size and not with their distance from the origin.
#ifndef TS_ENGINE_COLLISION_LOCAL_H
#define TS_ENGINE_COLLISION_LOCAL_H

#include "engine/collision/shape.h"

// x, negated where `like` is negative. Either zero counts as positive.
TS_FN float ts_signed(float x, float like) { return like < 0.0f ? -x : x; }

TS_FN ts_vec3 ts_local_point(const ts_shape *frame, ts_vec3 point) {
  return ts_unrotate(frame->quat, ts_sub(point, frame->pos));
}

TS_FN ts_quat ts_local_quat(const ts_shape *frame, ts_quat quat) {
  return ts_quat_mul(ts_quat_inverse(frame->quat), quat);
}

TS_FN ts_contact ts_plain_contact(float dist, ts_vec3 pos, ts_vec3 normal) {
  ts_contact contact = {dist, pos, normal, {0.0f, 0.0f, 0.0f}};
  return contact;
}

TS_FN ts_contact ts_world_contact(const ts_shape *frame, float dist, ts_vec3 pos, ts_vec3 normal) {
  return ts_plain_contact(dist, ts_add(frame->pos, ts_rotate(frame->quat, pos)),
                          ts_rotate(frame->quat, normal));
}

// Moves those of two contacts that are within `margin` to the front, and counts them.
TS_FN int ts_keep_near(ts_contact *first, const ts_contact *second, float margin) {
  int count = (first->dist <= margin) + (second->dist <= margin);
  if (!(first->dist <= margin)) *first = *second;
  return count;
}

#endif
