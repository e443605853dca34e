// What the narrow phase takes and gives: geoms placed in the world, and contact points.
#ifndef TS_ENGINE_COLLISION_SHAPE_H
#define TS_ENGINE_COLLISION_SHAPE_H

#include "linalg/vector.h"

typedef struct {
  int type;      // TS_GEOM_*
  int dataid;    // its mesh or height field, or -1
  ts_vec3 size;  // m, as geom_size
  ts_vec3 pos;   // m, world frame
  ts_quat quat;  // geom frame to world frame
} ts_shape;

typedef struct {
  float dist;       // m, negative in penetration
  ts_vec3 pos;      // m, world frame, midway between the surfaces
  ts_vec3 normal;   // unit, world frame, from the first shape towards the second
  ts_vec3 tangent;  // a hint for the frame's second axis, or zero for the default choice
} ts_contact;

#endif
