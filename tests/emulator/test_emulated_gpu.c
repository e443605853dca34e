// The GPU-only code against the plain code, bit for bit, with no GPU. This checks its logic and its
// barriers; what nvcc and the hardware make of it is for test_cuda.c.
#include "engine/batch.h"
#include "tests/emulator/step.h"
#include "tests/engine/edits.h"
#include "tests/engine/twins.h"

#define SETTLING_STEPS 120
#define COMPARED_STEPS 4

typedef struct {
  const char *path, *setting;
} scene;

static const scene scenes[] = {
    {TS_SOURCE_DIR "/scenes/humanoid/scene.xml", NULL},
    {TS_SOURCE_DIR "/scenes/dex_hand/scene.xml", NULL},
    {TS_SOURCE_DIR "/scenes/dex_hand/scene.xml", "nconmax=6"},
    {TEST_SCENE("contacts"), "cone=elliptic"},
    {TEST_SCENE("contacts"), "nconmax=3"},
    {TS_SOURCE_DIR "/tests/engine/crossed_racks.xml", "nconmax=300"},
    {TEST_SCENE("tiles"), NULL},
    {TEST_SCENE("islands"), NULL},
    {TEST_SCENE("islands"), "cone=elliptic"},
    {TEST_SCENE("slick_chain"), "cone=elliptic"},
    {TEST_SCENE("slick_chain"), "integrator=implicit"},
    {TEST_SCENE("slick_chain"), "density=500"},
    {TEST_SCENE("tiles"), "precision=double"},
    {TEST_SCENE("cable"), NULL},
    {TEST_SCENE("cable"), "cone=elliptic"},
    {TEST_SCENE("terrain"), NULL},
    {TEST_SCENE("scenery"), NULL},
    {TEST_SCENE("scenery"), "nconmax=5"},
    {TEST_SCENE("wrapping"), NULL},
    {TEST_SCENE("servos"), "integrator=RK4"},
    {TEST_SCENE("sensors_contact"), NULL},
    {TEST_SCENE("sensors_many"), NULL},
    {TEST_SCENE("sensors"), "integrator=implicit"},
    {TEST_SCENE("rigging"), "full_wrench=enable"},
    {TEST_SCENE("rigging"), "integrator=discrete"},
    {TEST_SCENE("rattle"), "speculative=enable"},
    {TEST_SCENE("islands"), "integrator=discrete"},
    {TEST_SCENE("fluid"), "integrator=discrete"},
    {TEST_SCENE("rigging"), "saturated_derivative=enable"},
};

// Each step has a smaller arena, so that more and more of the constraints spill.
static void compare_steps(scene s, void (*emulate)(ts_batch *, emulated_launch), int team_width) {
  ts_model *model = model_from_file(s.path, SETTINGS(s.setting));
  ts_batch *plain = cpu_batch(model, 1), *emulated = cpu_batch(model, 1),
           *both[] = {plain, emulated};
  for (int k = 0; k < 2; k++) {
    ck_ok(ts_batch_set_noise(both[k], &(ts_noise){.amplitude = 0.5f, .hold = 1}, NULL, &error));
    ck_ok(ts_batch_step(both[k], SETTLING_STEPS, NULL, &error));
  }
  for (int step = 0; step < COMPARED_STEPS; step++) {
    for (int k = 0; k < 2; k++) ck_ok(ts_batch_draw_controls(both[k], step, NULL, &error));
    ck_ok(ts_batch_step(plain, 1, NULL, &error));
    double share = (double)(COMPARED_STEPS - 1 - step) / (COMPARED_STEPS - 1);
    emulate(emulated, (emulated_launch){team_width, step > 0 && team_width >= 32, step % 2, share});
    const char *name = differing_field(plain, emulated);
    ck_assert_msg(!name, "%s differs in step %d", name, step);
  }
  ck_assert_int_eq(integer(emulated, "total_steps", 0), SETTLING_STEPS + COMPARED_STEPS);
  ck_assert_int_gt(integer(emulated, "total_slab_steps", 0), 0);
  ts_batch_free(plain);
  ts_batch_free(emulated);
  ts_model_free(model);
}

START_TEST(every_field_has_the_plain_codes_bits) {
  compare_steps(scenes[_i / 2], emulate_step, _i % 2 ? 96 : 32);
}
END_TEST

// Two walls crush one ball of many. Float32 solves by islands, and float64 jointly.
START_TEST(a_jam_is_flagged) {
  ts_model *model = model_from_xml(
      "<mujoco><default><geom condim='1' solref='-1e7 -100'/></default><worldbody>"
      "<geom type='plane' size='0 0 1' pos='-.09 0 0' zaxis='1 0 0'/>"
      "<geom type='plane' size='0 0 1' pos='.09 0 0' zaxis='-1 0 0'/>"
      "<body><freejoint/><geom size='.1'/></body><replicate count='20' offset='0 1 0'>"
      "<body pos='0 1 0'><freejoint/><geom size='.01'/></body></replicate></worldbody></mujoco>",
      SETTINGS(_i / 2 ? "precision=double" : "precision=single"));
  ts_batch *batch = cpu_batch(model, 1);
  emulate_step(batch, (emulated_launch){_i % 2 ? 96 : 32, false, false, 1.0});
  ck_assert_int_eq(integer(batch, "status", 0), TS_FLAG_SOLVE_FAILED);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

// Two bodies with enough geoms for sweep and prune, and a third to fill a tile of 16 dofs.
static ts_model *swept_model(void) {
  return model_from_xml(
      "<mujoco><worldbody><geom type='plane' size='0 0 1'/>"
      "<replicate count='2' offset='.01 .01 .035'><body pos='0 0 .019'><freejoint/>"
      "<replicate count='6' offset='.05 0 0'><replicate count='6' offset='0 .1 0'>"
      "<geom size='.02'/><geom type='ellipsoid' size='.02 .025 .02' pos='0 .05 0'/>"
      "</replicate></replicate></body></replicate>"
      "<body pos='0 0 1'><joint type='ball'/><geom size='.1'/></body></worldbody></mujoco>",
      NULL);
}

// The plain code takes its near pairs in one window, and the emulated in one or in several.
START_TEST(the_sweep_has_the_plain_codes_bits) {
  ts_model *model = swept_model();
  ck_assert(model->tables.opt.sweep);
  ts_batch *plain = cpu_batch(model, 1), *emulated = cpu_batch(model, 1);
  if (_i / 3) emulated->tables.nnear = 60, emulated->tables.nnear_key = 100;
  for (int step = 0; step < 2; step++) {
    ck_ok(ts_batch_step(plain, 1, NULL, &error));
    int width = (int[]){16, 32, 96}[_i % 3];
    (width < 32 ? emulate_step_16 : emulate_step)(
        emulated, (emulated_launch){width, step > 0 && width >= 32, step, 1.0});
    const char *name = differing_field(plain, emulated);
    ck_assert_msg(!name, "%s differs in step %d", name, step);
  }
  ck_assert_int_gt(integer(plain, "ncon", 0), 100);
  ts_batch_free(plain);
  ts_batch_free(emulated);
  ts_model_free(model);
}
END_TEST

static const struct {
  const char *path;
  emulated_launch how;
} sleepers[] = {
    {TEST_SCENE("sleeping_pair"), {16, false, false, 0.5}},
    {TEST_SCENE("sleeping"), {32, false, true, 0.5}},
    {TEST_SCENE("sleeping"), {32, true, true, 0.5}},
    {TEST_SCENE("sleeping_islands"), {96, true, false, 0.5}},
};

// Through falling asleep, waking by a contact and a tendon, and rest, in each kind of launch.
START_TEST(sleeping_has_the_plain_codes_bits) {
  ts_model *model = model_from_file(sleepers[_i].path, NULL);
  ts_batch *plain = cpu_batch(model, 1), *emulated = cpu_batch(model, 1);
  const int32_t *asleep = field(plain, "tree_asleep", 0);
  uint32_t before = 0;
  int events = 0, since = 0;
  for (int step = 0; step < 400; step++) {
    ck_ok(ts_batch_step(plain, 1, NULL, &error));
    uint32_t now = 0;
    for (int t = 0; t < model->tables.nsleeper; t++) now |= (uint32_t)(asleep[t] >= 0) << t;
    since = now == before ? since + 1 : 0;
    events += now != before;
    before = now;
    if (since > 2) {  // the emulator is slow, so it takes only the steps around a change
      ck_ok(ts_batch_step(emulated, 1, NULL, &error));
      continue;
    }
    (_i ? emulate_step : emulate_step_16)(emulated, sleepers[_i].how);
    const char *name = differing_field(plain, emulated);
    ck_assert_msg(!name, "%s differs in step %d", name, step);
  }
  ck_assert_int_ge(events, 3);
  ck_assert_uint_eq(before, (1U << model->tables.nsleeper) - 1);
  ts_batch_free(plain);
  ts_batch_free(emulated);
  ts_model_free(model);
}
END_TEST

// The first has one dof, and the others 14 to 16.
static const scene small_scenes[] = {
    {TEST_SCENE("sensors_delay"), NULL},
    {TEST_SCENE("sensors_range"), NULL},
    {TEST_SCENE("sensors_tactile"), NULL},
    {TEST_SCENE("suction"), "cone=elliptic"},
    {TEST_SCENE("suction"), "precision=double"},
    {TEST_SCENE("suction"), "nconmax=1"},
    {TEST_SCENE("tendon_armature"), "integrator=RK4"},
    {TEST_SCENE("rattle"), "speculative=enable"},
    {TEST_SCENE("tendon_armature"), "integrator=discrete"},
};

START_TEST(narrow_teams_have_the_plain_codes_bits) {
  compare_steps(small_scenes[_i], _i ? emulate_step_16 : emulate_step_4, _i ? 16 : 4);
}
END_TEST

static const char *const queried[] = {
    ASSETS,
    TS_SOURCE_DIR "/scenes/humanoid/scene.xml",
    TEST_SCENE("activations"),
    TEST_SCENE("fluid"),
    TEST_SCENE("scenery"),
    TEST_SCENE("sensors_range"),
    TEST_SCENE("servos"),
    TEST_SCENE("sleeping"),
    TEST_SCENE("tendon_armature"),
    TEST_SCENE("wrapping"),
};

START_TEST(queries_have_the_plain_codes_bits) {
  ts_model *model = model_from_file(queried[_i], SETTINGS(ALL_ROOM));
  ts_batch *plain = cpu_batch(model, 4), *emulated = cpu_batch(model, 4);
  emulate_queries(emulated);
  const char *what = differing_query(plain, emulated);
  ck_assert_msg(!what, "%s", what);
  ts_batch_free(plain);
  ts_batch_free(emulated);
  ts_model_free(model);
}
END_TEST

START_TEST(packets_of_rays_have_the_plain_codes_bits) {
  ts_model *model = _i < COUNT(scenes) ? model_from_file(scenes[_i].path, NULL) : swept_model();
  ts_batch *plain = cpu_batch(model, 2), *emulated = cpu_batch(model, 2);
  ck_ok(ts_batch_step(plain, 1, NULL, &error));
  ck_ok(ts_batch_step(emulated, 1, NULL, &error));
  emulate_queries(emulated);
  ck_assert(!rays_differ(plain, emulated));
  ts_batch_free(plain);
  ts_batch_free(emulated);
  ts_model_free(model);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("emulated_gpu");
  tcase_add_loop_test(tests, every_field_has_the_plain_codes_bits, 0, 2 * COUNT(scenes));
  tcase_add_loop_test(tests, a_jam_is_flagged, 0, 4);
  tcase_add_loop_test(tests, the_sweep_has_the_plain_codes_bits, 0, 6);
  tcase_add_loop_test(tests, sleeping_has_the_plain_codes_bits, 0, COUNT(sleepers));
  tcase_add_loop_test(tests, narrow_teams_have_the_plain_codes_bits, 0, COUNT(small_scenes));
  tcase_add_loop_test(tests, queries_have_the_plain_codes_bits, 0, COUNT(queried));
  tcase_add_loop_test(tests, packets_of_rays_have_the_plain_codes_bits, 0, COUNT(scenes) + 1);
  return run_tests(tests);
}
