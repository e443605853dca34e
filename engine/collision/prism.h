// One triangular prism of a height field, and its exact contact with a sphere or a capsule.
//
// A prism's walls are part of the surface only on the field's rim. Elsewhere they lie inside the
// ground, and never push.
#ifndef TS_ENGINE_COLLISION_PRISM_H
#define TS_ENGINE_COLLISION_PRISM_H

#include "engine/collision/round_solid.h"

// Coordinates have the field's axes, and any origin.
typedef struct {
  ts_vec3 a, b, c;  // m, the top, anticlockwise from above; c to a is the cell's diagonal
  float bottom;     // m
  uint32_t rim;     // bit 0: the wall under a to b is on the field's rim; bit 1: b to c
} ts_field_prism;

// The points centre + t axis for |t| <= half, grown by a radius. A sphere has half = 0.
typedef struct {
  ts_vec3 centre, axis;
  float half, radius;
} ts_round;

// From the nearest point of a triangle to the nearest point of a core.
typedef struct {
  ts_vec3 gap;
  float t;
} ts_approach;

TS_FN ts_vec3 ts_round_at(const ts_round *round, float t) {
  return ts_add_scaled(round->centre, round->axis, t);
}

TS_FN ts_vec3 ts_triangle_normal(ts_vec3 a, ts_vec3 b, ts_vec3 c) {
  ts_vec3 area = ts_cross(ts_sub(b, a), ts_sub(c, b));
  return ts_scale(area, 1.0f / ts_norm(area));
}

TS_FN ts_approach ts_edge_approach(const ts_round *round, ts_vec3 from, ts_vec3 to) {
  ts_vec3 edge = ts_sub(to, from), start = ts_sub(from, round->centre);
  ts_vec3 across = ts_cross(round->axis, edge);
  float length2 = ts_dot(edge, edge), along = ts_dot(round->axis, edge);
  // The small term in the divisor picks the core's middle when it is parallel to the edge.
  float t = ts_dot(ts_cross(start, edge), across) / fmaf(1e-12f, length2, ts_dot(across, across));
  t = ts_clamp(t, -round->half, round->half);
  float s = ts_clamp(fmaf(t, along, -ts_dot(start, edge)) / length2, 0.0f, 1.0f);
  ts_vec3 on_edge = ts_add_scaled(start, edge, s);
  t = ts_clamp(ts_dot(on_edge, round->axis), -round->half, round->half);
  ts_approach approach = {ts_add_scaled(ts_neg(on_edge), round->axis, t), t};
  return approach;
}

// For a core that does not cross the triangle, which is anticlockwise about its unit normal.
// `slack` (m) is the rounding of a coordinate.
TS_FN ts_approach ts_triangle_approach(const ts_round *round, ts_vec3 a, ts_vec3 b, ts_vec3 c,
                                       ts_vec3 normal, float slack) {
  float rise = ts_dot(normal, round->axis) * round->half;
  float t = fabsf(rise) < slack ? 0.0f : ts_signed(-round->half, rise);
  ts_vec3 lowest = ts_round_at(round, t);
  float height = ts_dot(normal, ts_sub(lowest, a)), least = INFINITY;
  ts_approach face = {ts_scale(normal, height), t}, best = face;
  bool over = height > 0.0f;
  TS_ROLLED
  for (int side = 0; side < 3; side++) {
    over &= ts_dot(ts_cross(ts_sub(b, a), ts_sub(lowest, a)), normal) >= 0.0f;
    ts_approach edge = ts_edge_approach(round, a, b);
    float square = ts_dot(edge.gap, edge.gap);
    if (square < least) {
      least = square;
      best = edge;
    }
    ts_vec3 old_a = a;
    a = b;
    b = c;
    c = old_a;
  }
  return over ? face : best;
}

// The horizontal normal of the wall under an edge of the top, as long as that edge's shadow.
TS_FN ts_vec3 ts_wall_normal(ts_vec3 from, ts_vec3 to) {
  return ts_v3(to.y - from.y, from.x - to.x, 0.0f);
}

// Narrows a span of the core to where it is behind a plane. Walls move out by `slack` (m), so that
// rounding leaves no crack between prisms.
TS_FN ts_vec2 ts_span_behind(ts_vec2 span, const ts_round *round, ts_vec3 origin, ts_vec3 normal,
                             float slack) {
  float pace = ts_dot(normal, round->axis), room = ts_dot(normal, ts_sub(origin, round->centre));
  float t = fmaf(slack, fabsf(normal.x) + fabsf(normal.y), room) / ts_max(fabsf(pace), 1e-20f);
  if (pace < 0.0f) {
    span.x = ts_max(span.x, -t);
  } else {
    span.y = ts_min(span.y, t);
  }
  return span;
}

// Takes the way out across a face, if it is shorter for this span of the core than `best`.
TS_FN void ts_offer_exit(ts_clearance *best, float *t, const ts_round *round, ts_vec2 span,
                         ts_vec3 origin, ts_vec3 outward) {
  float deepest = ts_dot(outward, round->axis) < 0.0f ? span.y : span.x;
  float dist = ts_dot(outward, ts_sub(ts_round_at(round, deepest), origin));
  if (dist > best->dist) {
    best->dist = dist;
    best->outward = outward;
    *t = deepest;
  }
}

// Whether the core is inside the prism, or nearly. If so, how deep its deepest point t lies.
TS_FN bool ts_prism_buries(const ts_field_prism *p, const ts_round *round, float slack,
                           ts_clearance *clear, float *t) {
  ts_vec2 span = {-round->half, round->half};
  span = ts_span_behind(span, round, p->a, ts_wall_normal(p->a, p->b), slack);
  span = ts_span_behind(span, round, p->b, ts_wall_normal(p->b, p->c), slack);
  span = ts_span_behind(span, round, p->c, ts_wall_normal(p->c, p->a), slack);
  span = ts_span_behind(span, round, ts_v3(0.0f, 0.0f, p->bottom), ts_v3(0.0f, 0.0f, -1.0f), slack);
  if (!(span.x <= span.y)) return false;
  clear->dist = -INFINITY;
  ts_offer_exit(clear, t, round, span, p->a, ts_triangle_normal(p->a, p->b, p->c));
  if (!(clear->dist < slack)) return false;
  uint32_t exits = p->rim | (round->centre.z < p->bottom ? 4U : 0U);
  TS_EACH_BIT (face, exits) {
    ts_vec3 wall = face ? ts_wall_normal(p->b, p->c) : ts_wall_normal(p->a, p->b);
    ts_offer_exit(clear, t, round, span, ts_v3(p->b.x, p->b.y, p->bottom),
                  face == 2 ? ts_v3(0.0f, 0.0f, -1.0f) : ts_unit(wall));
  }
  return clear->dist < slack;
}

// The nearest of the prism's bare faces to a core outside it; false if a hidden wall is nearer.
TS_FN bool ts_prism_nearest(const ts_field_prism *p, const ts_round *round, float slack,
                            ts_clearance *clear, float *t) {
  // Triangles: 0 is the top, 1 the bottom, 2 and 3 make the first wall, 4 and 5 the second.
  bool low = round->centre.z - round->half * fabsf(round->axis.z) < p->bottom;
  uint32_t bare = 1U | (low ? 2U : 0U) | (p->rim & 1U ? 12U : 0U) | (p->rim & 2U ? 48U : 0U);
  bool hidden = true;
  clear->dist = INFINITY;
  TS_EACH_BIT (face, bare) {
    ts_vec3 a = p->a, b = p->b, c = p->c;
    if (face == 1) {
      a = ts_v3(p->c.x, p->c.y, p->bottom);
      b.z = p->bottom;
      c = ts_v3(p->a.x, p->a.y, p->bottom);
    } else if (face > 1) {
      a = face < 4 ? p->a : p->b;
      ts_vec3 to = face < 4 ? p->b : p->c, foot = ts_v3(to.x, to.y, p->bottom);
      b = face & 1U ? foot : ts_v3(a.x, a.y, p->bottom);
      c = face & 1U ? to : foot;
    }
    ts_vec3 normal = ts_triangle_normal(a, b, c);
    ts_approach approach = ts_triangle_approach(round, a, b, c, normal, slack);
    if (face && !(ts_dot(approach.gap, normal) > 0.0f)) continue;  // seen from inside the ground
    ts_clearance mine;
    mine.outward = ts_direction(approach.gap, &mine.dist);
    if (mine.dist < clear->dist + (face && hidden ? slack : 0.0f)) {
      *clear = mine;
      *t = approach.t;
      hidden = mine.dist < slack || (face == 0 && mine.outward.z < 0.0f);
    }
  }
  return !hidden;
}

// The contact, in the prism's coordinates and pointing out of it, if the two overlap.
TS_FN bool ts_prism_round(const ts_field_prism *p, const ts_round *round, ts_contact *contact) {
  float slack =
            4e-7f * (round->half + round->radius + fabsf(p->a.x - p->c.x) + fabsf(p->a.y - p->c.y)),
        t = 0.0f;
  ts_clearance clear = {0.0f, {0.0f, 0.0f, 1.0f}};
  bool found =
      ts_prism_buries(p, round, slack, &clear, &t) || ts_prism_nearest(p, round, slack, &clear, &t);
  ts_vec3 pos =
      ts_add_scaled(ts_round_at(round, t), clear.outward, -0.5f * (clear.dist + round->radius));
  *contact = ts_plain_contact(clear.dist - round->radius, pos, clear.outward);
  return found && contact->dist < 0.0f;
}

#endif
