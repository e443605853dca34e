// A model as named arrays: the form in which it outlives our tables and MuJoCo's binary layout.
#ifndef TS_MODELS_ARCHIVE_H
#define TS_MODELS_ARCHIVE_H

#include "models/model.h"

typedef struct {
  ts_type type;
  int64_t rows, columns;
  const void *data;
} ts_array;

static inline size_t ts_type_bytes(ts_type type) {
  return type == TS_UINT8 ? 1 : type == TS_FLOAT32 || type == TS_INT32 ? 4 : 8;
}

static inline size_t ts_row_bytes(const ts_array *array) {
  return (size_t)array->columns * ts_type_bytes(array->type);
}

typedef void ts_array_sink(void *context, const char *name, ts_array array);
typedef const ts_array *ts_array_source(const void *context, const char *name);  // or NULL

// Hands over each part that is not empty, under a name that starts with "model/".
void ts_archive_model(const ts_model *model, ts_array_sink *put, void *context);

// Whether the arrays have the types and shapes that their own sizes call for.
ts_status ts_check_archive(ts_array_source *find, const void *context, ts_error *error);
ts_status ts_restore_model(ts_array_source *find, const void *context, ts_model **model,
                           ts_error *error);

// Over the converted tables. It moves with their layout too, so it can differ between releases
// whose bits agree.
uint64_t ts_hash_tables(const ts_model *model);

const char *ts_mujoco_version(void);

#endif
