// A batch with few outputs against one with all, bit for bit. The fields that it dropped are filled
// with NaN, which shows a stage that still reads one. With the argument "cuda", a GPU's batch with
// few outputs against the CPU's.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/batch.h"
#include "tests/engine/twins.h"
#include "tests/harness.h"

#define HUMANOID TS_SOURCE_DIR "/scenes/humanoid/scene.xml"
#define WORLDS 3
#define OUTPUTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NAME_OF(name) #name,

static const char *const nothing[] = {NULL};
static const char *const skippable[] = {TS_SKIPPABLE_FIELDS(NAME_OF)};

static const struct {
  const char *path, *setting;
} scenes[] = {
    {TEST_SCENE("sensors"), NULL},  // the first five have the sensors
    {TEST_SCENE("sensors_contact"), NULL},
    {TEST_SCENE("sensors_limits"), NULL},
    {TEST_SCENE("sensors_range"), NULL},
    {TEST_SCENE("sensors_tactile"), NULL},
    {TEST_SCENE("sensors_delay"), NULL},
    {TEST_SCENE("activations"), NULL},
    {TEST_SCENE("actuators"), "integrator=RK4"},
    {TEST_SCENE("contacts"), "noslip_iterations=3"},
    {TEST_SCENE("dc_motors"), NULL},
    {TEST_SCENE("equalities"), NULL},
    {TEST_SCENE("fluid"), "energy=enable"},
    {TEST_SCENE("servos"), NULL},
    {TEST_SCENE("sites"), NULL},
    {TEST_SCENE("suction"), NULL},
    {TEST_SCENE("surfaces"), NULL},
    {TEST_SCENE("tendon_armature"), NULL},
    {TEST_SCENE("tendons"), NULL},
    {TEST_SCENE("terrain"), NULL},
    {TEST_SCENE("scenery"), NULL},
    {TEST_SCENE("wrapping"), NULL},
};
#define SENSOR_SCENES 5

static ts_model *scene(int i) {
  return model_from_file(scenes[i].path, SETTINGS(scenes[i].setting));
}

// Poisons what the step no longer writes.
static ts_batch *lean_batch(const ts_model *model, ts_backend backend, const char *const *outputs) {
  ts_batch *batch;
  ts_batch_options options = {.worlds = WORLDS, .backend = backend, .threads = 1};
  ck_ok(ts_batch_create(model, &options, &batch, &error));
  ts_field fields[TS_NOUTPUT];
  for (int i = 0; i < TS_NOUTPUT; i++)
    ck_ok(ts_batch_field(batch, skippable[i], fields + i, &error));
  ck_ok(ts_batch_set_outputs(batch, outputs, &error));
  for (int i = 0; i < TS_NOUTPUT; i++) {
    if (!(batch->tables.skipped_outputs >> i & 1)) continue;
    void *nans = malloc(fields[i].bytes + 1);
    memset(nans, 0xff, fields[i].bytes);
    ck_ok(ts_batch_copy(batch, fields[i].data, nans, fields[i].bytes, NULL, &error));
    free(nans);
  }
  return batch;
}

static void expect_same_steps(const ts_model *model, const char *output, const char *label) {
  ts_batch *batches[] = {lean_batch(model, TS_CPU, OUTPUTS(output)), cpu_batch(model, WORLDS)};
  for (int k = 0; k < 2; k++) {
    ck_ok(ts_batch_set_noise(batches[k], &(ts_noise){.amplitude = 0.5f, .hold = 1}, NULL, &error));
    ck_ok(ts_batch_draw_controls(batches[k], 0, NULL, &error));
    ck_ok(ts_batch_step(batches[k], 5, NULL, &error));
  }
  const char *differs = differing_field(batches[0], batches[1]);
  ck_assert_msg(!differs, "%s differs with only %s, in %s", differs, output, label);
  for (int k = 0; k < 2; k++) ts_batch_free(batches[k]);
}

START_TEST(each_output_stands_alone) {
  ts_model *model = scene(_i);
  for (int i = 0; i < TS_NOUTPUT; i++) expect_same_steps(model, skippable[i], scenes[_i].path);
  ts_model_free(model);
}
END_TEST

// Beside others, a sensor may find a field that was only kept for them.
START_TEST(each_sensor_stands_alone) {
  mjSpec *whole = mj_parseXML(scenes[_i].path, NULL, NULL, 0);
  for (int kept = 0, count = 1; kept < count; kept++) {
    mjSpec *spec = mj_copySpec(whole);
    count = 0;
    for (mjsElement *sensor = mjs_firstElement(spec, mjOBJ_SENSOR), *next; sensor; sensor = next) {
      next = mjs_nextElement(spec, sensor);
      if (count++ != kept) mjs_delete(spec, sensor);
    }
    mjModel *mj = mj_compile(spec, NULL);
    ck_assert(mj && mj->nsensor == 1);
    ts_model *model;
    ck_ok(ts_model_from_mujoco(mj, NULL, &model, &error));
    char label[32];
    (void)snprintf(label, sizeof label, "sensor %d", kept);
    expect_same_steps(model, "sensordata", label);
    ts_model_free(model);
    mj_deleteModel(mj);
    mj_deleteSpec(spec);
  }
  mj_deleteSpec(whole);
}
END_TEST

static void expect_same_queries(ts_batch *cpu, ts_batch *twin) {
  const char *differs = differing_query(cpu, twin);
  ck_assert_msg(!differs, "%s", differs);
  ts_batch_free(cpu);
  ts_batch_free(twin);
}

START_TEST(queries_need_no_outputs) {
  ts_model *model = scene(_i);
  expect_same_queries(lean_batch(model, TS_CPU, nothing), cpu_batch(model, WORLDS));
  if (_i < SENSOR_SCENES)
    expect_same_queries(lean_batch(model, TS_CPU, OUTPUTS("sensordata")), cpu_batch(model, WORLDS));
  ts_model_free(model);
}
END_TEST

START_TEST(a_gpu_matches_the_cpu) {
  ts_model *model = scene(_i);
  const char *const *outputs = _i % 2 ? nothing : OUTPUTS("sensordata", "xpos", "qacc");
  expect_same_queries(lean_batch(model, TS_CPU, outputs), lean_batch(model, TS_CUDA, outputs));
  ts_model_free(model);
}
END_TEST

START_TEST(rays_follow_a_site_that_is_no_output) {
  ts_model *model = model_from_file(TEST_SCENE("sensors_range"), NULL);
  ts_batch *batches[] = {lean_batch(model, TS_CPU, nothing), cpu_batch(model, WORLDS)};
  const float origin[3] = {0}, direction[3] = {0.1f, 0.2f, 1};
  int hits = 0;
  for (int site = 0; site < ts_model_size(model, "nsite"); site++) {
    float distance[2][WORLDS];
    for (int k = 0; k < 2; k++) {
      ts_rays rays = {.count = 1,
                      .origin = origin,
                      .direction = direction,
                      .frame = TS_SITE_FRAME,
                      .frame_id = site,
                      .distance = distance[k]};
      ck_ok(ts_batch_step(batches[k], 1, NULL, &error));
      ck_ok(ts_batch_rays(batches[k], &rays, NULL, &error));
    }
    ck_assert_mem_eq(distance[0], distance[1], sizeof distance[0]);
    hits += distance[0][0] > 0;
  }
  ck_assert_int_gt(hits, 0);
  for (int k = 0; k < 2; k++) ts_batch_free(batches[k]);
  ts_model_free(model);
}
END_TEST

START_TEST(skipped_fields_are_not_written) {
  ts_model *model = model_from_xml(
      "<mujoco><option><flag energy='enable'/></option><worldbody><body><joint name='j'/><site/>"
      "<geom size='1'/></body></worldbody><actuator><motor joint='j'/></actuator>"
      "<sensor><jointpos joint='j'/></sensor></mujoco>",
      NULL);
  ts_batch *batch = lean_batch(model, TS_CPU, nothing);
  ck_ok(ts_batch_step(batch, 2, NULL, &error));
  ck_ok(ts_batch_refresh(batch, NULL, NULL, &error));
#define EXPECT_POISON(name) ck_assert_msg(isnan(*batch->data.name), #name " was written");
  TS_SKIPPABLE_FIELDS(EXPECT_POISON)
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(dropped_and_unknown_fields_are_named) {
  ts_model *model = model_from_file(HUMANOID, NULL);
  ts_batch *batch = cpu_batch(model, 1);
  ts_field f;
  float com[3];
  ck_refused(ts_batch_set_outputs(batch, OUTPUTS("xpos", "xpose"), &error), "no field 'xpose'");
  ck_refused(ts_batch_set_outputs(batch, NULL, &error), "NULL");
  ck_ok(ts_batch_set_outputs(batch, OUTPUTS("qpos", "xpos", "cvel"), &error));
  ck_refused(ts_batch_field(batch, "xmat", &f, &error), "'xmat' is not among");
  ck_refused(ts_batch_read(batch, "subtree_com", com, sizeof com, NULL, &error), "not among");
  ck_ok(ts_batch_set_outputs(batch, OUTPUTS("xpos"), &error));
  ck_refused(ts_batch_set_outputs(batch, OUTPUTS("cvel"), &error), "left 'cvel' out");
  int derived = 0;
  for (int i = 0; ts_batch_field_at(batch, i, &f); i++) derived += f.role == TS_DERIVED;
  ck_assert_int_eq(derived, 4);  // xpos, ncon, nefc and solver_niter
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

int main(int argc, char **argv) {
  TCase *tests = tcase_create("outputs");
  if (argc > 1 && strcmp(argv[1], "cuda") == 0) {
    need_gpu();
    tcase_add_loop_test(tests, a_gpu_matches_the_cpu, 0, COUNT(scenes));
    return run_tests(tests);
  }
  tcase_add_loop_test(tests, each_output_stands_alone, 0, COUNT(scenes));
  tcase_add_loop_test(tests, each_sensor_stands_alone, 0, SENSOR_SCENES);
  tcase_add_loop_test(tests, queries_need_no_outputs, 0, COUNT(scenes));
  tcase_add_test(tests, rays_follow_a_site_that_is_no_output);
  tcase_add_test(tests, skipped_fields_are_not_written);
  tcase_add_test(tests, dropped_and_unknown_fields_are_named);
  return run_tests(tests);
}
