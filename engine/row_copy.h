// Copying one world's row of an array, for both backends.
#ifndef TS_ENGINE_ROW_COPY_H
#define TS_ENGINE_ROW_COPY_H

#include <tilestep.h>

#include "linalg/scalar.h"

typedef uint32_t __attribute__((may_alias)) ts_any_word;

// One lane's share of the row.
TS_FN void ts_copy_row(const ts_row_copy *copy, size_t world, size_t lane, size_t lanes) {
  char *target = (char *)copy->target + world * copy->row_bytes;
  const char *source = (const char *)copy->source + world * copy->row_bytes;
  if (((uintptr_t)target | (uintptr_t)source | copy->row_bytes) % sizeof(ts_any_word)) {
    for (size_t i = lane; i < copy->row_bytes; i += lanes) target[i] = source[i];
    return;
  }
  for (size_t i = lane; i < copy->row_bytes / sizeof(ts_any_word); i += lanes)
    ((ts_any_word *)target)[i] = ((const ts_any_word *)source)[i];
}

#endif
