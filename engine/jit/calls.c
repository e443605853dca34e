// The public calls on specialised kernels. The backend compiles and loads them.
#include "engine/batch.h"

static ts_status specialize(ts_batch *batch, bool wait, ts_error *error) {
  if (!batch) return ts_fail(error, TS_BAD_INPUT, "the batch is NULL");
  return batch->calls->specialize ? batch->calls->specialize(batch, wait, error) : TS_OK;
}

ts_status ts_batch_specialize(ts_batch *batch, ts_error *error) {
  return specialize(batch, true, error);
}

ts_status ts_batch_poll_kernels(ts_batch *batch, ts_error *error) {
  return specialize(batch, false, error);
}

const ts_kernel_facts *ts_batch_kernels(const ts_batch *batch) {
  return batch ? &batch->kernels : NULL;
}
