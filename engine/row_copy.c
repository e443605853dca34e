// The public call that copies worlds between arrays.
#include "engine/row_copy.h"

#include "engine/batch.h"

ts_status ts_batch_copy_rows(ts_batch *batch, const ts_row_copy *copies, int count,
                             const uint8_t *mask, void *stream, ts_error *error) {
  if (count < 0) return ts_fail(error, TS_BAD_INPUT, "cannot make %d copies", count);
  if (!batch || (count && !copies)) return ts_fail(error, TS_BAD_INPUT, "an argument is NULL");
  for (int i = 0; i < count; i++) {
    if (copies[i].row_bytes && !(copies[i].target && copies[i].source))
      return ts_fail(error, TS_BAD_INPUT, "copy %d has a NULL array", i);
  }
  const ts_batch_options *o = &batch->options;
#ifdef TS_HAVE_CUDA
  if (o->backend == TS_CUDA)
    return ts_cuda_copy_rows(o->device, o->worlds, copies, count, mask, stream, error);
#endif
  (void)stream;
  for (int i = 0; i < count; i++) {
    for (size_t world = 0; copies[i].row_bytes && world < (size_t)o->worlds; world++) {
      if (!mask || mask[world]) ts_copy_row(&copies[i], world, 0, 1);
    }
  }
  return TS_OK;
}
