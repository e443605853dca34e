// The touch and contact sensors. Each is one lane's work, over the world's contact fields.
#ifndef TS_ENGINE_SENSORS_CONTACTS_H
#define TS_ENGINE_SENSORS_CONTACTS_H

#include "engine/rays/solids.h"
#include "engine/sensors/reading.h"

TS_FN int ts_contact_geom(const ts_world *w, int c, int side) {
  return ts_imax(0, ts_imin(TS_FIELD(w, contact_geom)[2 * c + side], w->m->ngeom - 1));
}

TS_FN int ts_contact_body(const ts_world *w, int c, int side) {
  return w->m->geom_bodyid[ts_contact_geom(w, c, side)];
}

TS_FN ts_vec3 ts_contact_point(const ts_world *w, int c) {
  return ((const ts_vec3 *)TS_FIELD(w, contact_pos))[c];
}

// In the contact's frame.
TS_FN ts_spatial ts_own_contact_wrench(const ts_world *w, int c) {
  const float *force = TS_FIELD(w, contact_force) + 6 * (ptrdiff_t)c;
  return ts_spatial_of(ts_load3(force + 3), ts_load3(force));
}

// On the second geom, in world axes, about the contact's point.
TS_FN ts_spatial ts_contact_wrench(const ts_world *w, int c) {
  ts_mat3 frame = ((const ts_mat3 *)TS_FIELD(w, contact_frame))[c];
  ts_spatial own = ts_own_contact_wrench(w, c);
  return ts_spatial_of(ts_mat_unapply(frame, own.angular), ts_mat_unapply(frame, own.linear));
}

TS_FN bool ts_inside_site(const ts_world *w, int site, ts_vec3 point) {
  return ts_inside_solid(w->m->site_type[site], w->m->site_size[site],
                         ts_frame_point(ts_object_frame(w, TS_OBJ_SITE, site), point));
}

// A contact counts if a ray from it, out of the site's body along the normal, meets the site.
TS_FN float ts_touch(const ts_world *w, int site, int ncon) {
  ts_frame zone = ts_object_frame(w, TS_OBJ_SITE, site);
  float total = 0.0f;
  TS_ROLLED
  for (int c = 0; c < ncon; c++) {
    bool second = ts_contact_body(w, c, 1) == zone.body;
    float force = ts_own_contact_wrench(w, c).linear.x;
    if (!(force > 0.0f) || !(second || ts_contact_body(w, c, 0) == zone.body)) continue;
    ts_vec3 normal = ((const ts_mat3 *)TS_FIELD(w, contact_frame))[c].x;
    ts_ray ray = {ts_frame_point(zone, ts_contact_point(w, c)),
                  ts_mat_unapply(zone.mat, second ? ts_neg(normal) : normal)};
    ts_ray_hit hit = ts_ray_solid(w->m->site_type[site], w->m->site_size[site], ray);
    if (hit.distance < INFINITY) total += force;
  }
  return total;
}

// An xbody stands for its subtree.
TS_FN bool ts_geom_belongs(const ts_tables *m, int geom, int type, int id) {
  int body = m->geom_bodyid[geom];
  if (type == TS_OBJ_GEOM) return geom == id;
  if (type == TS_OBJ_BODY) return body == id;
  return type != TS_OBJ_XBODY || (id <= body && body < m->body_end[id]);
}

// 1 if the contact's normal runs from the sensor's first object to its second, -1 if it runs the
// other way, and 0 if the contact does not match.
TS_FN float ts_contact_match(const ts_world *w, ts_sensor s, int c) {
  TS_ROLLED
  for (int side = 0; side < 2; side++) {
    if (!ts_geom_belongs(w->m, ts_contact_geom(w, c, side), s.objtype, s.obj) ||
        !ts_geom_belongs(w->m, ts_contact_geom(w, c, 1 - side), s.reftype, s.ref)) {
      continue;
    }
    if (s.objtype == TS_OBJ_SITE && !ts_inside_site(w, s.obj, ts_contact_point(w, c))) break;
    return side ? -1.0f : 1.0f;
  }
  return 0.0f;
}

// A contact's place among a sensor's matches: by the sensor's criterion, and then as MuJoCo lists
// contacts, which is by pair of bodies, with explicit pairs before the others.
typedef struct {
  uint64_t major, minor;
} ts_contact_rank;

TS_FN bool ts_ranks_before(ts_contact_rank a, ts_contact_rank b) {
  return a.major < b.major || (a.major == b.major && a.minor < b.minor);
}

TS_FN uint32_t ts_ordered_pair(int a, int b) {
  return (uint32_t)ts_imin(a, b) << 16 | ((uint32_t)ts_imax(a, b) & 0xffff);
}

TS_FN ts_contact_rank ts_rank_contact(const ts_world *w, int c, int reduce) {
  ts_vec3 force = ts_own_contact_wrench(w, c).linear;
  float criterion = reduce == TS_REDUCE_MINDIST ? TS_FIELD(w, contact_dist)[c] : 0.0f;
  if (reduce == TS_REDUCE_MAXFORCE) criterion = -ts_dot(force, force);
  uint32_t bits = ts_float_bits(ts_min(criterion, INFINITY) + 0.0f);
  uint64_t rising = bits >> 31 ? ~bits : bits | 1U << 31;
  int explicit_id = TS_FIELD(w, contact_link)[c].explicit_id;
  uint64_t geoms = 1ULL << 32 | ts_ordered_pair(ts_contact_geom(w, c, 0), ts_contact_geom(w, c, 1));
  ts_contact_rank rank = {
      rising << 32 | ts_ordered_pair(ts_contact_body(w, c, 0), ts_contact_body(w, c, 1)),
      (explicit_id < 0 ? geoms : (uint64_t)explicit_id) << 31 | (uint32_t)c};
  return rank;
}

typedef struct {
  float found;
  ts_spatial wrench;
  float dist;
  ts_vec3 pos, normal, tangent;
} ts_contact_slot;

// Writes the parts that `fields` asks for, in MuJoCo's order, and returns their end.
TS_FN float *ts_write_slot(float *out, int fields, ts_contact_slot slot) {
  if (fields & 1) *out++ = slot.found;
  out = ts_append3(out, fields & 2, slot.wrench.linear, INFINITY);
  out = ts_append3(out, fields & 4, slot.wrench.angular, INFINITY);
  if (fields & 8) *out++ = slot.dist;
  out = ts_append3(out, fields & 16, slot.pos, INFINITY);
  out = ts_append3(out, fields & 32, slot.normal, INFINITY);
  return ts_append3(out, fields & 64, slot.tangent, INFINITY);
}

// Reversing a contact negates the normal and the first tangent, as well as the wrench.
TS_FN ts_contact_slot ts_slot_of(const ts_world *w, int c, float sign, float found) {
  ts_mat3 frame = ((const ts_mat3 *)TS_FIELD(w, contact_frame))[c];
  ts_contact_slot slot = {found,
                          ts_own_contact_wrench(w, c),
                          TS_FIELD(w, contact_dist)[c],
                          ts_contact_point(w, c),
                          ts_scale(frame.x, sign),
                          ts_scale(frame.y, sign)};
  slot.wrench.linear.z *= sign;
  slot.wrench.angular.z *= sign;
  return slot;
}

// The matches as one wrench in world axes, about their centroid weighted by force.
TS_FN ts_contact_slot ts_net_slot(const ts_world *w, ts_sensor s, int ncon) {
  ts_contact_slot net = {0.0f, ts_spatial_zero(), 0.0f, ts_zero3(), ts_axis(0), ts_axis(1)};
  float weight = 0.0f;
  TS_ROLLED
  for (int c = 0; c < ncon; c++) {
    float sign = ts_contact_match(w, s, c);
    if (sign == 0.0f) continue;
    ts_spatial wrench = ts_contact_wrench(w, c);
    float own = ts_norm(wrench.linear);
    net.found += 1.0f;
    weight += own;
    // The centroid moves with each contact, and takes the sum along: arms stay short.
    ts_vec3 arm = ts_sub(ts_contact_point(w, c), net.pos);
    float share = own > 0.0f ? own / weight : 0.0f;
    net.pos = ts_add_scaled(net.pos, arm, share);
    net.wrench = ts_spatial_add_scaled(
        ts_wrench_at(ts_scale(arm, -share), net.wrench.linear, net.wrench.angular),
        ts_wrench_at(ts_scale(arm, 1.0f - share), wrench.linear, wrench.angular), sign);
  }
  return net;
}

TS_FN void ts_sense_contacts(const ts_world *w, ts_sensor s, int ncon) {
  const int *settings = w->m->sensor_intprm + TS_SENSOR_SETTINGS * (ptrdiff_t)s.id;
  int fields = settings[0], reduce = settings[1];
  float *out = ts_reading(w, s), *end = out + s.dim;
  ts_contact_rank taken = {0, 0};
  if (reduce == TS_REDUCE_NETFORCE) out = ts_write_slot(out, fields, ts_net_slot(w, s, ncon));
  TS_ROLLED
  while (reduce != TS_REDUCE_NETFORCE && out < end) {
    ts_contact_rank best = {UINT64_MAX, UINT64_MAX};
    int next = -1;
    float found = 0.0f, next_sign = 0.0f;
    TS_ROLLED
    for (int c = 0; c < ncon; c++) {
      float sign = ts_contact_match(w, s, c);
      if (sign == 0.0f) continue;
      found += 1.0f;
      ts_contact_rank rank = ts_rank_contact(w, c, reduce);
      if (!ts_ranks_before(taken, rank) || !ts_ranks_before(rank, best)) continue;
      best = rank;
      next = c;
      next_sign = sign;
    }
    if (next < 0) break;
    out = ts_write_slot(out, fields, ts_slot_of(w, next, next_sign, found));
    taken = best;
  }
  TS_ROLLED
  while (out < end) *out++ = 0.0f;
}

#endif
