// A fuzz target, as libFuzzer and mutate.c call it. It aborts where a reader breaks a promise.
#ifndef TS_TESTS_FUZZ_TARGET_H
#define TS_TESTS_FUZZ_TARGET_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tilestep.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// How many inputs the reader has taken.
extern long accepted_inputs;

static inline void insist(int condition) {
  if (!condition) abort();
}

static inline void insist_on_message(ts_status status, const ts_error *error) {
  insist(status == TS_OK || error->message[0]);
}

// With `zeros` more bytes and no others, so that ASan sees any overrun. The caller frees it.
static inline char *copy_input(const uint8_t *data, size_t size, size_t zeros) {
  char *copy = calloc(size + zeros ? size + zeros : 1, 1);
  if (!copy) abort();
  memcpy(copy, data, size);
  return copy;
}

#endif
