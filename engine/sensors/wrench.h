// The force and torque sensors: what a body's parent must add to the outside forces on its subtree,
// to move it as it does. Contacts, connects, welds and xfrc_applied are the outside forces.
#ifndef TS_ENGINE_SENSORS_WRENCH_H
#define TS_ENGINE_SENSORS_WRENCH_H

#include "engine/constraint/frame_equality.h"
#include "engine/sensors/contacts.h"
#include "engine/sensors/motion.h"

typedef struct {
  ts_frame site;
  int first, end;  // the bodies of its subtree, less the world
  bool torque;
} ts_gauge;

// What the sensor reads of a wrench at a point of a body. A site on the world sums all trees, each
// about its own centre of mass, as in MuJoCo.
TS_FN ts_vec3 ts_felt(const ts_world *w, ts_gauge gauge, int body, ts_vec3 point,
                      ts_spatial wrench) {
  if (body < gauge.first || body >= gauge.end) return ts_zero3();
  if (!gauge.torque) return wrench.linear;
  ts_vec3 arm = ts_sub(point, gauge.site.pos);
  if (gauge.site.body == 0) arm = ts_add(arm, ts_sub(ts_tree_com(w, 0), ts_tree_com(w, body)));
  return ts_add_cross(wrench.angular, arm, wrench.linear);
}

// Newton's and Euler's equations about the body's centre of mass, less xfrc_applied.
TS_FN ts_spatial ts_needed_wrench(const ts_world *w, ts_frame centre) {
  int body = centre.body;
  ts_carried carried = ts_carried_point(w, body, ts_sub(centre.pos, ts_tree_com(w, body)));
  ts_spatial acceleration = ts_spatial_add(
      carried.acceleration, ts_motion_at(w, centre, ts_driven_acceleration(w, body)));
  ts_vec3 spin = ts_mat_unapply(centre.mat, carried.velocity.angular),
          inertia = TS_OWN(w, body_inertia, body);
  ts_vec3 torque = ts_add_cross(ts_times(inertia, ts_mat_unapply(centre.mat, acceleration.angular)),
                                spin, ts_times(inertia, spin));
  ts_vec3 force = ts_scale(ts_sub(acceleration.linear, ts_gravity(w)), TS_OWN(w, body_mass, body));
  const float *applied = TS_FIELD(w, xfrc_applied) + 6 * (ptrdiff_t)body;
  return ts_spatial_of(ts_sub(ts_mat_apply(centre.mat, torque), ts_load3(applied + 3)),
                       ts_sub(force, ts_load3(applied)));
}

// One warp's work. A constraint's two ends are netted before the sum, so that a huge force within
// the subtree cancels without rounding the rest away.
TS_FN void ts_sense_wrench(const ts_world *w, ts_sensor s, int ncon) {
  const ts_tables *m = w->m;
  ts_frame site = ts_object_frame(w, TS_OBJ_SITE, s.obj);
  ts_gauge gauge = {site, ts_imax(site.body, 1), m->body_end[site.body], s.type == TS_SENS_TORQUE};
  ts_sum3 sum = ts_sum3_zero();
  TS_REDUCE (i, gauge.end - gauge.first) {
    ts_frame centre = ts_object_frame(w, TS_OBJ_BODY, gauge.first + i);
    ts_sum3_add(&sum, i, ts_felt(w, gauge, centre.body, centre.pos, ts_needed_wrench(w, centre)),
                1.0f);
  }
  TS_REDUCE (c, ncon) {
    ts_vec3 point = ts_contact_point(w, c);
    ts_spatial wrench = ts_contact_wrench(w, c);
    ts_sum3_add(&sum, c,
                ts_sub(ts_felt(w, gauge, ts_contact_body(w, c, 0), point, wrench),
                       ts_felt(w, gauge, ts_contact_body(w, c, 1), point, wrench)),
                1.0f);
  }
  TS_REDUCE (i, m->nsource) {
    ts_source source = m->source[i];
    if (source.kind != TS_SOURCE_EQUALITY || m->eq_type[source.id] > TS_EQ_WELD) continue;
    // Like MuJoCo, this takes a weld's last three row forces for a torque in world axes.
    const float *force = TS_FIELD(w, sensed_force) + TS_SOURCE_ROWS * (ptrdiff_t)i;
    ts_spatial wrench = ts_spatial_of(ts_load3(force + 3), ts_load3(force));
    ts_vec3 net = ts_zero3();
    TS_ROLLED
    for (int side = 0; side < 2; side++) {
      ts_anchor anchor = ts_equality_anchor(w, source.id, side);
      net = ts_sub(ts_felt(w, gauge, anchor.body, anchor.pose.pos, wrench), net);
    }
    ts_sum3_add(&sum, i, net, 1.0f);
  }
  ts_vec3 value = ts_mat_unapply(site.mat, ts_sum3_total(&sum));
  TS_WARP_ONE { ts_store3(ts_reading(w, s), ts_cut3(value, s.cutoff)); }
}

#endif
