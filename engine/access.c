// Finding a batch's fields by name, and copying them in and out.
#include "engine/batch.h"

// clang-format off
#define TYPE_OF(pointer) \
  _Generic(*(pointer), float: TS_FLOAT32, double: TS_FLOAT64, int32_t: TS_INT32, int64_t: TS_INT64, \
           uint64_t: TS_UINT64, uint8_t: TS_UINT8)
// clang-format on
#define DESCRIBE(role, type, name, count, width) \
  {#name,                                        \
   batch->data.name,                             \
   TYPE_OF(batch->data.name),                    \
   role,                                         \
   worlds,                                       \
   count,                                        \
   width,                                        \
   sizeof(type) * (size_t)worlds * (size_t)(count) * (width)},
#define STATE(...) DESCRIBE(TS_STATE, __VA_ARGS__)
#define INPUT(...) DESCRIBE(TS_INPUT, __VA_ARGS__)
#define DERIVED(...) DESCRIBE(TS_DERIVED, __VA_ARGS__)
#define REPORT(...) DESCRIBE(TS_REPORT, __VA_ARGS__)

bool ts_field_is_hidden(const ts_batch *batch, const char *name) {
#define IS_NAMED(type, field, count, width) || strcmp(name, #field) == 0
  if (!batch->model->tables.nsleeper && (false TS_SLEEP_FIELDS(IS_NAMED))) return true;
  if (!batch->model->tables.opt.float64 && strcmp(name, "qpos_low") == 0) return true;
  int extra = ts_extra_index(name);
  if (extra >= 0) return !(batch->tables.added_outputs >> extra & 1);
  return ts_field_is_dropped(batch, name);
}

static bool is_named(const ts_field *field, const char *name) {
  return !name || strcmp(field->name, name) == 0;
}

// The field at that index among those of that name, or among all if the name is NULL.
static bool find(const ts_batch *batch, const char *name, int index, ts_field *field) {
  const ts_tables *m = &batch->model->tables;
  int worlds = batch->options.worlds;
  const ts_field fields[] = {TS_STATE_FIELDS(STATE) TS_INPUT_FIELDS(INPUT) TS_DERIVED_FIELDS(
      DERIVED) TS_REPORT_FIELDS(REPORT) TS_EXTRA_FIELDS(DERIVED)};
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
    *field = fields[i];
    if (is_named(field, name) && !ts_field_is_hidden(batch, field->name) && !index--) return true;
  }
  for (int i = 0; ts_varied_field_at(batch, i, field); i++) {
    if (is_named(field, name) && !index--) return true;
  }
  for (int i = 0; ts_visual_field_at(batch, i, field); i++) {
    if (is_named(field, name) && !index--) return true;
  }
  return false;
}

int ts_batch_field_at(const ts_batch *batch, int index, ts_field *field) {
  ts_field found;
  if (index < 0 || !find(batch, NULL, index, &found)) return 0;
  *field = found;
  return 1;
}

ts_status ts_batch_field(const ts_batch *batch, const char *name, ts_field *field,
                         ts_error *error) {
  if (!batch || !name || !field) return ts_fail(error, TS_BAD_INPUT, "an argument is NULL");
  if (ts_field_is_dropped(batch, name))
    return ts_fail(error, TS_BAD_INPUT, "the field '%s' is not among this batch's outputs", name);
  if (find(batch, name, 0, field)) return TS_OK;
  if (ts_extra_index(name) >= 0)
    return ts_fail(error, TS_BAD_INPUT, "the field '%s' needs ts_batch_add_output", name);
  return ts_fail(error, TS_BAD_INPUT, "there is no field '%s'", name);
}

static ts_status find_for_copy(const ts_batch *batch, const char *name, const void *host,
                               size_t bytes, ts_field *field, ts_error *error) {
  ts_status status = ts_batch_field(batch, name, field, error);
  if (status) return status;
  if (bytes != field->bytes) {
    return ts_fail(error, TS_BAD_INPUT, "the field '%s' has %zu bytes, not %zu", name, field->bytes,
                   bytes);
  }
  return host || !bytes ? TS_OK : ts_fail(error, TS_BAD_INPUT, "the host memory is NULL");
}

ts_status ts_batch_read(ts_batch *batch, const char *name, void *target, size_t bytes, void *stream,
                        ts_error *error) {
  ts_field field = {0};
  ts_status status = find_for_copy(batch, name, target, bytes, &field, error);
  return status ? status : batch->calls->copy(batch, target, field.data, bytes, stream, error);
}

ts_status ts_batch_write(ts_batch *batch, const char *name, const void *source, size_t bytes,
                         void *stream, ts_error *error) {
  ts_field field = {0};
  ts_status status = find_for_copy(batch, name, source, bytes, &field, error);
  return status ? status : batch->calls->copy(batch, field.data, source, bytes, stream, error);
}
