// Solving by islands: which models do, that an island stands alone, and the limit on fill-in.
#include <stdlib.h>

#include "models/model.h"
#include "tests/harness.h"

#define HEAP_DOFS 72  // the first of the scene's

static const struct {
  const char *path;
  bool by_islands;
} models[] = {
    {TEST_SCENE("islands"), true},
    {TEST_SCENE("pile_100"), true},
    {TEST_SCENE("sensors_many"), false},  // three tiles
    {TEST_SCENE("tiles"), false},         // one tree has most of the dofs
};

START_TEST(the_model_decides) {
  ts_model *model = model_from_file(models[_i].path, NULL);
  ck_assert_int_eq(strstr(ts_model_features(model), "islands") != NULL, models[_i].by_islands);
  ts_model_free(model);
}
END_TEST

// World 1's heap is stirred, which changes its contacts and its iterations.
START_TEST(an_island_does_not_feel_the_others) {
  ts_model *model = model_from_file(TEST_SCENE("islands"), _i ? SETTINGS("cone=elliptic") : NULL);
  ts_batch *batch = cpu_batch(model, 2);
  int nv = (int)ts_model_size(model, "nv");
  uint64_t seed = 1;
  for (int i = 0; i < HEAP_DOFS; i++) floats(batch, "qvel", 1)[i] = (float)uniform(&seed, -1, 1);
  ck_ok(ts_batch_step(batch, 200, NULL, &error));
  ck_assert_int_ne(integer(batch, "total_niter", 0), integer(batch, "total_niter", 1));
  ck_assert_int_gt(integer(batch, "total_updates", 0), 0);
  ck_assert_mem_eq(floats(batch, "qvel", 0) + HEAP_DOFS, floats(batch, "qvel", 1) + HEAP_DOFS,
                   sizeof(float) * (size_t)(nv - HEAP_DOFS));
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(too_much_fill_in_is_flagged_and_costs_contacts) {
  ts_model *model = model_from_file(TEST_SCENE("pile_100"), NULL);
  model->tables.most_blocks = model->tables.ndof_node + 40;
  ts_batch *batch = cpu_batch(model, 1);
  ck_ok(ts_batch_step(batch, 150, NULL, &error));
  ck_assert_int_eq(integer(batch, "status", 0) & ~TS_FLAG_CONTACTS_FULL, TS_FLAG_ROWS_FULL);
  ck_assert_int_gt(integer(batch, "njmax_needed", 0), model->tables.njmax);
  ck_assert_int_gt(integer(batch, "nefc", 0), 0);
  ck_assert_int_lt(integer(batch, "nefc", 0), 4LL * integer(batch, "ncon", 0));
  ck_assert_int_eq(integer(batch, "total_steps", 0), 150);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(spilling_keeps_the_bits) {
  ts_model *model = model_from_file(TEST_SCENE("islands"), NULL);
  ts_batch_options options = {.worlds = 1, .backend = TS_CPU};
  uint64_t *expected = rollout_hashes(model, options, 1, 5, 0, 60);
  for (options.pool_bytes = 1000; options.pool_bytes < 60000; options.pool_bytes += 1000) {
    uint64_t *found = rollout_hashes(model, options, 1, 5, 0, 60);
    ck_assert_msg(*found == *expected, "with %d bytes", options.pool_bytes);
    free(found);
  }
  free(expected);
  ts_model_free(model);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("islands");
  tcase_add_loop_test(tests, the_model_decides, 0, COUNT(models));
  tcase_add_loop_test(tests, an_island_does_not_feel_the_others, 0, 2);
  tcase_add_test(tests, too_much_fill_in_is_flagged_and_costs_contacts);
  tcase_add_test(tests, spilling_keeps_the_bits);
  return run_tests(tests);
}
