// Cylinders and stacks of hulls come to rest, whatever their size, place, masses and heading.
#include "tests/engine/convex_scene.h"

static text xml;

typedef struct {
  double size;    // m
  double offset;  // m, from the origin
  double yaw;     // degrees
  double ratio;   // of the upper body's mass to the lower's
} variant;

// Soft contacts sink by a length that follows gravity and not size, so gravity shrinks with the
// parts. So does the offset: float32 resolves only 8 micrometres at 100 m.
static variant begin_variant(uint64_t *seed, int index) {
  variant v = {.size = pow(10, uniform(seed, -2.5, 0)), .ratio = pow(10, uniform(seed, -1, 1))};
  double shrink = fmin(1, v.size / 0.05);
  v.offset = index % 2 ? 100 * shrink : 0;
  v.yaw = index % 4 < 2 ? uniform(seed, 0, 360) : 0;
  put(&xml, "<mujoco><option gravity='0 0 %g'/>", -9.81 * shrink);
  return v;
}

// The floor's top is at z = 0. It is a box, or the mesh "floor".
static void put_floor(variant v, bool mesh, double width) {
  put(&xml, "<worldbody><frame pos='%g %g 0' euler='0 0 %g'><geom pos='0 0 %g' ", 0.8 * v.offset,
      -0.6 * v.offset, v.yaw, -v.size);
  if (mesh) {
    put(&xml, "type='mesh' mesh='floor'/>");
  } else {
    put(&xml, "type='box' size='%g %g %g'/>", width, width, v.size);
  }
}

// Each body falls by `drop` for every body up to it in its stack, and stays where it lands.
static void expect_rest(variant v, const double *drop) {
  put(&xml, "</frame></worldbody></mujoco>");
  scene s = open_scene(&xml);
  ck_assert_int_eq(ts_batch_step(s.batch, 600, NULL, NULL), TS_OK);
  ck_assert_int_eq(integer(s.batch, "status", 0), 0);
  const float *qpos = floats(s.batch, "qpos", 0), *qvel = floats(s.batch, "qvel", 0);
  for (ptrdiff_t body = 0; body < s.mj->nbody - 1; body++) {
    double *start = s.mj->qpos0 + 7 * body, quat[4], turn[3];
    start[2] -= drop[body];
    // MuJoCo too sinks up to 4% of the size under ten times a body's weight, and creeps by 3%.
    ck_assert_double_le(distance_to(qpos + 7 * body, start), 0.05 * v.size);
    mju_f2n(quat, qpos + 7 * body + 3, 4);
    mju_subQuat(turn, quat, start + 3);
    ck_assert_double_le(mju_norm3(turn), 0.03);
    for (int i = 3; i < 6; i++)
      ck_assert_double_le(fabs((double)qvel[6 * body + i]), 0.2);  // no rocking
  }
  close_scene(&s);
}

START_TEST(cylinders_rest_on_a_table) {
  uint64_t seed = 100 + (uint64_t)_i;
  variant v = begin_variant(&seed, _i);
  double s = v.size, width = s * pow(10, uniform(&seed, 1, 2.5));
  put(&xml, "<asset>");
  put_prism(&xml, NULL, "floor", 4, width, s, "1 1 1");
  put(&xml, "</asset>");
  put_floor(v, _i % 3 == 0, width);
  const char *body = "<freejoint/><geom type='cylinder'";
  put(&xml,
      "<body pos='%g 0 %g'>%s size='%g %g' zaxis='0 1 0' condim='6' friction='1 %g %g'/></body>",
      -3 * s, 0.55 * s, body, 0.5 * s, 1.3 * s, 0.2 * s, 0.2 * s);
  put(&xml, "<body pos='0 0 %g'>%s size='%g %g'/></body>", 0.85 * s, body, 0.55 * s, 0.8 * s);
  put(&xml, "<body pos='%g 0 %g'>%s size='%g %g' mass='1'/></body>", 3 * s, 0.25 * s, body, s,
      0.2 * s);
  put(&xml, "<body pos='%g 0 %g'>%s size='%g %g' mass='%g'/></body>", 3.1 * s, 0.8 * s, body,
      0.7 * s, 0.3 * s, v.ratio);
  expect_rest(v, (double[]){0.05 * s, 0.05 * s, 0.05 * s, 0.1 * s});
}
END_TEST

START_TEST(hulls_rest_in_a_stack) {
  static const int sides[] = {4, 5, 8, 60};
  uint64_t seed = 200 + (uint64_t)_i;
  variant v = begin_variant(&seed, _i);
  double s = v.size, width = s * pow(10, uniform(&seed, 0.5, 2.5));
  bool aligned = v.yaw == 0;  // and identical
  put(&xml, "<asset>");
  put_prism(&xml, NULL, "floor", 6, width, s, "1 1 1");
  put_prism(&xml, aligned ? NULL : &seed, "lower", sides[_i / 4 % 4], s, 0.4 * s, "1 1 1");
  put_prism(&xml, &seed, "upper", 6, 0.9 * s, 0.4 * s, _i % 8 < 4 ? "1 1 1" : "-1 1 1");
  put(&xml, "</asset>");
  put_floor(v, _i % 3 != 0, width);
  put(&xml, "<body pos='0 0 %g'><freejoint/><geom type='mesh' mesh='lower' mass='1'/></body>",
      0.45 * s);
  put(&xml,
      "<body pos='%g 0 %g' euler='0 0 %g'><freejoint/><geom type='mesh' mesh='%s' "
      "mass='%g'/></body>",
      aligned ? 0 : 0.1 * s, 1.3 * s, v.yaw, aligned ? "lower" : "upper", v.ratio);
  expect_rest(v, (double[]){0.05 * s, 0.1 * s});
}
END_TEST

int main(void) {
  TCase *cases = tcase_create("convex rest");
  tcase_add_loop_test(cases, cylinders_rest_on_a_table, 0, 12);
  tcase_add_loop_test(cases, hulls_rest_in_a_stack, 0, 16);
  return run_tests(cases);
}
