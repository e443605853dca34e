// The GPU's own version of the step (strips, shuffles, ballots), compiled for fibers.
#include "tests/emulator/step.h"

#include "tests/emulator/intrinsics.h"

// As the kernels do, a model of one tile leaves out the code for several.
static int compiled_features = ~0;
#define TS_FEATURES compiled_features

// The stages must come after the intrinsics.
#include "engine/batch.h"
#include "engine/cuda/legs.h"
#include "engine/query/answer.h"

namespace {

ts_world world;
ts_baton *baton;
ts_window window;
int pass;
bool going;

void whole_step() { ts_step_world(&world, true); }
void forces_leg() { going = ts_run_forces_leg(&world, baton, pass); }
void search_leg() { ts_run_search_leg(&world, baton, window.begin); }
void touch_leg() { going = ts_run_touch_leg(&world, baton, window.begin) > world.m->nconmax; }
void collide_leg() { ts_run_collide_leg(&world, baton, window.begin); }
void solve_leg() { ts_run_solve_leg(&world, baton, true, pass); }

// Memory holds whatever the last block left there.
std::vector<ts_vec4> poisoned(int words) { return {(size_t)words / 4, ts_v4(NAN, NAN, NAN, NAN)}; }

// Runs a leg in a window of fast memory, which has a fence on either side.
void launch(ts_leg leg, void (*body)(), int team_width, bool backwards) {
  const ts_plan &plan = world.m->plan;
  window = ts_leg_window(world.m, leg, team_width / 32);
  int end =
      leg < TS_LEG_SOLVE ? window.end : ts_imax(window.end, plan.pool + plan.usual_pool_words);
  std::vector<ts_vec4> fence = poisoned(end + plan.fixed_words), fast = fence,
                       slab = poisoned(plan.slab_words);
  world.fast = (float *)fast.data();
  world.pool_words = end - plan.pool;
  world.slab = (float *)slab.data();
  fibers::run(body, team_width, backwards);
  std::fill(fast.begin() + window.begin / 4, fast.begin() + end / 4, fence[0]);
  if (memcmp((char *)fast.data(), (char *)fence.data(), sizeof(ts_vec4) * fast.size()) != 0)
    abort();
}

const ts_query *query;

void answer() { ts_answer(&world, query); }

ts_status run_job(ts_batch *batch, const ts_job *job, void *stream, ts_error *error) {
  if (job->kind != TS_JOB_QUERY) return ts_cpu_calls.run(batch, job, stream, error);
  query = job->query;
  int words = ts_pad4(ts_query_words(&batch->tables, query->kind, 1));
  for (int index = 0; index < batch->options.worlds; index++) {
    if (job->mask && !job->mask[index]) continue;
    std::vector<ts_vec4> fence = poisoned(words + 4), fast = poisoned(2 * words + 4);
    world = ts_world{};
    world.m = &batch->tables;
    world.data = &batch->data;
    world.index = index;
    world.fast = (float *)fast.data();
    fibers::run(answer, 32, index % 2);
    if (memcmp((char *)(world.fast + words), (char *)fence.data(),
               sizeof(ts_vec4) * fence.size()) != 0)
      abort();
  }
  return TS_OK;
}

}  // namespace

void emulate_queries(ts_batch *batch) {
  static ts_backend_calls calls = ts_cpu_calls;
  calls.run = run_job;
  batch->calls = &calls;
}

void emulate_step(ts_batch *batch, int team_width, bool relay, bool backwards) {
  world = ts_world{};
  world.m = &batch->tables;
  world.data = &batch->data;
  compiled_features = relay ? ~0 : world.m->features;
  if (!relay) return launch(TS_WHOLE_STEP, whole_step, team_width, backwards);
  std::vector<ts_vec4> carried = poisoned((int)ts_baton_bytes(&world.m->plan, true) / 4);
  baton = (ts_baton *)carried.data();
  for (pass = 0; pass <= (world.m->opt.rk4 ? TS_LAST_PASS : 0); pass++) {
    launch(TS_LEG_FORCES, forces_leg, team_width, backwards);
    if (!going) continue;
    if (backwards && world.m->features & TS_FEATURE_CONVEX) {
      launch(TS_LEG_SEARCH, search_leg, team_width, backwards);
      launch(TS_LEG_TOUCH, touch_leg, team_width, backwards);
    }
    if (going) launch(TS_LEG_COLLIDE, collide_leg, team_width, backwards);
    launch(TS_LEG_SOLVE, solve_leg, team_width, backwards);
  }
}
