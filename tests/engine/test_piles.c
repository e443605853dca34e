// Many loose bodies: default capacities hold them.
#include "tests/harness.h"

START_TEST(a_heap_forms_with_no_capacity_set) {
  ts_model *model = model_from_file(_i ? TEST_SCENE("pile_100") : TEST_SCENE("pile_10"), NULL);
  ts_batch *batch = cpu_batch(model, 1);
  ck_ok(ts_batch_step(batch, 200, NULL, &error));
  int bodies = _i ? 100 : 10;
  ck_assert_int_eq(ts_model_size(model, "nv"), 6LL * bodies);
  ck_assert_int_eq(integer(batch, "status", 0), 0);
  ck_assert_int_gt(integer(batch, "ncon", 0), bodies);
  for (int body = 0; body < bodies; body++) {
    float height = floats(batch, "qpos", 0)[7 * body + 2];
    ck_assert(height > 0.015f && height < 0.6f);  // the thinnest is 0.02 from its centre to a face
  }
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("piles");
  tcase_add_loop_test(tests, a_heap_forms_with_no_capacity_set, 0, 2);
  return run_tests(tests);
}
