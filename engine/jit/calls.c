// The public calls on specialised kernels. The backend compiles and loads them.
#include "engine/batch.h"

ts_status ts_batch_specialize(ts_batch *batch, ts_error *error) {
  if (!batch) return ts_fail(error, TS_BAD_INPUT, "the batch is NULL");
  return batch->calls->specialize ? batch->calls->specialize(batch, true, error) : TS_OK;
}

const ts_kernel_facts *ts_batch_kernels(const ts_batch *batch) {
  return batch ? &batch->kernels : NULL;
}
