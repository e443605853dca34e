// Absurd but finite values pass the check on inputs and reach every stage. They must not hang a
// step or touch another world, and a reset must cure them. Under ASan this also finds stray
// indexing.
#include <glob.h>
#include <math.h>

#include "tests/harness.h"

#define TRIALS 12

static glob_t scenes;

static void spoil(ts_batch *batch, uint64_t *seed) {
  const char *const names[] = {"qpos",       "qvel",           "act",         "ctrl", "mocap_pos",
                               "mocap_quat", "qacc_warmstart", "xfrc_applied"};
  for (int n = 0; n < COUNT(names); n++) {
    ts_field f;
    ck_ok(ts_batch_field(batch, names[n], &f, &error));
    if (n > 0 && uniform(seed, 0, 1) < 0.6) continue;
    double size = uniform(seed, 0, 1) < 0.2 ? 0 : pow(10, uniform(seed, -3, 9)),
           share = uniform(seed, 0, 1.5);
    float *values = floats(batch, names[n], 0);
    for (int i = 0; i < f.count * f.width; i++) {
      if (uniform(seed, 0, 1) < share) values[i] = (float)(size * uniform(seed, -1, 1));
    }
  }
}

static uint64_t hash_after_two_steps(ts_batch *batch, int world) {
  ck_ok(ts_batch_step(batch, 2, NULL, &error));
  ck_ok(ts_batch_hash(batch, NULL, &error));
  return *(uint64_t *)field(batch, "hash", world);
}

START_TEST(an_absurd_world_harms_no_other) {
  ts_model *model = model_from_file(scenes.gl_pathv[_i], SETTINGS("iterations=10"));
  ts_batch *batch = cpu_batch(model, 2);
  uint64_t seed = (uint64_t)_i, clean = hash_after_two_steps(batch, 1);
  for (int trial = 0; trial < TRIALS; trial++) {
    ck_ok(ts_batch_reset(batch, NULL, NULL, &error));
    spoil(batch, &seed);
    ck_assert_uint_eq(hash_after_two_steps(batch, 1), clean);
  }
  ck_ok(ts_batch_reset(batch, NULL, NULL, &error));
  ck_assert_uint_eq(hash_after_two_steps(batch, 0), clean);
  ck_assert_int_eq(integer(batch, "status", 0), 0);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

int main(void) {
  if (glob(TEST_SCENE("*"), 0, NULL, &scenes) ||
      glob(TS_SOURCE_DIR "/scenes/*/scene.xml", GLOB_APPEND, NULL, &scenes))
    return 1;
  TCase *tests = tcase_create("isolation");
  tcase_add_loop_test(tests, an_absurd_world_harms_no_other, 0, (int)scenes.gl_pathc);
  int status = run_tests(tests);
  globfree(&scenes);
  return status;
}
