// Convex polygons in a warp's scratch: trimming them, and choosing the corners that stand for them.
#ifndef TS_ENGINE_COLLISION_POLYGON_H
#define TS_ENGINE_COLLISION_POLYGON_H

#include "linalg/vector.h"
#include "models/kinds.h"

#define TS_POLYGON_POINTS (2 * TS_HULL_CORNERS)  // the overlap of two faces has no more

// Keeps the part of a polygon where (p - origin) . outward <= slack. Without `cut`, it only drops
// the corners outside. Returns the new count. A cut moves the list's start on by one corner.
TS_FN int ts_trim_polygon(const ts_vec3 *from, int count, ts_vec3 origin, ts_vec3 outward,
                          float slack, bool cut, ts_vec3 *to) {
  int kept = 0;
  TS_WARP_SCAN (i, count) {
    ts_vec3 p = from[ts_imin(i, count - 1)], q = cut ? from[i + 1 < count ? i + 1 : 0] : p;
    float out_p = ts_dot(ts_sub(p, origin), outward), out_q = ts_dot(ts_sub(q, origin), outward);
    bool keeps = i < count && out_q <= slack;
    bool crosses = i < count && cut && (out_p <= slack) != keeps;
    int place = ts_warp_claim(&kept, keeps + crosses);
    if (place + keeps + crosses > TS_POLYGON_POINTS) continue;
    if (crosses) {
      to[place] = ts_add_scaled(p, ts_sub(q, p), ts_clamp(out_p / (out_p - out_q), 0.0f, 1.0f));
    }
    if (keeps) to[place + crosses] = q;
  }
  return kept > TS_POLYGON_POINTS ? 0 : kept;
}

// Picks `wanted` (2 or 4) well-spread points, and returns their places, a byte each: two far apart,
// and then those that add most area. Depth plays no part, or the choice would flicker at rest.
TS_FN uint32_t ts_spread_points(const ts_vec3 *points, int count, ts_vec3 normal, int wanted) {
  ts_vec3 a = points[0], b = a, c = a;
  uint32_t chosen = 0xffffffffU;
  TS_ROLLED
  for (int k = 0; k < wanted; k++) {
    ts_best best = ts_best_none();
    float winding = ts_dot(ts_cross(ts_sub(b, a), ts_sub(c, a)), normal) < 0.0f ? 1.0f : -1.0f;
    TS_REDUCE (i, count) {
      ts_vec3 pa = ts_sub(a, points[i]), pb = ts_sub(b, points[i]), pc = ts_sub(c, points[i]);
      float ab = ts_dot(ts_cross(pa, pb), normal), bc = ts_dot(ts_cross(pb, pc), normal);
      float added = ts_max(winding * ab, winding * bc);
      added = ts_max(added, winding * ts_dot(ts_cross(pc, pa), normal));
      float merit = k < 2 ? ts_dot(pa, pa) : k == 2 ? fabsf(ab) : added;
      uint32_t place = (uint32_t)i;
      bool taken =
          place == (chosen & 255) || place == (chosen >> 8 & 255) || place == (chosen >> 16 & 255);
      if (!taken) ts_best_offer(&best, i, merit);
    }
    int pick = ts_imax(ts_best_total(best).index, 0);
    chosen = chosen << 8 | (uint32_t)pick;
    if (k == 0) a = points[pick];
    if (k == 1) b = points[pick];
    if (k == 2) c = points[pick];
  }
  return chosen;
}

// Four corners are named by their places, a byte each. This is the square of the cross product of
// the chord between the first two with the chord between the last two.
TS_FN float ts_chords_span(const ts_vec3 *points, uint32_t corners) {
  ts_vec3 span = ts_cross(ts_sub(points[corners & 255], points[corners >> 8 & 255]),
                          ts_sub(points[corners >> 16 & 255], points[corners >> 24]));
  return ts_dot(span, span);
}

// Four times the square of the area within four corners, in whatever order they come.
TS_FN float ts_quad_span(const ts_vec3 *points, uint32_t corners) {
  float span = 0.0f;
  TS_ROLLED
  for (int pairing = 0; pairing < 3; pairing++) {
    span = ts_max(span, ts_chords_span(points, corners));
    corners = (corners & 255) | (corners >> 8 & 0xffff00U) | (corners & 0xff00U) << 16;
  }
  return span;
}

TS_FN uint32_t ts_advance_corner(uint32_t corners, int which, int count) {
  uint32_t place = corners >> 8 * which & 255;
  return (int)place + 1 < count ? corners + (1U << 8 * which) : corners - (place << 8 * which);
}

// Starts from the first four corners, and walks each round the polygon while ts_chords_span grows.
// This arrives at the four that MuJoCo reports, which may crowd one end of the polygon.
TS_FN uint32_t ts_walk_corners(const ts_vec3 *points, int count) {
  uint32_t corners = 0x03020100U, best = corners;
  float span = ts_chords_span(points, corners);
  TS_ROLLED
  for (int step = 0, lap = 0, which = 3; lap < count && step < 8 * count; step++) {
    uint32_t next = ts_advance_corner(corners, which, count);
    float wider = ts_chords_span(points, next);
    if (wider > span) {
      span = wider;
      best = corners = next;
      which = ts_imin(which, 2);
    } else if (which < 3) {
      which = which == 2 ? 1 : 3;
    } else {  // the first corner moves on, after pushing ahead of it any that it has caught
      TS_ROLLED
      for (int k = 1; k < 4 && (corners >> 8 * k & 255) == (corners >> 8 * (k - 1) & 255); k++) {
        corners = ts_advance_corner(corners, k, count);
      }
      corners = ts_advance_corner(corners, 0, count);
      lap++;
    }
  }
  return best;
}

// Picks `wanted` (2 or 4) of more corners than that. A body at rest on MuJoCo's four is not at rest
// on any others, so those are taken unless they give under half the support of well-spread ones.
TS_FN uint32_t ts_choose_corners(const ts_vec3 *points, int count, ts_vec3 normal, int wanted) {
  uint32_t spread = ts_spread_points(points, count, normal, wanted);
  if (wanted < 4) return spread;
  uint32_t walked = ts_walk_corners(points, count);
  return ts_quad_span(points, walked) >= 0.25f * ts_quad_span(points, spread) ? walked : spread;
}

#endif
