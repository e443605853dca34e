// Sensors as the step reads them.
#ifndef TS_MODELS_SENSORS_H
#define TS_MODELS_SENSORS_H

#include "linalg/vector.h"

// These take MuJoCo's values; sensors.c checks that they still do.
// clang-format off
#define TS_SENSOR_TYPES(X) \
  X(TOUCH) X(ACCELEROMETER) X(VELOCIMETER) X(GYRO) X(FORCE) X(TORQUE) X(MAGNETOMETER) \
  X(RANGEFINDER) X(CAMPROJECTION) X(JOINTPOS) X(JOINTVEL) X(TENDONPOS) X(TENDONVEL) \
  X(ACTUATORPOS) X(ACTUATORVEL) X(ACTUATORFRC) X(JOINTACTFRC) X(TENDONACTFRC) X(BALLQUAT) \
  X(BALLANGVEL) X(JOINTLIMITPOS) X(JOINTLIMITVEL) X(JOINTLIMITFRC) X(TENDONLIMITPOS) \
  X(TENDONLIMITVEL) X(TENDONLIMITFRC) X(FRAMEPOS) X(FRAMEQUAT) X(FRAMEXAXIS) X(FRAMEYAXIS) \
  X(FRAMEZAXIS) X(FRAMELINVEL) X(FRAMEANGVEL) X(FRAMELINACC) X(FRAMEANGACC) X(SUBTREECOM) \
  X(SUBTREELINVEL) X(SUBTREEANGMOM) X(INSIDESITE) X(GEOMDIST) X(GEOMNORMAL) X(GEOMFROMTO) \
  X(CONTACT) X(E_POTENTIAL) X(E_KINETIC) X(CLOCK)
// clang-format on

#define TS_DECLARE_SENSOR_TYPE(name) TS_SENS_##name,
enum { TS_SENSOR_TYPES(TS_DECLARE_SENSOR_TYPE) };
enum { TS_OBJ_NONE, TS_OBJ_BODY, TS_OBJ_XBODY, TS_OBJ_GEOM = 5, TS_OBJ_SITE, TS_OBJ_CAMERA };

// Sensors that are computed together, in the order of their table.
enum {
  TS_SENSE_FRAME,
  TS_SENSE_ACCELERATION,  // follows FRAME, which also works out its part at zero qacc
  TS_SENSE_COPY,
  TS_SENSE_SUBTREE,
  TS_NSENSE
};

typedef struct TS_ALIGNED(16) {
  int type;
  int adr, dim;  // in sensordata
  int id;        // MuJoCo's
  int16_t objtype, reftype;
  int obj, ref;  // ref is -1 without one. A copy's obj is its address in the array that it copies
  float cutoff;  // infinite where none applies
} ts_sensor;

#endif
