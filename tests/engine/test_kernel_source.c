// The source of a model's own kernels: what it depends on, and that NVRTC takes it. No GPU is
// needed. TILESTEP_TEST_NVRTC_FLAG may hold an option, such as one that shortens the compiles.
#include <stdlib.h>

#include "engine/jit/source.h"
#include "models/model.h"
#include "tests/engine/scratch_cache.h"
#include "tests/harness.h"

static char *source_for(const char *path, const char *setting, ts_kernel_shape shape) {
  ts_model *model = model_from_file(path, SETTINGS(setting));
  char *source = ts_kernel_source(&model->tables, model->tables.tile_pattern,
                                  &(ts_batch_options){.worlds = 1}, shape);
  ts_model_free(model);
  return source;
}

START_TEST(models_that_differ_only_in_values_share_a_kernel) {
  const char *const settings[] = {NULL, "timestep=0.0007", "integrator=RK4"};
  char *sources[COUNT(settings)];
  for (int i = 0; i < COUNT(settings); i++) {
    sources[i] = source_for(TEST_SCENE("contacts"), settings[i],
                            (ts_kernel_shape){TS_KERNEL_STEP, 32, 128, false});
  }
  ck_assert_str_eq(sources[0], sources[1]);
  ck_assert_int_ne(strcmp(sources[0], sources[2]), 0);
  for (int i = 0; i < COUNT(settings); i++) free(sources[i]);
}
END_TEST

static const struct {
  const char *path;
  ts_kernel_shape shape;
  ts_mode mode;
  int arch;
} kernels[] = {
    {TEST_SCENE("sensors_delay"), {TS_KERNEL_STEP, 4, 168, false}, TS_DETERMINISTIC, 80},
    {TEST_SCENE("contacts"), {TS_KERNEL_COLLIDE, 32, 96, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("fluid"), {TS_KERNEL_SOLVE, 32, 128, false}, TS_FAST, 89},
    {TEST_SCENE("islands"), {TS_KERNEL_SOLVE, 128, 128, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("wrapping"), {TS_KERNEL_FORCES, 96, 64, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("scenery"), {TS_KERNEL_FORCES, 32, 64, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("sleeping"), {TS_KERNEL_FORCES, 32, 64, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("slick_chain"), {TS_KERNEL_STEP, 32, 128, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("sleeping_pair"), {TS_KERNEL_STEP, 16, 128, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("pile_100"), {TS_KERNEL_COLLIDE, 32, 96, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("terrain"), {TS_KERNEL_COLLIDE, 32, 96, false}, TS_DETERMINISTIC, 90},
    {TEST_SCENE("scenery"), {TS_KERNEL_GJK, 32, 96, false}, TS_DETERMINISTIC, 90},
    {TS_SOURCE_DIR "/scenes/dex_hand/scene.xml",
     {TS_KERNEL_MANIFOLD, 32, 96, false},
     TS_DETERMINISTIC,
     90},
};

static void compile(char *source, ts_kernel_shape shape, ts_mode mode, int arch) {
  ts_compilation *c =
      ts_kernel_compile(source, shape, mode, arch, getenv("TILESTEP_TEST_NVRTC_FLAG"));
  ck_assert_msg(ts_compile_poll(c, true) == TS_COMPILED, "%s", ts_compile_trouble(c));
  size_t bytes;
  const void *image = ts_compile_image(c, &bytes);
  const char *name = ts_kernel_name(shape);
  ck_assert_ptr_nonnull(memmem(image, bytes, name, strlen(name)));
  ts_compile_end(c);
  free(source);
}

START_TEST(nvrtc_compiles_it) {
  compile(source_for(kernels[_i].path, NULL, kernels[_i].shape), kernels[_i].shape,
          kernels[_i].mode, kernels[_i].arch);
}
END_TEST

START_TEST(nvrtc_compiles_speculative_contacts) {
  ts_kernel_shape shape = {TS_KERNEL_COLLIDE, 32, 96, false};
  compile(source_for(TEST_SCENE("rattle"), "speculative=enable", shape), shape, TS_DETERMINISTIC,
          90);
}
END_TEST

START_TEST(nvrtc_compiles_the_discrete_integrator) {
  ts_kernel_shape shape = {TS_KERNEL_SOLVE, 32, 128, false};
  compile(source_for(TEST_SCENE("rigging"), "integrator=discrete", shape), shape, TS_DETERMINISTIC,
          90);
}
END_TEST

int main(void) {
  need_nvrtc();
  TCase *tests = tcase_create("kernel_source");
  tcase_add_checked_fixture(tests, make_folder, remove_folder);
  tcase_add_test(tests, models_that_differ_only_in_values_share_a_kernel);
  tcase_add_loop_test(tests, nvrtc_compiles_it, 0, COUNT(kernels));
  tcase_add_test(tests, nvrtc_compiles_the_discrete_integrator);
  tcase_add_test(tests, nvrtc_compiles_speculative_contacts);
  return run_tests(tests);
}
