// Builds and judges the scenes of variant.h.
#include "tests/engine/variant.h"

#include <stdlib.h>

// The power of the size by which a unit grows: mass goes with volume, and time with its root.
static double unit_power(char unit) {
  static const char units[] = "LTMKDQRI";
  static const double powers[] = {1, 0.5, 3, 2, 2.5, 4, 4.5, 5};
  ck_assert_ptr_nonnull(strchr(units, unit));
  return powers[strchr(units, unit) - units];
}

static bool skip(char **at, const char *word) {
  bool found = strncmp(*at, word, strlen(word)) == 0;
  if (found) *at += strlen(word);
  return found;
}

static void expand(variant *v, text *xml) {
  const double down[3] = {0, 0, -9.81}, *o = v->origin, *q = v->quat;
  double g[3];
  mju_rotVecQuat(g, down, q);
  for (char *at = v->text.chars; *at;) {
    if (skip(&at, "$")) {
      double scale = pow(v->size, unit_power(*at));
      put(xml, "%.12g", scale * strtod(at + 1, &at));
    } else if (skip(&at, "GRAVITY")) {
      put(xml, "gravity='%.17g %.17g %.17g'", g[0], g[1], g[2]);
    } else if (skip(&at, "<SCENE>")) {
      put(xml, "<worldbody><frame pos='%.17g %.17g %.17g' quat='%.17g %.17g %.17g %.17g'>", o[0],
          o[1], o[2], q[0], q[1], q[2], q[3]);
    } else if (skip(&at, "</SCENE>")) {
      put(xml, "</frame></worldbody>");
    } else {
      put(xml, "%c", *at++);
    }
  }
}

mjModel *variant_compile(variant *v) {
  static text xml;
  xml.length = 0;
  expand(v, &xml);
  return compile_xml(xml.chars);
}

static double body_miss(const variant *v, const mjModel *m, const mjData *start, const mjData *end,
                        ptrdiff_t body) {
  const double *stated = m->body_user + body * m->nuser_body;
  if (m->nuser_body < 5 || stated[3] == 0) return 0;
  double goal[3], turn[3];
  mju_rotVecQuat(goal, stated, v->quat);
  mju_addScl3(goal, start->xpos + 3 * body, goal, v->size);
  mju_subQuat(turn, end->xquat + 4 * body, start->xquat + 4 * body);
  return fmax(mju_dist3(goal, end->xpos + 3 * body) / (v->size * stated[3]),
              mju_norm3(turn) / stated[4]);
}

double variant_miss(const variant *v, const mjModel *m, mjData *d, double speed) {
  mjData *start = mj_makeData(m);
  mj_kinematics(m, start);
  mj_forward(m, d);
  double miss = 0;
  for (int body = 1; body < m->nbody; body++) {
    double velocity[6];
    mj_objectVelocity(m, d, mjOBJ_BODY, body, velocity, 0);
    miss = fmax(miss, mju_norm3(velocity + 3) / (speed * sqrt(v->size)));
    miss = fmax(miss, body_miss(v, m, start, d, body));
  }
  for (ptrdiff_t joint = 0; joint < m->njnt && m->nuser_jnt == 2; joint++) {
    const double *stated = m->jnt_user + 2 * joint;
    if (stated[1] > 0)
      miss = fmax(miss, fabs(d->qpos[m->jnt_qposadr[joint]] - stated[0]) / stated[1]);
  }
  mj_deleteData(start);
  return miss;
}
