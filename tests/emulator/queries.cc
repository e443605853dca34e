// The GPU's own version of the queries, compiled for fibers.
#include "tests/emulator/intrinsics.h"
#include "tests/emulator/step.h"

// The stages must come after the intrinsics.
#include "engine/batch.h"
#include "engine/query/answer.h"
#include "tests/emulator/poison.h"

namespace {

ts_world world;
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
