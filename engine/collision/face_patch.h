// Up to four contacts between two boxes or hulls, from the faces at their deepest point. One warp's
// work. A face is clipped against a face, or an edge against a face, when they are nearly parallel.
#ifndef TS_ENGINE_COLLISION_FACE_PATCH_H
#define TS_ENGINE_COLLISION_FACE_PATCH_H

#include "engine/collision/epa.h"
#include "engine/collision/polygon.h"

// About five degrees, where MuJoCo too goes from one contact to several.
#define TS_PARALLEL_COSINE 0.996f
#define TS_PARALLEL_SINE 0.0888f

#define TS_PATCH_FACES TS_HULL_CORNERS  // looked at around one vertex

typedef struct {
  ts_vec4 face[2][TS_PATCH_FACES];  // outward normals in a's frame, with the face's number in w
  ts_vec3 polygon[2][TS_POLYGON_POINTS];
} ts_patch_scratch;

// The vertex, edge or face with which one shape meets the other. A box is the unit cube, stretched.
typedef struct {
  bool on_b;
  ts_vec3 stretch;
  int vertex[3];  // in hull_vert; the first `order` differ, and the rest repeat them
  int order;      // 1, 2 or 3
  int faces;      // that hold all the vertices, listed in the scratch
} ts_feature;

TS_FN ts_vec3 ts_feature_turn(const ts_convex_pair *pair, const ts_feature *feature, ts_vec3 v) {
  return feature->on_b ? ts_rotate(pair->quat, v) : v;
}

TS_FN ts_vec3 ts_feature_point(const ts_tables *m, const ts_convex_pair *pair,
                               const ts_feature *feature, int vertex) {
  ts_vec3 point = ts_times(ts_xyz(m->hull_vert[vertex]), feature->stretch);
  return feature->on_b ? ts_add(pair->pos, ts_rotate(pair->quat, point)) : point;
}

TS_FN bool ts_vertex_on_face(const ts_tables *m, int vertex, int face) {
  bool found = false;
  TS_ROLLED
  for (int i = m->hull_fanadr[vertex]; i < m->hull_fanadr[vertex + 1]; i++) {
    found |= m->hull_fan_face[i] == face;
  }
  return found;
}

// `base` is the shape's first vertex in hull_vert.
TS_FN ts_feature ts_find_feature(const ts_tables *m, const ts_convex_pair *pair, bool on_b,
                                 int base, const uint32_t *ids, ts_vec4 *faces) {
  int shift = on_b ? 16 : 0;
  int p = (int)(ids[0] >> shift & 0xffff), q = (int)(ids[1] >> shift & 0xffff);
  int r = (int)(ids[2] >> shift & 0xffff);
  ts_vec3 half = on_b ? pair->b.half : pair->a.half;
  ts_feature feature = {on_b,
                        base == 0 ? half : ts_v3(1.0f, 1.0f, 1.0f),
                        {base + p, base + (q == p ? r : q), base + r},
                        1 + (q != p) + (r != p && r != q),
                        0};
  int first = m->hull_fanadr[feature.vertex[0]];
  int count = m->hull_fanadr[feature.vertex[0] + 1] - first, found = 0;
  TS_WARP_SCAN (i, count) {
    int face = i < count ? m->hull_fan_face[first + i] : 0;
    bool holds = i < count;
    TS_ROLLED
    for (int k = 1; k < feature.order; k++) {
      holds = holds && ts_vertex_on_face(m, k == 1 ? feature.vertex[1] : feature.vertex[2], face);
    }
    int place = ts_warp_claim_one(&found, holds);
    if (!holds || place >= TS_PATCH_FACES) continue;
    ts_vec3 normal = ts_feature_turn(pair, &feature, ts_xyz(m->hull_face_normal[face]));
    faces[place] = ts_v4(normal.x, normal.y, normal.z, ts_bits_float((uint32_t)face));
  }
  feature.faces = ts_imin(found, TS_PATCH_FACES);
  return feature;
}

// The first pair of opposed faces, as place in the first list * 32 + place in the second, or -1.
TS_FN int ts_opposed_faces(const ts_patch_scratch *scratch, int first_count, int second_count) {
  ts_best best = ts_best_none();
  TS_REDUCE (k, first_count * second_count) {
    int i = k / second_count, j = k - i * second_count;
    float cosine = -ts_dot(ts_xyz(scratch->face[0][i]), ts_xyz(scratch->face[1][j]));
    if (cosine > TS_PARALLEL_COSINE) ts_best_offer(&best, i * TS_PATCH_FACES + j, 0.0f);
  }
  return ts_best_total(best).index;
}

// Finds the first of `faces` that an edge of the feature lies along. Returns its place in that list
// or -1, and the vertex at the edge's far end.
TS_FN int ts_face_along_edge(const ts_tables *m, const ts_convex_pair *pair,
                             const ts_feature *feature, const ts_vec4 *faces, int count, int *end) {
  int fan = m->hull_fanadr[feature->vertex[0]];
  int edges = feature->order == 2 ? 1 : m->hull_fanadr[feature->vertex[0] + 1] - fan;
  ts_vec3 start = ts_xyz(m->hull_vert[feature->vertex[0]]);
  ts_best best = ts_best_none();
  TS_REDUCE (k, count * edges) {
    int face = k / edges, edge = k - face * edges;
    int far = feature->order == 2 ? feature->vertex[1] : m->hull_fan_vert[fan + edge];
    ts_vec3 along = ts_times(ts_sub(ts_xyz(m->hull_vert[far]), start), feature->stretch);
    float rise = ts_dot(ts_feature_turn(pair, feature, along), ts_xyz(faces[face]));
    bool level = rise * rise < TS_PARALLEL_SINE * TS_PARALLEL_SINE * ts_dot(along, along);
    if (level) ts_best_offer(&best, edge + (face << 16), 0.0f);
  }
  int index = ts_best_total(best).index;
  if (index < 0) return -1;
  *end = feature->order == 2 ? feature->vertex[1] : m->hull_fan_vert[fan + (index & 0xffff)];
  return index >> 16;
}

// A face of one shape, and the face or edge of the other that lies on it.
typedef struct {
  ts_feature floor, guest;
  ts_vec4 floor_face;
  int guest_face;  // or -1 for the edge from the guest's first vertex to `edge_end`
  int edge_end;
  ts_vec3 normal;  // of the contacts, from the first geom to the second
} ts_flat_pair;

// Which face is the floor and which gives the normal follow MuJoCo, so the geoms' order matters.
TS_FN bool ts_find_flat_pair(const ts_tables *m, const ts_convex_pair *pair, ts_feature first,
                             ts_feature second, const ts_patch_scratch *scratch,
                             ts_flat_pair *flat) {
  int opposed = ts_opposed_faces(scratch, first.faces, second.faces);
  bool on_second = opposed < 0 && first.order <= second.order;
  flat->floor = on_second ? second : first;
  flat->guest = on_second ? first : second;
  if (opposed >= 0) {
    ts_vec4 guest_face = scratch->face[1][opposed % TS_PATCH_FACES];
    flat->floor_face = scratch->face[0][opposed / TS_PATCH_FACES];
    flat->guest_face = (int)ts_float_bits(guest_face.w);
    flat->edge_end = 0;
    flat->normal = ts_neg(ts_xyz(guest_face));
    return true;
  }
  if (flat->guest.order == 3) return false;
  const ts_vec4 *faces = scratch->face[on_second];
  int place = ts_face_along_edge(m, pair, &flat->guest, faces, flat->floor.faces, &flat->edge_end);
  if (place < 0) return false;
  flat->floor_face = faces[place];
  flat->guest_face = -1;
  flat->normal = ts_scale(ts_xyz(faces[place]), on_second ? -1.0f : 1.0f);
  return true;
}

// Clips the guest to the floor's outline and keeps what lies below the floor. An edge is a polygon
// of two corners, so a cut through it counts twice, as in MuJoCo.
TS_FN const ts_vec3 *ts_clip_guest(const ts_tables *m, const ts_convex_pair *pair,
                                   const ts_flat_pair *flat, ts_patch_scratch *scratch, int *count,
                                   ts_vec3 *origin) {
  const int *guest = m->hull_corneradr + ts_imax(flat->guest_face, 0);
  const int *outline = m->hull_corneradr + ts_float_bits(flat->floor_face.w);
  int points = flat->guest_face < 0 ? 2 : guest[1] - guest[0], sides = outline[1] - outline[0];
  ts_vec3 up = ts_xyz(flat->floor_face);
  ts_warp_barrier();  // the outline takes the place of the face lists
  ts_vec4 *corner = scratch->face[0];
  TS_WARP_FOR (i, points) {
    int vertex = flat->guest_face >= 0 ? m->hull_corner[guest[0] + i]
                 : i == 0              ? flat->guest.vertex[0]
                                       : flat->edge_end;
    scratch->polygon[0][i] = ts_feature_point(m, pair, &flat->guest, vertex);
  }
  TS_WARP_FOR (i, sides) {
    ts_vec3 p = ts_feature_point(m, pair, &flat->floor, m->hull_corner[outline[0] + i]);
    corner[i] = ts_v4(p.x, p.y, p.z, 0.0f);
  }
  float size = ts_norm(pair->b.half);
  TS_ROLLED
  for (int side = 0; side <= sides; side++) {  // the floor itself is the last plane
    bool wall = side < sides;
    ts_vec3 from = ts_xyz(corner[wall ? side : 0]);
    ts_vec3 outward = ts_cross(up, ts_sub(ts_xyz(corner[side + 1 < sides ? side + 1 : 0]), from));
    ts_vec3 reach = ts_abs3(outward);  // the slack spares corners that are on a wall, to rounding
    float slack = wall ? 2e-6f * size * (reach.x + reach.y + reach.z) : 0.0f;
    points = ts_trim_polygon(scratch->polygon[side & 1], points, from, wall ? outward : up, slack,
                             wall, scratch->polygon[~side & 1]);
  }
  *count = points;
  *origin = ts_xyz(corner[0]);
  return scratch->polygon[~sides & 1];
}

// Writes the contacts in a's frame, with normals from a to b, and returns how many: 0 when nothing
// lies flat. `swapped` says that b is the first geom; the bases are each shape's first vertex.
TS_FN int ts_face_patch(const ts_tables *m, const ts_convex_pair *pair, bool swapped, int base_a,
                        int base_b, const uint32_t *ids, ts_patch_scratch *scratch,
                        ts_convex_point *out) {
  ts_feature first =
      ts_find_feature(m, pair, swapped, swapped ? base_b : base_a, ids, scratch->face[0]);
  ts_feature second =
      ts_find_feature(m, pair, !swapped, swapped ? base_a : base_b, ids, scratch->face[1]);
  ts_flat_pair flat;
  if (!ts_find_flat_pair(m, pair, first, second, scratch, &flat)) return 0;
  int count, most = flat.guest_face < 0 ? 2 : 4;
  ts_vec3 origin, up = ts_xyz(flat.floor_face);
  const ts_vec3 *points = ts_clip_guest(m, pair, &flat, scratch, &count, &origin);
  uint32_t chosen = count > most ? ts_choose_corners(points, count, up, most) : 0x03020100U;
  count = ts_imin(count, most);
  ts_vec3 normal = swapped ? ts_neg(flat.normal) : flat.normal;
  TS_WARP_FOR (i, count) {
    ts_vec3 point = points[chosen >> 8 * i & 255];
    float dist = ts_dot(ts_sub(point, origin), up);
    out[i].dist = dist;
    out[i].pos = ts_add_scaled(point, normal, (flat.floor.on_b ? 0.5f : -0.5f) * dist);
    out[i].normal = normal;
  }
  return count;
}

#endif
