// The launch plan, for GPUs that need not be at hand.
#include <glob.h>

#include "engine/launch_plan.h"
#include "models/model.h"
#include "tests/harness.h"

#define KIB 1024
#define HUMANOID TS_SOURCE_DIR "/scenes/humanoid/scene.xml"

// From the CUDA programming guide's table of compute capabilities.
static const ts_gpu gpus[] = {
    {132, 64, 32, 64 * KIB, 228 * KIB, 227 * KIB, KIB},  // H100
    {108, 64, 32, 64 * KIB, 164 * KIB, 163 * KIB, KIB},  // A100
    {128, 48, 24, 64 * KIB, 100 * KIB, 99 * KIB, KIB},   // RTX 4090
    {170, 48, 24, 64 * KIB, 100 * KIB, 99 * KIB, KIB},   // RTX 5090
};

static const ts_batch_options options[] = {
    {0},
    {.team_width = 16},
    {.team_width = 32},
    {.team_width = 256},
    {.force_slab = 1},
    {.force_slab = 2},
    {.pool_bytes = 3000},
    {.pool_bytes = 1 << 20},
};

static const int batch_sizes[] = {1, 7, 300, 4096, 5000, 65536, 1 << 22};

static int round_up(int x, int unit) { return (x + unit - 1) / unit * unit; }

static const ts_kernel_launch *solver_of(const ts_launch_plan *plan) {
  return &plan->launch[plan->count - 1];
}

static void check_launch(const ts_kernel_launch *l, int worlds, const ts_gpu *gpu) {
  int threads = l->teams * l->shape.lanes, bytes = l->teams * l->team_bytes;
  int blocks = l->resident / l->teams;
  bool fits = threads % 32 == 0 && threads <= 1024 && l->team_bytes % 16 == 0;
  fits &= bytes + TS_STATIC_SHARED_BYTES <= gpu->block_shared_bytes;
  fits &= l->shape.off_chip || l->team_bytes >= 4 * (l->window.end - l->window.begin);
  fits &= l->shape.lanes <= 32 || l->teams == 1;
  ck_assert_msg(fits, "a block of %d teams of %d lanes and %d bytes", l->teams, l->shape.lanes,
                l->team_bytes);

  int each = round_up(bytes + TS_STATIC_SHARED_BYTES, 128) + gpu->reserved_bytes;
  bool held = blocks >= 1 && blocks <= gpu->blocks && blocks * each <= gpu->shared_bytes;
  held &= round_up(blocks * threads, 4 * 32) * l->shape.registers <= gpu->registers;
  held &= blocks * threads <= 32 * gpu->warps;
  held &= l->blocks >= 1 && l->blocks <= blocks * gpu->sms && (l->blocks - 1) * l->teams < worlds;
  ck_assert_msg(held, "%d blocks of %d threads and %d bytes on an SM", blocks, threads, bytes);
}

static void check_plan(const ts_launch_plan *plan, const ts_tables *m, const ts_batch_options *o,
                       const ts_gpu *gpu) {
  const ts_kernel_launch *solver = solver_of(plan);
  for (int i = 0; i < plan->count; i++) check_launch(&plan->launch[i], o->worlds, gpu);
  ck_assert(solver->shape.kind >= TS_KERNEL_SOLVE && solver->shape.lanes >= ts_least_lanes(m));
  ck_assert(!plan->arena_words || 4 * (m->plan.arena + plan->arena_words) <= solver->team_bytes);
  ck_assert(!o->force_slab || plan->arena_words == 0);
  ck_assert(!o->pool_bytes || 4 * plan->arena_words <= o->pool_bytes);
}

START_TEST(every_plan_fits_the_gpu) {
  glob_t found;
  ck_assert_int_eq(glob(TEST_SCENE("*"), 0, NULL, &found), 0);
  ck_assert_int_eq(glob(TS_SOURCE_DIR "/scenes/*/scene.xml", GLOB_APPEND, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    ts_model *model = model_from_file(found.gl_pathv[i], NULL);
    const ts_tables *m = &model->tables;
    for (int k = 0; k < 2 * COUNT(options) * COUNT(batch_sizes); k++) {
      ts_batch_options o = options[k / 2 % COUNT(options)];
      o.worlds = batch_sizes[k / 2 / COUNT(options)];
      if (o.team_width && o.team_width < ts_least_lanes(m)) continue;
      ts_launch_plan plan = ts_plan_launches(m, &o, &gpus[_i], k % 2);
      check_plan(&plan, m, &o, &gpus[_i]);
      int words = k % 3 ? 100 : m->plan.overflow_words;
      ts_resize_launches(&plan, m, &o, &gpus[_i], (ts_arena_demand){words, words});
      check_plan(&plan, m, &o, &gpus[_i]);
    }
    ts_model_free(model);
  }
  globfree(&found);
}
END_TEST

// Registers that no resident world could use would be wasted, on a GPU with little shared memory.
START_TEST(a_large_batch_fills_shared_memory_or_registers) {
  ts_model *model = model_from_file(HUMANOID, NULL);
  const ts_gpu *gpu = &gpus[_i];
  ts_batch_options o = {.worlds = 8192};
  ts_launch_plan plan = ts_plan_launches(&model->tables, &o, gpu, true);
  const ts_kernel_launch *l = solver_of(&plan);
  ck_assert_int_ge(l->resident, 12);
  ck_assert_int_ge(l->resident * l->team_bytes, gpu->shared_bytes / 4 * 3);
  ck_assert_int_ge(l->resident * 32 * l->shape.registers, gpu->registers / 4 * 3);
  ts_model_free(model);
}
END_TEST

START_TEST(the_arena_follows_the_demand) {
  ts_model *model = model_from_file(HUMANOID, NULL);
  const ts_tables *m = &model->tables;
  ts_batch_options o = {.worlds = 8192};
  ts_launch_plan light = ts_plan_launches(m, &o, &gpus[_i], true), wide = light, heavy = light;
  ts_resize_launches(&light, m, &o, &gpus[_i], (ts_arena_demand){600, 800});
  ts_resize_launches(&wide, m, &o, &gpus[_i], (ts_arena_demand){600, 6000});
  ts_resize_launches(&heavy, m, &o, &gpus[_i], (ts_arena_demand){4000, 6000});
  ck_assert_int_ge(light.arena_words, 800);
  ck_assert_int_eq(solver_of(&wide)->resident, solver_of(&light)->resident);
  ck_assert_int_ge(heavy.arena_words, 4000);
  ck_assert_int_lt(solver_of(&heavy)->resident, solver_of(&light)->resident);
  ts_model_free(model);
}
END_TEST

START_TEST(small_worlds_share_a_warp_in_a_large_batch_and_rk4_is_one_launch) {
  ts_model *model = model_from_file(TEST_SCENE("sensors_delay"), SETTINGS("integrator=RK4"));
  for (int worlds = 16; worlds <= 65536; worlds *= 4096) {
    ts_batch_options o = {.worlds = worlds};
    ts_launch_plan plan = ts_plan_launches(&model->tables, &o, &gpus[_i], true);
    ck_assert_int_eq(plan.count, 1);
    ck_assert_int_eq(plan.launch[0].shape.lanes, worlds == 16 ? 32 : 4);
  }
  ts_model_free(model);
}
END_TEST

START_TEST(a_float64_solve_has_its_own_kernel_and_twice_the_registers) {
  ts_model *model = model_from_file(HUMANOID, SETTINGS("precision=double"));
  ts_launch_plan plan =
      ts_plan_launches(&model->tables, &(ts_batch_options){.worlds = 4096}, &gpus[_i], true);
  ck_assert_int_eq(solver_of(&plan)->shape.kind, TS_KERNEL_SOLVE);
  ck_assert_int_ge(solver_of(&plan)->shape.registers, 128);
  ts_model_free(model);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("launch_plan");
  tcase_add_loop_test(tests, every_plan_fits_the_gpu, 0, COUNT(gpus));
  tcase_add_loop_test(tests, a_large_batch_fills_shared_memory_or_registers, 0, COUNT(gpus));
  tcase_add_loop_test(tests, the_arena_follows_the_demand, 0, COUNT(gpus));
  tcase_add_loop_test(tests, small_worlds_share_a_warp_in_a_large_batch_and_rk4_is_one_launch, 0,
                      COUNT(gpus));
  tcase_add_loop_test(tests, a_float64_solve_has_its_own_kernel_and_twice_the_registers, 0,
                      COUNT(gpus));
  return run_tests(tests);
}
