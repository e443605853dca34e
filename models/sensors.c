// Sorting a model's sensors into the groups that are computed together.
#include <mujoco/mujoco.h>

#include "models/model.h"

#define SAME_TYPE(name) TS_SENS_##name == (int)mjSENS_##name &&
_Static_assert(TS_SENSOR_TYPES(SAME_TYPE) TS_OBJ_XBODY == (int)mjOBJ_XBODY &&
                   TS_OBJ_CAMERA == (int)mjOBJ_CAMERA,
               "sensors.h must follow MuJoCo's enumerations");

// -1 for a type that is not simulated.
static int group_of(int type) {
  switch (type) {
    case mjSENS_VELOCIMETER:
    case mjSENS_GYRO:
    case mjSENS_MAGNETOMETER:
    case mjSENS_FRAMEPOS:
    case mjSENS_FRAMEQUAT:
    case mjSENS_FRAMEXAXIS:
    case mjSENS_FRAMEYAXIS:
    case mjSENS_FRAMEZAXIS:
    case mjSENS_FRAMELINVEL:
    case mjSENS_FRAMEANGVEL: return TS_SENSE_FRAME;
    case mjSENS_ACCELEROMETER:
    case mjSENS_FRAMELINACC:
    case mjSENS_FRAMEANGACC: return TS_SENSE_ACCELERATION;
    case mjSENS_JOINTPOS:
    case mjSENS_JOINTVEL:
    case mjSENS_ACTUATORPOS:
    case mjSENS_ACTUATORVEL:
    case mjSENS_ACTUATORFRC:
    case mjSENS_JOINTACTFRC:
    case mjSENS_BALLQUAT:
    case mjSENS_BALLANGVEL:
    case mjSENS_SUBTREECOM:
    case mjSENS_CLOCK: return TS_SENSE_COPY;
    case mjSENS_SUBTREELINVEL:
    case mjSENS_SUBTREEANGMOM: return TS_SENSE_SUBTREE;
    default: return -1;
  }
}

static int object_address(const mjModel *mj, int type, int obj) {
  switch (type) {
    case mjSENS_JOINTPOS:
    case mjSENS_BALLQUAT: return mj->jnt_qposadr[obj];
    case mjSENS_JOINTVEL:
    case mjSENS_JOINTACTFRC:
    case mjSENS_BALLANGVEL: return mj->jnt_dofadr[obj];
    case mjSENS_ACTUATORPOS:
    case mjSENS_ACTUATORVEL:
    case mjSENS_ACTUATORFRC: return mj->actuator_outadr[obj];
    case mjSENS_SUBTREECOM: return 3 * obj;
    default: return obj;
  }
}

static ts_sensor sensor_of(const mjModel *mj, int id) {
  int type = mj->sensor_type[id];
  bool cut = mj->sensor_cutoff[id] > 0 && mj->sensor_datatype[id] <= mjDATATYPE_POSITIVE;
  return (ts_sensor){.type = type,
                     .adr = mj->sensor_adr[id],
                     .dim = mj->sensor_dim[id],
                     .id = id,
                     .objtype = (int16_t)mj->sensor_objtype[id],
                     .reftype = (int16_t)mj->sensor_reftype[id],
                     .obj = object_address(mj, type, mj->sensor_objid[id]),
                     .ref = mj->sensor_refid[id],
                     .cutoff = cut ? (float)mj->sensor_cutoff[id] : INFINITY};
}

// MuJoCo reads no acceleration, not even gravity's, on a body that no dof moves.
static bool always_reads_zero(const mjModel *mj, int id) {
  if (group_of(mj->sensor_type[id]) != TS_SENSE_ACCELERATION) return false;
  int type = mj->sensor_objtype[id], body = mj->sensor_objid[id];
  if (type == mjOBJ_GEOM) body = mj->geom_bodyid[body];
  if (type == mjOBJ_SITE) body = mj->site_bodyid[body];
  if (type == mjOBJ_CAMERA) body = mj->cam_bodyid[body];
  return ts_last_dof(mj, body) < 0;
}

void ts_check_sensor(ts_builder *b, int id) {
  const mjModel *mj = b->mj;
  const char *what = NULL;
  if (mj->sensor_objtype[id] == mjOBJ_CAMERA || mj->sensor_reftype[id] == mjOBJ_CAMERA) {
    what = "uses a camera";
  }
  if (mj->sensor_historyadr[id] >= 0) what = "has a delay or a history";
  if (group_of(mj->sensor_type[id]) < 0) what = "is of a type";
  if (what) ts_refuse(b, mjOBJ_SENSOR, id, what);
}

void ts_build_sensors(ts_builder *b) {
  const mjModel *mj = b->mj;
  ts_tables *m = b->m;
  int count = 0, wanted = ts_enabled(b, mjDSBL_SENSOR) ? m->nsensor : 0;
  ts_sensor *sensors = TS_NEW_TABLE(b, sensor, wanted);
  for (int group = 0; group < TS_NSENSE; group++) {
    for (int type = 0; type <= mjSENS_USER; type++) {  // so that a warp's lanes branch alike
      for (int id = 0; id < wanted && group_of(type) == group; id++) {
        if (mj->sensor_type[id] != type || always_reads_zero(mj, id)) continue;
        sensors[count++] = sensor_of(mj, id);
      }
    }
    m->sensor_group_adr[group + 1] = count;
  }
  const mjtNum *magnetic = mj->opt.magnetic;
  m->opt.magnetic = ts_v3((float)magnetic[0], (float)magnetic[1], (float)magnetic[2]);
  ts_name_feature(b, count > 0, "sensors", TS_FEATURE_SENSORS);
}
