// Sensors of how frames and subtrees lie and move.
//
// An acceleration is linear in qacc. Its part at zero qacc waits in sensordata during the solve, so
// it holds no fast memory, and ts_finish_accelerations adds the rest.
#ifndef TS_ENGINE_SENSORS_MOTION_H
#define TS_ENGINE_SENSORS_MOTION_H

#include "engine/dynamics/inertia.h"
#include "engine/sensors/reading.h"

// A motion of the frame's body, taken at the frame's origin.
TS_FN ts_spatial ts_motion_at(const ts_world *w, ts_frame frame, ts_spatial motion) {
  ts_vec3 offset = ts_sub(frame.pos, ts_tree_com(w, frame.body));
  return ts_spatial_of(motion.angular, ts_point_motion(motion, offset));
}

// What qacc adds to a body's acceleration.
TS_FN ts_spatial ts_driven_acceleration(const ts_world *w, int body) {
  const ts_tables *m = w->m;
  ts_spatial sum = ts_spatial_zero();
  TS_ROLLED
  for (int tile = 0; tile < ts_ntile(m); tile++) {
    int first = m->tile_span[tile].first;
    TS_EACH_BIT (bit, m->dof_mask[body * ts_ntile(m) + tile]) {
      int dof = first + (int)bit;
      sum = ts_spatial_add_scaled(sum, TS_LOCAL(w, cdof)[dof], TS_LOCAL(w, qacc)[dof]);
    }
  }
  return sum;
}

TS_FN bool ts_senses_turning(int type) {
  return type == TS_SENS_GYRO || type == TS_SENS_FRAMEANGVEL || type == TS_SENS_FRAMEANGACC;
}

// The reading of a three-axis sensor in its reference frame, or else in world axes.
TS_FN ts_vec3 ts_frame_vector(const ts_world *w, ts_sensor s, ts_frame frame) {
  ts_spatial velocity = ts_motion_at(w, frame, TS_LOCAL(w, cvel)[frame.body]);
  ts_vec3 value = ts_senses_turning(s.type) ? velocity.angular : velocity.linear;
  if (s.type == TS_SENS_MAGNETOMETER) value = w->m->opt.magnetic;
  if (s.type == TS_SENS_FRAMEPOS) value = frame.pos;
  if (s.type >= TS_SENS_FRAMEXAXIS && s.type <= TS_SENS_FRAMEZAXIS) {
    value = ts_column(frame.mat, s.type - TS_SENS_FRAMEXAXIS);
  }
  if (s.type == TS_SENS_ACCELEROMETER || s.type >= TS_SENS_FRAMELINACC) {
    ts_spatial bias = ts_motion_at(w, frame, ts_bias_acceleration(w, frame.body));
    if (ts_senses_turning(s.type)) return bias.angular;
    return ts_add_cross(bias.linear, velocity.angular, velocity.linear);
  }
  if (s.ref < 0) return value;
  ts_frame reference = ts_object_frame(w, s.reftype, s.ref);
  if (s.type == TS_SENS_FRAMEPOS) value = ts_sub(value, reference.pos);
  if (s.type >= TS_SENS_FRAMELINVEL) {  // less that of the reference's own point at this place
    frame.body = reference.body;
    ts_spatial carried = ts_motion_at(w, frame, TS_LOCAL(w, cvel)[frame.body]);
    value = ts_sub(value, ts_senses_turning(s.type) ? carried.angular : carried.linear);
  }
  return ts_mat_unapply(reference.mat, value);
}

TS_FN void ts_sense_frames(const ts_world *w, bool solve_follows) {
  const ts_tables *m = w->m;
  int complete = ts_group_size(m, TS_SENSE_FRAME);
  TS_FOR (i, complete + (solve_follows ? ts_group_size(m, TS_SENSE_ACCELERATION) : 0)) {
    ts_sensor s = ts_group_sensor(m, TS_SENSE_FRAME, i);
    if (s.type == TS_SENS_FRAMEQUAT) {
      ts_quat quat = ts_object_quat(w, s.objtype, s.obj);
      if (s.ref >= 0)
        quat = ts_quat_mul(ts_quat_inverse(ts_object_quat(w, s.reftype, s.ref)), quat);
      ts_quat_store(ts_reading(w, s), quat);
      continue;
    }
    ts_frame frame = ts_object_frame(w, s.objtype, s.obj);
    ts_vec3 value = ts_frame_vector(w, s, frame);
    if (i < complete) {
      bool own_axes = s.type <= TS_SENS_MAGNETOMETER;
      value = ts_cut3(own_axes ? ts_mat_unapply(frame.mat, value) : value, s.cutoff);
    }
    ts_store3(ts_reading(w, s), value);
  }
}

TS_FN void ts_finish_accelerations(const ts_world *w) {
  TS_FOR (i, ts_group_size(w->m, TS_SENSE_ACCELERATION)) {
    ts_sensor s = ts_group_sensor(w->m, TS_SENSE_ACCELERATION, i);
    ts_frame frame = ts_object_frame(w, s.objtype, s.obj);
    ts_vec3 value = ts_load3(ts_reading(w, s));
    ts_spatial driven = ts_motion_at(w, frame, ts_driven_acceleration(w, frame.body));
    value = ts_add(value, ts_senses_turning(s.type) ? driven.angular : driven.linear);
    if (s.type == TS_SENS_ACCELEROMETER) value = ts_mat_unapply(frame.mat, value);
    ts_store3(ts_reading(w, s), ts_cut3(value, s.cutoff));
  }
}

// Three ts_sums side by side.
typedef struct {
  ts_sum x, y, z;
} ts_sum3;

TS_FN ts_sum3 ts_sum3_zero(void) {
  ts_sum3 sum = {ts_sum_zero(), ts_sum_zero(), ts_sum_zero()};
  return sum;
}

TS_FN void ts_sum3_add(ts_sum3 *sum, int i, ts_vec3 v, float scale) {
  ts_sum_add(&sum->x, i, v.x, scale);
  ts_sum_add(&sum->y, i, v.y, scale);
  ts_sum_add(&sum->z, i, v.z, scale);
}

TS_FN ts_vec3 ts_sum3_total(const ts_sum3 *sum) {
  return ts_v3(ts_sum_total(&sum->x), ts_sum_total(&sum->y), ts_sum_total(&sum->z));
}

// One warp's work.
TS_FN void ts_sense_subtree(const ts_world *w, ts_sensor s) {
  ts_sum3 sum = ts_sum3_zero();
  ts_sum mass = ts_sum_zero();
  bool linear = s.type == TS_SENS_SUBTREELINVEL;
  TS_REDUCE (i, w->m->body_end[s.obj] - s.obj) {
    int body = s.obj + i;
    ts_vec4 point = TS_LOCAL(w, mass_point)[body];
    ts_spatial momentum = ts_load_momentum(((const ts_load *)TS_LOCAL(w, body_load))[body], point.w,
                                           ts_sub(ts_xyz(point), ts_local_tree_com(w, body)),
                                           TS_LOCAL(w, cvel)[body]);
    ts_vec3 offset = ts_sub(ts_local_tree_com(w, body), TS_LOCAL(w, subtree_com)[s.obj]);
    ts_vec3 angular = ts_add_cross(momentum.angular, offset, momentum.linear);
    ts_sum3_add(&sum, i, linear ? momentum.linear : angular, 1.0f);
    ts_sum_add(&mass, i, point.w, 1.0f);
  }
  ts_vec3 value = ts_sum3_total(&sum);
  if (linear) value = ts_scale(value, 1.0f / ts_max(ts_sum_total(&mass), TS_MINVAL));
  TS_WARP_ONE { ts_store3(ts_reading(w, s), ts_cut3(value, s.cutoff)); }
}

#endif
