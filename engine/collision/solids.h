// Schedules the closed-form pairs that have an ellipsoid, a cylinder or a box over a team's lanes.
#ifndef TS_ENGINE_COLLISION_SOLIDS_H
#define TS_ENGINE_COLLISION_SOLIDS_H

#include "engine/collision/box_box.h"
#include "engine/collision/broad.h"
#include "engine/collision/plane_solid.h"
#include "engine/collision/round_solid.h"

// A specialised kernel has no code for a type that begins none of its model's pairs.
TS_FN bool ts_begins_with(const ts_tables *m, const ts_shape *a, int type) {
  return m->solid_partners >> type & 1 && a->type == type;
}

TS_FN int ts_solid_contacts(const ts_tables *m, const ts_shape *a, const ts_shape *b, float margin,
                            int part, ts_contact *first, ts_contact *second) {
  if (ts_begins_with(m, a, TS_GEOM_PLANE)) return ts_plane_solid(a, b, margin, part, first, second);
  if (ts_begins_with(m, a, TS_GEOM_SPHERE)) return ts_sphere_solid(a, b, margin, first);
  if (ts_begins_with(m, a, TS_GEOM_CAPSULE)) return ts_capsule_box(a, b, margin, first, second);
  return 0;
}

TS_FN void ts_collide_solids(const ts_world *w, ts_contact_writer *writer) {
  for (ts_near near = ts_near_begin(w, TS_PAIR_SOLID); ts_near_next(w, &near);) {
    TS_SCAN (i, near.count) {
      ts_pair pair = ts_near_pair(w, &near, i);
      ts_shape a = ts_shape_of(w, pair.geom1), b = ts_shape_of(w, pair.geom2);
      ts_contact first = ts_plain_contact(0.0f, a.pos, a.pos), second = first;
      int count =
          ts_solid_contacts(w->m, &a, &b, ts_cutoff_of(w, pair), pair.part, &first, &second);
      ts_write_two_contacts(w, writer, pair, i < near.count ? count : 0, first, second);
    }
  }
}

TS_FN ts_box_pair ts_boxes_of(const ts_world *w, ts_pair pair) {
  ts_shape a = ts_shape_of(w, pair.geom1), b = ts_shape_of(w, pair.geom2);
  return ts_box_pair_of(&a, &b);
}

// Takes a part from every lane of a TS_SCAN. The reference box is read again, so that neither box
// holds registers until here.
TS_HOT_FN void ts_write_box_part(const ts_world *w, ts_contact_writer *writer, ts_pair pair,
                                 const ts_box_features *f, float margin, int part, bool wanted) {
  ts_box_point point, next;
  int count = ts_box_part(f, margin, part, &point, &next) * wanted;
  int number = ts_claim(&writer->found, count);
  TS_ROLLED
  for (int k = 0; k < count; k++, point = next) {
    ts_shape box = ts_shape_of(w, f->of_b ? pair.geom2 : pair.geom1);
    ts_write_contact(w, writer, number + k, pair,
                     ts_world_contact(&box, point.dist, point.pos, f->normal));
  }
}

#if TS_WARP_WIDTH > 1
// Most boxes whose bounding spheres overlap are separated along a face normal. Those pairs are
// dropped before each of the rest takes four lanes.
TS_FN void ts_drop_separated_boxes(const ts_world *w, ts_near *near) {
  int kept = 0;
  TS_SCAN (i, near->count) {
    int candidate = near->list[ts_imin(i, near->count - 1)];
    ts_pair pair = ts_candidate_pair(w->m, candidate);
    ts_box_pair boxes = ts_boxes_of(w, pair);
    bool keep = i < near->count && ts_best_face_axis(&boxes).dist <= ts_cutoff_of(w, pair);
    int place = ts_claim_one(&kept, keep);
    ts_warp_barrier();  // every lane has read its entry
    if (keep) near->list[place] = candidate;
  }
  near->count = kept;
}

TS_FN void ts_collide_near_boxes(const ts_world *w, ts_contact_writer *writer, ts_near *near) {
  ts_drop_separated_boxes(w, near);
  int parts = near->count * TS_BOX_BOX_PARTS;
  TS_SCAN (i, parts) {
    ts_pair pair = ts_near_pair(w, near, i / TS_BOX_BOX_PARTS);
    float margin = ts_cutoff_of(w, pair);
    ts_box_features f = ts_box_features_of(ts_boxes_of(w, pair), margin);
    ts_write_box_part(w, writer, pair, &f, margin, i % TS_BOX_BOX_PARTS, i < parts);
  }
}
#else
typedef struct {
  ts_four_pose pose;
  ts_four_vec3 size;
} ts_four_boxes;

TS_HOT_FN ts_four_boxes ts_gather_boxes(const ts_world *w, const int geom[4]) {
  ts_four p[4], q[4];
  for (int k = 0; k < 4; k++) {
    ts_vec4 sphere = ts_bounding_sphere(w, geom[k]);
    ts_quat quat = ts_geom_xquat(w, geom[k]);
    p[k] = (ts_four){sphere.x, sphere.y, sphere.z, 0.0f};
    q[k] = ts_four_at(&quat.w);
  }
  ts_fours_transpose(p);
  ts_fours_transpose(q);
  return (ts_four_boxes){{{p[0], p[1], p[2]}, {q[0], q[1], q[2], q[3]}},
                         ts_gather_vec3s(&TS_PER_WORLD(w, geom_size, 0), geom)};
}

// The dist of ts_best_face_axis, for four pairs.
TS_HOT_FN ts_four ts_four_face_distances(ts_four_boxes a, ts_four_boxes b) {
  ts_four_quat back = {a.pose.quat.w, -a.pose.quat.x, -a.pose.quat.y, -a.pose.quat.z};
  ts_four_vec3 centre = ts_four_rotate(back, ts_four_sub(b.pose.pos, a.pose.pos));
  ts_four_mat3 turn = ts_four_quat_to_mat(ts_four_quat_mul(back, b.pose.quat));
  ts_four_mat3 spans = {ts_four_abs3(turn.x), ts_four_abs3(turn.y), ts_four_abs3(turn.z)};
  ts_four_vec3 from_a = ts_four_sub(ts_four_abs3(centre), a.size);
  ts_four_vec3 from_b = ts_four_sub(ts_four_abs3(ts_four_mat_unapply(turn, centre)), b.size);
  from_a = ts_four_sub(from_a, ts_four_mat_apply(spans, b.size));
  from_b = ts_four_sub(from_b, ts_four_mat_unapply(spans, a.size));
  return ts_four_max(ts_four_max(ts_four_max(from_a.x, from_a.y), from_a.z),
                     ts_four_max(ts_four_max(from_b.x, from_b.y), from_b.z));
}

// A team of one lane drops separated pairs four at a time, and takes all the parts of the others.
TS_FN void ts_collide_near_boxes(const ts_world *w, ts_contact_writer *writer,
                                 const ts_near *near) {
  for (int first = 0; first < near->count; first += 4) {
    ts_pair pair[4];
    int a[4], b[4];
    for (int k = 0; k < 4; k++) {
      pair[k] = ts_near_pair(w, near, first + k);
      a[k] = pair[k].geom1, b[k] = pair[k].geom2;
    }
    ts_four dist = ts_four_face_distances(ts_gather_boxes(w, a), ts_gather_boxes(w, b));
    for (int k = 0; k < ts_imin(4, near->count - first); k++) {
      float margin = ts_cutoff_of(w, pair[k]);
      if (dist[k] > margin) continue;
      ts_box_features f = ts_box_features_of(ts_boxes_of(w, pair[k]), margin);
      for (int part = 0; part < (f.by_faces ? TS_BOX_BOX_PARTS : 1); part++)
        ts_write_box_part(w, writer, pair[k], &f, margin, part, true);
    }
  }
}
#endif

TS_FN void ts_collide_boxes(const ts_world *w, ts_contact_writer *writer) {
  for (ts_near near = ts_near_begin(w, TS_PAIR_BOXES); ts_near_next(w, &near);)
    ts_collide_near_boxes(w, writer, &near);
}

#endif
