// A box against a box, by the separating axis test (SAT). The axis of least overlap, of the 15 that
// can separate them, gives one contact between two edges, or the corners of the polygon in which
// two faces overlap.
//
// That polygon has at most eight sides, each a piece of a side of one face. The work is split into
// four parts, which can go to four lanes. Part k clips side k of each face against the other face
// and gives the start of each piece, so no lane holds a list of corners.
#ifndef TS_ENGINE_COLLISION_BOX_BOX_H
#define TS_ENGINE_COLLISION_BOX_BOX_H

#include "engine/collision/local.h"

#define TS_BOX_BOX_PARTS 4

// Box b in the frame of box a.
typedef struct {
  ts_vec3 a, b;    // m, half sizes
  ts_vec3 centre;  // m
  ts_mat3 turn;    // b's axes are the columns
} ts_box_pair;

typedef struct {
  float dist;  // m, the separation along the axis; negative in overlap
  int index;   // a face: 0 to 2 of a, 3 to 5 of b. Two edges: 3 * a's axis + b's axis
} ts_box_axis;

// A contact's place in the frame of one of the boxes.
typedef struct {
  ts_vec3 pos;  // m
  float dist;   // m
} ts_box_point;

TS_FN ts_box_pair ts_box_pair_of(const ts_shape *a, const ts_shape *b) {
  ts_box_pair p = {a->size, b->size, ts_local_point(a, b->pos),
                   ts_quat_to_mat(ts_local_quat(a, b->quat))};
  return p;
}

// The components of v, starting from `first`.
TS_FN ts_vec3 ts_cycled(ts_vec3 v, int first) {
  return first == 0 ? v : first == 1 ? ts_v3(v.y, v.z, v.x) : ts_v3(v.z, v.x, v.y);
}

TS_FN ts_vec3 ts_mat_row(ts_mat3 m, int i) { return i == 0 ? m.x : i == 1 ? m.y : m.z; }

TS_FN void ts_offer_axes(ts_box_axis *best, int first, ts_vec3 dist) {
  TS_UNROLL
  for (int k = 0; k < 3; k++) {
    if (ts_pick(dist, k) > best->dist) {
      best->dist = ts_pick(dist, k);
      best->index = first + k;
    }
  }
}

TS_FN ts_box_axis ts_best_face_axis(const ts_box_pair *p) {
  ts_mat3 abs_turn = {ts_abs3(p->turn.x), ts_abs3(p->turn.y), ts_abs3(p->turn.z)};
  ts_vec3 from_b = ts_abs3(ts_mat_unapply(p->turn, p->centre));
  ts_box_axis best = {-INFINITY, 0};
  ts_offer_axes(&best, 0, ts_sub(ts_sub(ts_abs3(p->centre), p->a), ts_mat_apply(abs_turn, p->b)));
  ts_offer_axes(&best, 3, ts_sub(ts_sub(from_b, p->b), ts_mat_unapply(abs_turn, p->a)));
  return best;
}

// The best of the nine cross products of two edges. Each separation is reduced by `noise` (m) over
// the tangent of the angle between the edges, since rounding error grows as they come into line. So
// parallel edges never win.
TS_FN ts_box_axis ts_best_edge_axis(const ts_box_pair *p, float noise) {
  ts_box_axis best = {-INFINITY, 0};
  ts_vec3 a = p->a, c = p->centre, x = p->turn.x, y = p->turn.y, z = p->turn.z;
  TS_ROLLED
  for (int i = 0; i < 3; i++) {  // a's axes are relabelled so that its edge is along x
    ts_vec3 apart = ts_abs3(ts_add_scaled(ts_scale(y, c.z), z, -c.y));
    ts_vec3 extent = ts_add_scaled(ts_scale(ts_abs3(z), a.y), ts_abs3(y), a.z);
    ts_vec3 s = ts_abs3(x);
    extent = ts_add(extent, ts_v3(fmaf(p->b.y, s.z, p->b.z * s.y), fmaf(p->b.z, s.x, p->b.x * s.z),
                                  fmaf(p->b.x, s.y, p->b.y * s.x)));
    ts_vec3 separation = ts_sub(apart, extent), sine2 = ts_add(ts_times(y, y), ts_times(z, z));
    separation = ts_add_scaled(separation, s, -noise);
    ts_vec3 square =
        ts_times(separation, ts_abs3(separation));  // signed squares rank alike, and need no root
    ts_offer_axes(&best, 3 * i,
                  ts_v3(square.x / ts_max(sine2.x, 1e-14f), square.y / ts_max(sine2.y, 1e-14f),
                        square.z / ts_max(sine2.z, 1e-14f)));
    ts_vec3 old_x = x;
    x = y;
    y = z;
    z = old_x;
    a = ts_cycled(a, 1);
    c = ts_cycled(c, 1);
  }
  best.dist = ts_signed(sqrtf(fabsf(best.dist)), best.dist);
  return best;
}

// The middle of the edge along `axis` that lies farthest in a direction.
TS_FN ts_vec3 ts_box_edge_towards(ts_vec3 size, int axis, ts_vec3 way) {
  return ts_v3(axis == 0 ? 0.0f : ts_signed(size.x, way.x),
               axis == 1 ? 0.0f : ts_signed(size.y, way.y),
               axis == 2 ? 0.0f : ts_signed(size.z, way.z));
}

// `normal` points from a to b, in a's frame.
TS_FN ts_box_point ts_box_edge_point(const ts_box_pair *p, int i, int j, ts_vec3 normal) {
  ts_vec3 along_a = ts_axis(i), along_b = ts_column(p->turn, j);
  ts_vec3 on_a = ts_box_edge_towards(p->a, i, normal);
  ts_vec3 on_b = ts_box_edge_towards(p->b, j, ts_mat_unapply(p->turn, ts_neg(normal)));
  ts_vec3 between = ts_sub(ts_add(p->centre, ts_mat_apply(p->turn, on_b)), on_a);
  ts_vec3 across_b = ts_cross(along_b, normal);
  float half_a = ts_pick(p->a, i), half_b = ts_pick(p->b, j);
  float s = ts_clamp(ts_dot(between, across_b) / ts_pick(across_b, i), -half_a, half_a);
  float t = ts_clamp(ts_dot(ts_add_scaled(ts_neg(between), along_a, s), along_b), -half_b, half_b);
  ts_vec3 sum = ts_add_scaled(ts_add_scaled(between, along_b, t), along_a, s);
  ts_box_point point = {ts_add_scaled(on_a, sum, 0.5f), ts_dot(between, normal)};
  return point;
}

// Liang-Barsky clipping against one slab: narrows [span.x, span.y] to the t for which
// |from + t step| <= half.
TS_FN ts_vec2 ts_clip_span(ts_vec2 span, float from, float step, float half) {
  float inverse = 1.0f / ts_max(fabsf(step), TS_MINVAL), start = ts_signed(from, step);
  ts_vec2 clipped = {ts_max(span.x, (-half - start) * inverse),
                     ts_min(span.y, (half - start) * inverse)};
  return clipped;
}

// Two faces, in a frame where the reference face is the rectangle |x| <= half.x, |y| <= half.y at
// z = 0. The incident face has the corners centre +- u +- v, with u to v anticlockwise.
typedef struct {
  ts_vec3 half, centre, u, v;
} ts_face_pair;

// Where side `part` of each face starts to bound the overlap: a point on the incident face, with an
// infinite z if there is none. The incident face's sides are clipped to a slightly wider rectangle,
// so that equal, aligned faces give the four corners of one of them. The rectangle's own sides are
// moved out by less, so that rounding may duplicate a corner but cannot lose one.
TS_HOT_FN void ts_overlap_corners(const ts_face_pair *f, int part, float noise, ts_vec3 *first,
                                  ts_vec3 *second) {
  const ts_vec2 whole = {0.0f, 2.0f};
  float cx = part == 0 || part == 3 ? 1.0f : -1.0f, cy = part < 2 ? 1.0f : -1.0f;
  float dx = part & 1 ? 0.0f : -cx, dy = part & 1 ? -cy : 0.0f;

  ts_vec3 from = ts_add_scaled(ts_add_scaled(f->centre, f->u, cx), f->v, cy);
  ts_vec3 step = ts_add_scaled(ts_scale(f->u, dx), f->v, dy);
  ts_vec2 span = ts_clip_span(whole, from.x, step.x, fmaf(8.0f, noise, f->half.x));
  span = ts_clip_span(span, from.y, step.y, fmaf(8.0f, noise, f->half.y));
  *first = ts_add_scaled(from, step, span.x);
  if (!(span.x <= span.y)) first->z = INFINITY;

  float hx = fmaf(7.0f, noise, f->half.x), hy = fmaf(7.0f, noise, f->half.y);
  float x = fmaf(cx, hx, -f->centre.x), y = fmaf(cy, hy, -f->centre.y);
  float inverse = 1.0f / fmaf(f->u.x, f->v.y, -(f->u.y * f->v.x));
  float u = fmaf(x, f->v.y, -(y * f->v.x)) * inverse, v = fmaf(y, f->u.x, -(x * f->u.y)) * inverse;
  float du = fmaf(dx * hx, f->v.y, -(dy * hy * f->v.x)) * inverse;
  float dv = fmaf(dy * hy, f->u.x, -(dx * hx * f->u.y)) * inverse;
  span = ts_clip_span(ts_clip_span(whole, u, du, 1.0f), v, dv, 1.0f);
  *second =
      ts_add_scaled(ts_add_scaled(f->centre, f->u, fmaf(du, span.x, u)), f->v, fmaf(dv, span.x, v));
  if (!(span.x <= span.y)) second->z = INFINITY;
}

// The same pair, seen from b.
TS_FN ts_box_pair ts_box_pair_swapped(const ts_box_pair *p) {
  ts_box_pair swapped = {p->b,
                         p->a,
                         ts_neg(ts_mat_unapply(p->turn, p->centre)),
                         {ts_column(p->turn, 0), ts_column(p->turn, 1), ts_column(p->turn, 2)}};
  return swapped;
}

// The reference face, which is a's on `axis` and towards b, and the incident face, which is the one
// of b most nearly opposed to it. The frame is a's, cycled to put that axis last, and mirrored
// along it by `side`.
TS_FN ts_face_pair ts_facing(const ts_box_pair *p, int axis, float side) {
  int next = axis == 2 ? 0 : axis + 1;
  ts_vec3 z = ts_scale(ts_mat_row(p->turn, axis), side), tilt = ts_abs3(z);
  int after = tilt.x >= tilt.y && tilt.x >= tilt.z ? 1 : tilt.y >= tilt.z ? 2 : 0;
  ts_vec3 x = ts_cycled(ts_times(ts_mat_row(p->turn, next), p->b), after);
  ts_vec3 y = ts_cycled(ts_times(ts_mat_row(p->turn, next == 2 ? 0 : next + 1), p->b), after);
  z = ts_cycled(ts_times(z, p->b), after);
  ts_face_pair f = {ts_cycled(p->a, next), ts_cycled(p->centre, next), ts_v3(x.x, y.x, z.x),
                    ts_v3(x.y, y.y, z.y)};
  f.centre.z = fmaf(f.centre.z, side, -f.half.z);
  f.centre = ts_add_scaled(f.centre, ts_v3(x.z, y.z, z.z), ts_signed(-1.0f, z.z));
  if (f.u.x * f.v.y < f.u.y * f.v.x) f.v = ts_neg(f.v);
  return f;
}

// Whether two edges, and not the best face, give the contact. As in MuJoCo, a face whose normal is
// within 8 degrees of the edges' axis wins, unless the edges overlap by 5% less.
TS_FN bool ts_box_edges_win(float face_dist, float edge_dist, float cosine) {
  return edge_dist > (cosine > 0.99f ? fmaf(0.05f, fabsf(face_dist), face_dist) : face_dist);
}

// What may touch: two edges, or two faces, which the parts then clip. It is in the frame of the
// reference box, against whose face the other's is clipped.
typedef struct {
  bool by_faces;
  bool of_b;          // the reference box is b
  ts_vec3 normal;     // from a to b
  ts_box_point edge;  // with an infinite dist if no edges touch
  ts_face_pair faces;
  int axis;     // of the reference face's normal
  float side;   // the sign of that normal
  float noise;  // m, the expected rounding error
} ts_box_features;

// The separating axis test.
TS_FN ts_box_features ts_box_features_of(ts_box_pair p, float margin) {
  ts_vec3 zero = ts_zero3();
  ts_box_features f = {false, false, zero, {zero, INFINITY}, {zero, zero, zero, zero}, 0, 0, 0};
  ts_box_axis face = ts_best_face_axis(&p);
  if (!(face.dist <= margin)) return f;
  f.noise = 2e-7f * ts_dot(ts_add(p.a, p.b), ts_v3(1.0f, 1.0f, 1.0f));
  ts_box_axis edges = ts_best_edge_axis(&p, f.noise);
  if (!(edges.dist <= margin)) return f;

  bool of_b = face.index > 2;
  f.axis = of_b ? face.index - 3 : face.index;
  if (edges.dist > face.dist) {
    int i = edges.index / 3, j = edges.index % 3;
    ts_vec3 normal = ts_unit(ts_cross(ts_axis(i), ts_column(p.turn, j)));
    float cosine = fabsf(ts_dot(normal, of_b ? ts_column(p.turn, f.axis) : ts_axis(f.axis)));
    if (ts_box_edges_win(face.dist, edges.dist, cosine)) {
      f.normal = ts_scale(normal, ts_signed(1.0f, ts_dot(normal, p.centre)));
      f.edge = ts_box_edge_point(&p, i, j, f.normal);
      return f;
    }
  }

  if (of_b) p = ts_box_pair_swapped(&p);
  f.by_faces = true;
  f.of_b = of_b;
  f.side = ts_signed(1.0f, ts_pick(p.centre, f.axis));
  f.faces = ts_facing(&p, f.axis, f.side);
  f.normal = ts_scale(ts_axis(f.axis), of_b ? -f.side : f.side);
  return f;
}

// For a corner in ts_facing's frame.
TS_FN ts_box_point ts_box_face_point(const ts_box_features *f, ts_vec3 corner) {
  ts_vec3 half = f->faces.half;
  ts_vec3 pos = ts_v3(ts_clamp(corner.x, -half.x, half.x), ts_clamp(corner.y, -half.y, half.y),
                      f->side * fmaf(0.5f, corner.z, half.z));
  ts_box_point point = {ts_cycled(pos, 2 - f->axis), corner.z};
  return point;
}

// Gives a part's points within `margin`, and their number, which is at most two.
TS_HOT_FN int ts_box_part(const ts_box_features *f, float margin, int part, ts_box_point *first,
                          ts_box_point *second) {
  *first = *second = f->edge;
  if (!f->by_faces) return part == 0 && f->edge.dist <= margin;
  ts_vec3 one, two;
  ts_overlap_corners(&f->faces, part, f->noise, &one, &two);
  int count = (one.z <= margin) + (two.z <= margin);
  if (count > 0) *first = ts_box_face_point(f, one.z <= margin ? one : two);
  if (count > 1) *second = ts_box_face_point(f, two);
  return count;
}

#endif
