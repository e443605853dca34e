// Triangle pre-splitting for a BVH. A long, thin triangle that lies askew, as in meshes from CAD,
// has an AABB that is nearly all empty. So it enters the BVH as several pieces, each with a tight
// box and a reference to the whole triangle.
#ifndef TS_ENGINE_CAMERAS_PRESPLIT_H
#define TS_ENGINE_CAMERAS_PRESPLIT_H

#include "models/sah.h"

#define TS_PIECES_PER_TRIANGLE 2  // at most, in the mean over a mesh

typedef struct {
  ts_vec3 corner[3];
} ts_corners;

typedef struct {
  int count;
  ts_aabb *box;
  int *triangle;
  ts_aabb whole;  // of them all
} ts_pieces;

// In the builder's scratch.
ts_pieces ts_presplit(ts_builder *b, const ts_corners *triangles, int count);

#endif
