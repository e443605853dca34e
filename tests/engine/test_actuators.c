// Actuators against MuJoCo: single steps of every kind, and histories over many.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/oracle.h"

static const char *const scenes[] = {TEST_SCENE("activations"), TEST_SCENE("servos"),
                                     TEST_SCENE("dc_motors"), TEST_SCENE("suction")};

static const char *const settings[][3] = {
    {NULL},
    {"integrator=Euler"},
    {"integrator=implicit"},
    {"integrator=RK4"},
    {"integrator=RK4", "actuatorgroupdisable=2"},
    {"actuatorgroupdisable=2"},
    {"actuation=disable"},
    {"clampctrl=disable"},
    {"damper=disable"},
    {"gravity=disable", "cone=elliptic"},
};

START_TEST(every_kind_steps_like_mujoco) {
  ts_model *model = model_from_file(scenes[_i / COUNT(settings)], settings[_i % COUNT(settings)]);
  expect_steps_like_mujoco(model, (uint64_t)_i);
  ts_model_free(model);
}
END_TEST

static ts_model *hinge_with(const char *actuators, const char *setting) {
  char xml[1024];
  (void)snprintf(xml, sizeof xml,
                 "<mujoco><option gravity='0 0 0'/><worldbody>"
                 "<body><joint name='hinge' damping='1'/><geom size='.1'/></body>"
                 "<body pos='1 0 0'><joint name='ball' type='ball' damping='1'/><geom size='.1'/>"
                 "</body></worldbody><actuator>%s</actuator></mujoco>",
                 actuators);
  return model_from_xml(xml, SETTINGS(setting));
}

static const char *const delayed =
    "<motor joint='hinge' delay='.006' nsample='5' ctrlrange='-.5 .5'/>"
    "<pid joint='hinge' nsample='1'/>"
    "<motor joint='hinge' delay='.0047' nsample='4' interp='linear'/>"
    "<motor joint='hinge' delay='.0052' nsample='7' interp='cubic'/>";

// The clock starts at 0, after a million steps, and after a billion. It is also set back and held,
// as when a state is restored. Nothing but the controls and the clock is shared with MuJoCo.
START_TEST(a_history_follows_mujoco_at_any_time) {
  ts_model *model = hinge_with(delayed, _i % 2 ? "integrator=RK4" : "integrator=Euler");
  const mjModel *mj = ts_model_mujoco(model);
  mjData *d = mj_makeData(mj);
  ts_batch *batch = cpu_batch(model, 1);
  double *time = field(batch, "time", 0), worst = 0;
  uint64_t seed = 1;
  int unequal = 0;
  *time = d->time = (const double[]){0, 2e3, 2e6}[_i / 2];
  for (int step = 0; step < 300; step++) {
    if (step % 37 == 36) *time = d->time -= (const double[]){0.002, 0.0053, 0.1}[step % 3];
    for (int i = 0; i < mj->nu; i++) {
      d->ctrl[i] = (double)(floats(batch, "ctrl", 0)[i] = (float)uniform(&seed, -1, 1));
    }
    mj_step(mj, d);
    ck_ok(ts_batch_step(batch, 1, NULL, &error));
    const double *history = field(batch, "history", 0);
    for (int i = 0; i < mj->nhistory; i++) unequal += history[i] != d->history[i];
    worst = fmax(worst, relative_error(floats(batch, "actuator_force", 0), d->actuator_force,
                                       (int)mj->nout, 1));
  }
  ck_assert_int_eq(unequal, 0);
  ck_assert_double_le(worst, 1e-6);  // a few roundings of values near 1
  ts_batch_free(batch);
  mj_deleteData(d);
  ts_model_free(model);
}
END_TEST

// Whatever a history holds, a step stays inside it, and a reset cures the world.
START_TEST(a_senseless_history_harms_no_other_world) {
  ts_model *model = hinge_with(delayed, NULL);
  int size = (int)ts_model_mujoco(model)->nhistory;
  size_t bytes = sizeof(double) * (size_t)size;
  ts_batch *batch = cpu_batch(model, 3), *clean = cpu_batch(model, 1);
  double *history = field(batch, "history", 1);
  for (int i = 0; i < size; i++) history[i] = (const double[]){nan(""), 1e300, -7, 4}[_i];
  ck_ok(ts_batch_step(batch, 9, NULL, &error));
  ck_ok(ts_batch_step(clean, 9, NULL, &error));
  ck_assert_mem_eq(field(batch, "history", 0), field(clean, "history", 0), bytes);
  ck_assert_mem_eq(field(batch, "history", 2), field(clean, "history", 0), bytes);
  ck_ok(ts_batch_reset(batch, NULL, NULL, &error));
  ck_ok(ts_batch_step(batch, 9, NULL, &error));
  ck_assert_mem_eq(history, field(clean, "history", 0), bytes);
  ck_assert_int_eq(integer(batch, "status", 1), 0);
  ts_batch_free(batch);
  ts_batch_free(clean);
  ts_model_free(model);
}
END_TEST

START_TEST(a_forward_pass_changes_no_state) {
  ts_model *model = model_from_file(scenes[_i], NULL);
  ts_batch *batch = cpu_batch(model, 1);
  for (int i = 0; i < ts_model_mujoco(model)->nu; i++) floats(batch, "ctrl", 0)[i] = 0.5f;
  ck_ok(ts_batch_step(batch, 3, NULL, &error));
  ck_ok(ts_batch_hash(batch, NULL, &error));
  uint64_t before = *(const uint64_t *)field(batch, "hash", 0);
  ck_ok(ts_batch_forward(batch, NULL, NULL, &error));
  ck_ok(ts_batch_hash(batch, NULL, &error));
  ck_assert_uint_eq(*(const uint64_t *)field(batch, "hash", 0), before);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(a_quaternion_input_starts_at_the_identity) {
  ts_model *model =
      hinge_with("<pid joint='hinge'/><orientation joint='ball' input='quat'/>", NULL);
  ts_batch *batch = cpu_batch(model, 1);
  const float expected[] = {0, 0, 1, 0, 0, 0};
  ck_assert_mem_eq(floats(batch, "ctrl", 0), expected, sizeof expected);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

// Without trusting MuJoCo: under a steady rate, a ball spins at that rate through many turns.
START_TEST(an_integrated_setpoint_winds_for_ever) {
  ts_model *model = hinge_with(
      _i ? "<intvelocity joint='ball' kp='100' actlimited='false'/>"
         : "<general joint='ball' dyntype='integrator' gaintype='so3' biastype='so3' gainprm='100' "
           "biasprm='0 -100 0'/>",
      NULL);
  ts_batch *batch = cpu_batch(model, 1);
  floats(batch, "ctrl", 0)[0] = 10.0f;
  ck_ok(ts_batch_step(batch, 500, NULL, &error));
  float worst = 0.0f;
  for (int step = 0; step < 1500; step++) {
    ck_ok(ts_batch_step(batch, 1, NULL, &error));
    worst = fmaxf(worst, fabsf(floats(batch, "qvel", 0)[1] - 10.0f));
  }
  ck_assert_double_le((double)worst, 1e-2);  // a missed wrap kicks it by tens of rad/s
  ck_assert_double_le(fabs((double)floats(batch, "act", 0)[0]), 4);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("actuators");
  tcase_add_loop_test(tests, every_kind_steps_like_mujoco, 0, COUNT(scenes) * COUNT(settings));
  tcase_add_loop_test(tests, a_history_follows_mujoco_at_any_time, 0, 6);
  tcase_add_loop_test(tests, a_senseless_history_harms_no_other_world, 0, 4);
  tcase_add_loop_test(tests, a_forward_pass_changes_no_state, 0, COUNT(scenes));
  tcase_add_test(tests, a_quaternion_input_starts_at_the_identity);
  tcase_add_loop_test(tests, an_integrated_setpoint_winds_for_ever, 0, 2);
  return run_tests(tests);
}
