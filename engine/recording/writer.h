// Writing a recording's file, which appears at its path whole or not at all.
#ifndef TS_ENGINE_RECORDING_WRITER_H
#define TS_ENGINE_RECORDING_WRITER_H

#include <limits.h>

#include "models/archive.h"

// The first failure stays in `status` and `error`, and later calls do nothing.
typedef struct {
  char path[PATH_MAX], name[NAME_MAX + 1];
  char draft[64];  // the file's name until it is whole; empty while it has none
  int folder, file;
  char *queue;  // chunks that are not yet written
  size_t queued, capacity;
  size_t unsent;  // bytes written since the disk was last set going
  uint32_t crc;
  ts_status status;
  ts_error error;
} ts_writer;

void ts_writer_open(ts_writer *w, const char *path);
// Queues a chunk, and returns its values' place until the next call; NULL after a failure. They are
// copied from `array.data` unless that is NULL.
void *ts_writer_add(ts_writer *w, const char *prefix, const char *name, int64_t step,
                    ts_array array);
void ts_writer_drain(ts_writer *w);
void ts_writer_commit(ts_writer *w);
void ts_writer_close(ts_writer *w);  // also after a failed open

#endif
