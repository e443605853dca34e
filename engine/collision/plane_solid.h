// A plane against an ellipsoid, a cylinder or a box.
//
// Each function gives at most two contacts nearer than `margin`, and their number. A pair that can
// have more is split into parts, which lanes take side by side.
#ifndef TS_ENGINE_COLLISION_PLANE_SOLID_H
#define TS_ENGINE_COLLISION_PLANE_SOLID_H

#include "engine/collision/local.h"

#define TS_PLANE_CYLINDER_PARTS 2
#define TS_PLANE_BOX_PARTS 2

typedef struct {
  ts_vec3 normal;  // world frame
  ts_vec3 up;      // the same, in the solid's frame
  float height;    // m, of the solid's centre
} ts_plane_view;

TS_FN ts_plane_view ts_view_plane(const ts_shape *plane, const ts_shape *solid) {
  ts_plane_view view;
  view.normal = ts_quat_zaxis(plane->quat);
  view.up = ts_unrotate(solid->quat, view.normal);
  view.height = ts_dot(ts_sub(solid->pos, plane->pos), view.normal);
  return view;
}

// The contact of a point on the solid, given in the solid's frame.
TS_FN ts_contact ts_plane_point(ts_plane_view view, const ts_shape *solid, ts_vec3 point) {
  float dist = view.height + ts_dot(view.up, point);
  ts_vec3 arm = ts_add_scaled(ts_rotate(solid->quat, point), view.normal, -0.5f * dist);
  return ts_plain_contact(dist, ts_add(solid->pos, arm), view.normal);
}

TS_FN int ts_plane_ellipsoid(const ts_shape *plane, const ts_shape *ellipsoid, float margin,
                             ts_contact *first) {
  ts_plane_view view = ts_view_plane(plane, ellipsoid);
  ts_vec3 on_sphere = ts_unit(ts_times(ellipsoid->size, ts_neg(view.up)));
  *first = ts_plane_point(view, ellipsoid, ts_times(ellipsoid->size, on_sphere));
  return first->dist < margin;
}

// Part 0 is the lowest point of each rim. Part 1 completes an equilateral triangle on the lower.
TS_FN int ts_plane_cylinder(const ts_shape *plane, const ts_shape *cylinder, float margin, int part,
                            ts_contact *first, ts_contact *second) {
  ts_plane_view view = ts_view_plane(plane, cylinder);
  ts_vec3 rim = ts_scale(ts_unit(ts_v3(-view.up.x, -view.up.y, 0.0f)), cylinder->size.x);
  float cap = view.up.z > 0.0f ? -cylinder->size.y : cylinder->size.y;
  ts_vec3 p = ts_v3(rim.x, rim.y, cap), q = ts_v3(rim.x, rim.y, -cap);
  if (part) {
    ts_vec3 middle = ts_v3(-0.5f * rim.x, -0.5f * rim.y, cap), across = ts_v3(-rim.y, rim.x, 0.0f);
    float reach = ts_signed(0.866025404f, -cap);  // sin(120 degrees)
    p = ts_add_scaled(middle, across, reach);
    q = ts_add_scaled(middle, across, -reach);
  }
  *first = ts_plane_point(view, cylinder, p);
  *second = ts_plane_point(view, cylinder, q);
  return ts_keep_near(first, second, margin);
}

// The lower end of each of the box's four long diagonals, two to a part.
TS_FN int ts_plane_box(const ts_shape *plane, const ts_shape *box, float margin, int part,
                       ts_contact *first, ts_contact *second) {
  ts_plane_view view = ts_view_plane(plane, box);
  ts_vec3 q = ts_v3(box->size.x, part ? box->size.y : -box->size.y, -box->size.z);
  ts_vec3 p = ts_v3(-q.x, q.y, q.z);
  *first = ts_plane_point(view, box, ts_dot(view.up, p) > 0.0f ? ts_neg(p) : p);
  *second = ts_plane_point(view, box, ts_dot(view.up, q) > 0.0f ? ts_neg(q) : q);
  return ts_keep_near(first, second, margin);
}

#endif
