// The leading members of the structures of XLA's foreign function interface, under our own names.
// That ABI only appends, so the package builds without JAX and runs with many releases of it.
#ifndef TS_PYTHON_XLA_ABI_H
#define TS_PYTHON_XLA_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { TS_XLA_MAJOR = 0, TS_XLA_MINOR = 1 };
enum { TS_XLA_METADATA = 1 };                                             // an extension's type
enum { TS_XLA_ARRAY = 1 };                                                // an attribute's type
enum { TS_XLA_INVALID_ARGUMENT = 3 };                                     // an error's code
enum { TS_XLA_S32 = 4, TS_XLA_U8 = 6, TS_XLA_U32 = 8, TS_XLA_F32 = 11 };  // element types

typedef struct ts_xla_error ts_xla_error;
typedef struct ts_xla_extension ts_xla_extension;

typedef struct {
  size_t bytes;  // of the structure that this begins
  ts_xla_extension *extension;
} ts_xla_head;

typedef struct {
  ts_xla_head head;
  int major, minor;
} ts_xla_version;

typedef struct {
  size_t bytes;
  ts_xla_version version;
  uint32_t traits;
} ts_xla_metadata;

struct ts_xla_extension {
  size_t bytes;
  int type;
  ts_xla_extension *next;
  ts_xla_metadata *metadata;  // if that is its type
};

typedef struct {
  ts_xla_head head;
  int type;
  void *data;
  int64_t rank, *dims;
} ts_xla_buffer;

typedef struct {
  int type;
  size_t count;
  void *data;
} ts_xla_array;

typedef struct {
  ts_xla_head head;
  const char *message;
  int code;
} ts_xla_new_error;

typedef struct {
  ts_xla_head head;
  void *context, *stream;
} ts_xla_get_stream;

typedef struct {
  ts_xla_head head;
  void *context;
  int32_t device;
} ts_xla_get_device;

typedef struct {
  ts_xla_head head;
  ts_xla_version version;
  const void *internal;
  ts_xla_error *(*new_error)(ts_xla_new_error *);
  void (*unused[3])(void);
  ts_xla_error *(*get_stream)(ts_xla_get_stream *);
  void (*also_unused[12])(void);
  ts_xla_error *(*get_device)(ts_xla_get_device *);
} ts_xla_api;

typedef struct {
  ts_xla_head head;
  int64_t count;
  int *types;
  ts_xla_buffer **items;
} ts_xla_buffers;

typedef struct {
  ts_xla_head head;
  int64_t count;
  int *types;
  void **names, **items;
} ts_xla_attributes;

typedef struct {
  ts_xla_head head;
  const ts_xla_api *api;
  void *context;
  int stage;
  ts_xla_buffers arguments, results;
  ts_xla_attributes attributes;
} ts_xla_frame;

#endif
