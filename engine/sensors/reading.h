// What all sensors share: finding a group's sensors, their objects' frames, and writing readings.
#ifndef TS_ENGINE_SENSORS_READING_H
#define TS_ENGINE_SENSORS_READING_H

#include "engine/dynamics/kinematics.h"

TS_FN int ts_group_size(const ts_tables *m, int group) {
  return m->sensor_group_adr[group + 1] - m->sensor_group_adr[group];
}

TS_FN ts_sensor ts_group_sensor(const ts_tables *m, int group, int i) {
  return m->sensor[m->sensor_group_adr[group] + i];
}

TS_FN float *ts_reading(const ts_world *w, ts_sensor s) { return TS_FIELD(w, sensordata) + s.adr; }

TS_FN float ts_cut(float x, float cutoff) { return ts_clamp(x, -cutoff, cutoff); }

TS_FN ts_vec3 ts_cut3(ts_vec3 v, float cutoff) {
  return ts_v3(ts_cut(v.x, cutoff), ts_cut(v.y, cutoff), ts_cut(v.z, cutoff));
}

// Writes v if it is wanted, and returns where the next part goes.
TS_FN float *ts_append3(float *out, bool wanted, ts_vec3 v, float cutoff) {
  if (wanted) ts_store3(out, ts_cut3(v, cutoff));
  return wanted ? out + 3 : out;
}

TS_FN bool ts_is_camera(int type) {
  return (TS_FEATURES & TS_FEATURE_RARE) && type == TS_OBJ_CAMERA;
}

typedef struct {
  ts_vec3 pos;  // m, world frame
  ts_mat3 mat;  // its axes are the columns
  int body;     // that carries it
} ts_frame;

TS_FN int ts_object_body(const ts_tables *m, int type, int id) {
  if (ts_is_camera(type)) return m->camera[id].body;
  return type <= TS_OBJ_XBODY ? id : (type == TS_OBJ_SITE ? m->site_bodyid : m->geom_bodyid)[id];
}

// As in MuJoCo, that of a camera takes no account of tracking or of a target.
TS_FN ts_quat ts_object_quat(const ts_world *w, int type, int id) {
  const ts_tables *m = w->m;
  ts_quat body = ts_stored_body_pose(w, ts_object_body(m, type, id)).quat;
  if (type == TS_OBJ_XBODY) return body;
  if (ts_is_camera(type)) return ts_quat_mul(body, m->camera[id].quat);
  const ts_quat *own = type == TS_OBJ_SITE ? m->site_quat : &TS_OWN(w, body_iquat, 0);
  if (type == TS_OBJ_GEOM) own = m->geom_quat;
  return ts_quat_mul(body, own[id]);
}

// From the fields, so it holds in every stage. A "body" is the inertial frame of an "xbody".
TS_FN ts_frame ts_object_frame(const ts_world *w, int type, int id) {
  const float *pos = TS_FIELD(w, site_xpos), *mat = TS_FIELD(w, site_xmat);
  if (ts_is_camera(type)) {
    pos = TS_FIELD(w, cam_xpos);
    mat = TS_FIELD(w, cam_xmat);
  } else if (type != TS_OBJ_SITE) {
    pos = type == TS_OBJ_GEOM ? TS_FIELD(w, geom_xpos) : TS_FIELD(w, xpos);
    mat = type == TS_OBJ_GEOM ? TS_FIELD(w, geom_xmat) : TS_FIELD(w, xmat);
  }
  ts_frame frame = {((const ts_vec3 *)pos)[id], ((const ts_mat3 *)mat)[id],
                    ts_object_body(w->m, type, id)};
  if (type == TS_OBJ_BODY) {
    frame.pos = ((const ts_vec3 *)TS_FIELD(w, xipos))[id];
    frame.mat = ts_quat_to_mat(ts_object_quat(w, TS_OBJ_BODY, id));
  }
  return frame;
}

TS_FN ts_vec3 ts_frame_point(ts_frame frame, ts_vec3 point) {
  return ts_mat_unapply(frame.mat, ts_sub(point, frame.pos));
}

#endif
