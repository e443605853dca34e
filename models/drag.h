// A fluid shape's coefficients of drag, for the loader and for a world whose inertia varies.
#ifndef TS_MODELS_DRAG_H
#define TS_MODELS_DRAG_H

#include "models/kinds.h"

TS_FN ts_vec3 ts_scaled_doubles(const double v[3], double factor) {
  return ts_v3((float)(v[0] * factor), (float)(v[1] * factor), (float)(v[2] * factor));
}

TS_FN double ts_fourth(double x) { return x * x * x * x; }

// Stokes' law, for the sphere of the mean radius.
TS_FN void ts_set_viscosity(ts_fluid_shape *shape, const double r[3], double viscosity) {
  double radius = (r[0] + r[1] + r[2]) / 3;
  shape->viscosity = (float)(6 * M_PI * viscosity * radius);
  shape->spin_viscosity = (float)(8 * M_PI * viscosity * radius * radius * radius);
}

// For the solid box that has this mass and these principal moments.
TS_FN void ts_size_inertia_box(ts_fluid_shape *shape, double mass, const double inertia[3],
                               double density, double viscosity) {
  double r[3], drag[3], spin_drag[3];
  for (int i = 0; i < 3; i++) {
    double excess = inertia[(i + 1) % 3] + inertia[(i + 2) % 3] - inertia[i];
    r[i] = sqrt(1.5 * fmax(excess, 1e-15) / mass);
  }
  for (int i = 0; i < 3; i++) {
    drag[i] = 2 * r[(i + 1) % 3] * r[(i + 2) % 3];
    spin_drag[i] = 0.5 * r[i] * (ts_fourth(r[(i + 1) % 3]) + ts_fourth(r[(i + 2) % 3]));
  }
  shape->box_drag = ts_scaled_doubles(drag, fmax(density, 0.0));
  shape->box_spin_drag = ts_scaled_doubles(spin_drag, fmax(density, 0.0));
  ts_set_viscosity(shape, r, fmax(viscosity, 0.0));
}

#endif
