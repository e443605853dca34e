// The GPU's own version of the step (register tiles, shuffles, ballots), compiled for fibers.
#include "tests/emulator/step.h"

#include "tests/emulator/intrinsics.h"

// The stages must come after the intrinsics.
#include "engine/batch.h"
#include "engine/step.h"

namespace {

ts_world world;

void step_world() { ts_step_world(&world, true); }

// Shared memory holds whatever the last block left there.
std::vector<ts_vec4> poisoned(int words) { return {(size_t)words / 4, ts_v4(NAN, NAN, NAN, NAN)}; }

}  // namespace

void emulate_step(ts_batch *batch, int team_width, bool backwards) {
  const ts_tables *m = &batch->model->tables;
  int words = ts_imax(ts_least_fast_words(&m->plan, team_width / 32),
                      m->plan.pool + m->plan.usual_pool_words);
  std::vector<ts_vec4> fast = poisoned(ts_pad4(words)), slab = poisoned(m->plan.slab_words);
  world = ts_world{};
  world.m = m;
  world.data = &batch->data;
  world.fast = (float *)fast.data();
  world.pool_words = words - m->plan.pool;
  world.slab = (float *)slab.data();
  fibers::run(step_world, team_width, backwards);
}
