// Episode after episode under random controls: no world is flagged, and memory does not grow.
// With the argument "cuda" it takes 100,000 steps of 4096 worlds on a GPU, which lasts minutes.
// It then needs the GPU to itself, since CUDA counts the memory of every process.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/harness.h"

#define EPISODE 1000  // steps

static const struct {
  const char *path;
  int hold;
} scenes[] = {
    {SHARED("models/bench/humanoid/scene.xml"), 5},
    {SHARED("models/bench/dex_hand/scene.xml"), 25},
};

static ts_batch_options options = {.worlds = 2, .backend = TS_CPU, .threads = 1};
static int episodes = 3;

// A build with no CUDA backend lacks it, and never calls it.
int cudaMemGetInfo(size_t *available, size_t *total) __attribute__((weak));

// The process's address space, and what is taken of the GPU.
static size_t bytes_in_use(void) {
  char kibibytes[64] = "", line[256];
  FILE *status = fopen("/proc/self/status", "r");
  ck_assert_ptr_nonnull(status);
  while (fgets(line, sizeof line, status) && sscanf(line, "VmSize: %63s", kibibytes) != 1) continue;
  (void)fclose(status);
  size_t available = 0, total = 0, own = strtoul(kibibytes, NULL, 10) << 10;
  ck_assert_uint_gt(own, 0);
  if (options.backend == TS_CUDA) ck_assert_int_eq(cudaMemGetInfo(&available, &total), 0);
  return own + total - available;
}

START_TEST(no_world_is_flagged_and_memory_does_not_grow) {
  ts_model *model = model_from_file(scenes[_i].path, NULL);
  ts_batch *batch;
  ck_ok(ts_batch_create(model, &options, &batch, &error));
  ck_ok(ts_batch_set_noise(batch, &(ts_noise){.amplitude = 1, .hold = scenes[_i].hold}, NULL,
                           &error));
  size_t bytes = sizeof(int32_t) * (size_t)options.worlds, at_first = 0;
  int32_t *status = malloc(bytes);
  for (int episode = 0; episode < episodes; episode++) {
    for (int step = 0; step < EPISODE; step++) {
      ck_ok(ts_batch_draw_controls(batch, EPISODE * episode + step, NULL, &error));
      ck_ok(ts_batch_step(batch, 1, NULL, &error));
    }
    ck_ok(ts_batch_read(batch, "status", status, bytes, NULL, &error));
    for (int world = 0; world < options.worlds; world++) {
      if (status[world])
        ck_abort_msg("episode %d, world %d: status %d", episode, world, status[world]);
    }
    ck_ok(ts_batch_reset(batch, NULL, NULL, &error));
    if (episode == 0) at_first = bytes_in_use();
  }
  ck_assert_uint_le(bytes_in_use(), at_first);
  free(status);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

int main(int argc, char **argv) {
  need_shared();
  if (argc > 1 && strcmp(argv[1], "cuda") == 0) {
    need_gpu();
    options = (ts_batch_options){.worlds = 4096, .backend = TS_CUDA};
    episodes = 100;
  }
  TCase *tests = tcase_create("soak");
  tcase_add_loop_test(tests, no_world_is_flagged_and_memory_does_not_grow, 0, COUNT(scenes));
  return run_tests(tests);
}
