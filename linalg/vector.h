// Three-vectors, rotation matrices and quaternions, passed by value so that they stay in registers.
#ifndef TS_LINALG_VECTOR_H
#define TS_LINALG_VECTOR_H

#include "linalg/scalar.h"

#define TS_ALIGNED(bytes) __attribute__((aligned(bytes), may_alias))

typedef struct TS_ALIGNED(8) {
  float x, y;
} ts_vec2;

typedef struct TS_ALIGNED(4) {
  float x, y, z;
} ts_vec3;

typedef struct TS_ALIGNED(16) {
  float x, y, z, w;
} ts_vec4;

typedef struct TS_ALIGNED(16) {
  float w, x, y, z;
} ts_quat;

typedef struct TS_ALIGNED(4) {
  ts_vec3 x, y, z;  // rows, so the layout is MuJoCo's
} ts_mat3;

TS_FN ts_vec3 ts_v3(float x, float y, float z) {
  ts_vec3 v = {x, y, z};
  return v;
}

TS_FN ts_vec4 ts_v4(float x, float y, float z, float w) {
  ts_vec4 v = {x, y, z, w};
  return v;
}

TS_FN ts_vec3 ts_zero3(void) { return ts_v3(0.0f, 0.0f, 0.0f); }
TS_FN ts_vec3 ts_xyz(ts_vec4 v) { return ts_v3(v.x, v.y, v.z); }
TS_FN ts_vec3 ts_load3(const float *p) { return ts_v3(p[0], p[1], p[2]); }
TS_FN float ts_pick(ts_vec3 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }
TS_FN ts_vec3 ts_axis(int axis) {
  return ts_v3(axis == 0 ? 1.0f : 0.0f, axis == 1 ? 1.0f : 0.0f, axis == 2 ? 1.0f : 0.0f);
}

TS_FN void ts_store3(float *p, ts_vec3 v) {
  p[0] = v.x;
  p[1] = v.y;
  p[2] = v.z;
}

TS_FN ts_vec3 ts_add(ts_vec3 a, ts_vec3 b) { return ts_v3(a.x + b.x, a.y + b.y, a.z + b.z); }
TS_FN ts_vec3 ts_sub(ts_vec3 a, ts_vec3 b) { return ts_v3(a.x - b.x, a.y - b.y, a.z - b.z); }
TS_FN ts_vec3 ts_neg(ts_vec3 a) { return ts_v3(-a.x, -a.y, -a.z); }
TS_FN ts_vec3 ts_scale(ts_vec3 a, float s) { return ts_v3(a.x * s, a.y * s, a.z * s); }
TS_FN ts_vec3 ts_times(ts_vec3 a, ts_vec3 b) { return ts_v3(a.x * b.x, a.y * b.y, a.z * b.z); }
TS_FN ts_vec3 ts_abs3(ts_vec3 a) { return ts_v3(fabsf(a.x), fabsf(a.y), fabsf(a.z)); }
TS_FN int ts_largest_axis(ts_vec3 v) { return v.x >= v.y && v.x >= v.z ? 0 : v.y >= v.z ? 1 : 2; }
TS_FN float ts_largest_part(ts_vec3 v) { return ts_max(ts_max(v.x, v.y), v.z); }

// a + b * s
TS_FN ts_vec3 ts_add_scaled(ts_vec3 a, ts_vec3 b, float s) {
  return ts_v3(fmaf(b.x, s, a.x), fmaf(b.y, s, a.y), fmaf(b.z, s, a.z));
}

TS_FN float ts_dot(ts_vec3 a, ts_vec3 b) { return fmaf(a.z, b.z, fmaf(a.y, b.y, a.x * b.x)); }
TS_FN float ts_norm(ts_vec3 a) { return sqrtf(ts_dot(a, a)); }

// sum + a . b
TS_FN float ts_add_dot4(float sum, ts_vec4 a, ts_vec4 b) {
  return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

TS_FN ts_vec4 ts_times4(ts_vec4 a, ts_vec4 b) {
  return ts_v4(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w);
}

TS_FN ts_vec4 ts_add_scaled4(ts_vec4 sum, ts_vec4 j, float s) {
  return ts_v4(fmaf(j.x, s, sum.x), fmaf(j.y, s, sum.y), fmaf(j.z, s, sum.z), fmaf(j.w, s, sum.w));
}

TS_FN ts_vec3 ts_cross(ts_vec3 a, ts_vec3 b) {
  return ts_v3(fmaf(a.y, b.z, -(a.z * b.y)), fmaf(a.z, b.x, -(a.x * b.z)),
               fmaf(a.x, b.y, -(a.y * b.x)));
}

// sum + a x b
TS_FN ts_vec3 ts_add_cross(ts_vec3 sum, ts_vec3 a, ts_vec3 b) {
  return ts_v3(fmaf(a.y, b.z, fmaf(-a.z, b.y, sum.x)), fmaf(a.z, b.x, fmaf(-a.x, b.z, sum.y)),
               fmaf(a.x, b.y, fmaf(-a.y, b.x, sum.z)));
}

// The direction of a and its length. A vanishing vector points along x, as in MuJoCo.
TS_FN ts_vec3 ts_direction(ts_vec3 a, float *length) {
  *length = ts_norm(a);
  return *length < TS_MINVAL ? ts_axis(0) : ts_scale(a, 1.0f / *length);
}

TS_FN ts_vec3 ts_unit(ts_vec3 a) {
  float length;
  return ts_direction(a, &length);
}

TS_FN ts_vec3 ts_column(ts_mat3 m, int axis) {
  return ts_v3(ts_pick(m.x, axis), ts_pick(m.y, axis), ts_pick(m.z, axis));
}

// m v
TS_FN ts_vec3 ts_mat_apply(ts_mat3 m, ts_vec3 v) {
  return ts_v3(ts_dot(m.x, v), ts_dot(m.y, v), ts_dot(m.z, v));
}

// m' v
TS_FN ts_vec3 ts_mat_unapply(ts_mat3 m, ts_vec3 v) {
  return ts_add_scaled(ts_add_scaled(ts_scale(m.x, v.x), m.y, v.y), m.z, v.z);
}

TS_FN ts_quat ts_q(float w, float x, float y, float z) {
  ts_quat q = {w, x, y, z};
  return q;
}

TS_FN ts_quat ts_quat_identity(void) { return ts_q(1.0f, 0.0f, 0.0f, 0.0f); }
TS_FN ts_quat ts_quat_load(const float *p) { return ts_q(p[0], p[1], p[2], p[3]); }
TS_FN ts_quat ts_quat_inverse(ts_quat q) { return ts_q(q.w, -q.x, -q.y, -q.z); }
TS_FN ts_vec3 ts_quat_vector(ts_quat q) { return ts_v3(q.x, q.y, q.z); }

TS_FN void ts_quat_store(float *p, ts_quat q) {
  p[0] = q.w;
  ts_store3(p + 1, ts_quat_vector(q));
}

TS_FN ts_quat ts_quat_mul(ts_quat a, ts_quat b) {
  return ts_q(fmaf(a.w, b.w, -fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z))),
              fmaf(a.w, b.x, fmaf(a.x, b.w, fmaf(a.y, b.z, -(a.z * b.y)))),
              fmaf(a.w, b.y, fmaf(a.y, b.w, fmaf(a.z, b.x, -(a.x * b.z)))),
              fmaf(a.w, b.z, fmaf(a.z, b.w, fmaf(a.x, b.y, -(a.y * b.x)))));
}

// A vanishing quaternion becomes the identity, as in MuJoCo.
TS_FN ts_quat ts_quat_unit(ts_quat q) {
  float length = sqrtf(fmaf(q.w, q.w, ts_dot(ts_quat_vector(q), ts_quat_vector(q))));
  if (length < TS_MINVAL) return ts_quat_identity();
  float s = 1.0f / length;
  return ts_q(q.w * s, q.x * s, q.y * s, q.z * s);
}

TS_FN ts_vec3 ts_rotate(ts_quat q, ts_vec3 v) {
  ts_vec3 u = ts_quat_vector(q);
  return ts_add_scaled(v, ts_cross(u, ts_add_cross(ts_scale(v, q.w), u, v)), 2.0f);
}

TS_FN ts_vec3 ts_unrotate(ts_quat q, ts_vec3 v) { return ts_rotate(ts_quat_inverse(q), v); }

TS_FN ts_mat3 ts_quat_to_mat(ts_quat q) {
  float x = 2.0f * q.x, y = 2.0f * q.y, z = 2.0f * q.z;
  float wx = q.w * x, wy = q.w * y, wz = q.w * z;
  ts_mat3 m = {{1.0f - fmaf(q.y, y, q.z * z), fmaf(q.x, y, -wz), fmaf(q.x, z, wy)},
               {fmaf(q.x, y, wz), 1.0f - fmaf(q.x, x, q.z * z), fmaf(q.y, z, -wx)},
               {fmaf(q.x, z, -wy), fmaf(q.y, z, wx), 1.0f - fmaf(q.x, x, q.y * y)}};
  return m;
}

TS_FN ts_vec3 ts_quat_zaxis(ts_quat q) { return ts_column(ts_quat_to_mat(q), 2); }

// A rotation of `angle` radians about a unit axis.
TS_FN ts_quat ts_quat_turn(ts_vec3 axis, float angle) {
  float s, c;
  ts_sincos(0.5f * angle, &s, &c);
  return ts_q(c, axis.x * s, axis.y * s, axis.z * s);
}

// The rotation vector of q: axis times angle, the short way round.
TS_COLD_FN ts_vec3 ts_quat_log(ts_quat q) {
  float sine;
  ts_vec3 axis = ts_direction(ts_quat_vector(q), &sine);
  float angle = 2.0f * ts_atan2(sine, fabsf(q.w));
  return ts_scale(axis, q.w < 0.0f ? -angle : angle);
}

typedef struct {
  ts_vec3 pos;
  ts_quat quat;
} ts_pose;

// The quaternion of a rotation vector.
TS_COLD_FN ts_quat ts_quat_exp(ts_vec3 turn) {
  float angle;
  ts_vec3 axis = ts_direction(turn, &angle);
  return ts_quat_turn(axis, angle);
}

TS_FN ts_pose ts_pose_of(ts_vec3 pos, ts_quat quat) {
  ts_pose pose = {pos, quat};
  return pose;
}

// `inner`, which is given in the frame of `outer`, in the frame that `outer` is given in.
TS_FN ts_pose ts_compose(ts_pose outer, ts_pose inner) {
  return ts_pose_of(ts_add(outer.pos, ts_rotate(outer.quat, inner.pos)),
                    ts_quat_mul(outer.quat, inner.quat));
}

#endif
