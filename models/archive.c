// A model as named arrays: the form in which it outlives our tables and MuJoCo's binary layout.
// An upgrade of MuJoCo that adds, reshapes or renumbers an array must translate the old one here.
#include "models/archive.h"

#include <mujoco/mjxmacro.h>
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>

#include "models/mujoco_calls.h"

#define ARRAY_ALIGNMENT 64  // in an mjModel's buffer

// clang-format off
#define TYPE_OF(value) \
  _Generic(value, float: TS_FLOAT32, double: TS_FLOAT64, int: TS_INT32, int64_t: TS_INT64, \
           char: TS_UINT8, unsigned char: TS_UINT8, bool: TS_UINT8)
// clang-format on

typedef struct {
  const char *name;
  ts_type type;
  size_t member;  // in mjModel: the values themselves, or a pointer to them
  int64_t rows, columns;
  enum { SIZE, VALUE, POINTER } kind;
} part;

typedef void part_visitor(void *context, const part *p);

#define VISIT(path, first, rows, columns, kind) \
  visit(context,                                \
        &(part){"model/" #path, TYPE_OF(first), offsetof(mjModel, path), rows, columns, kind});

// clang-format off
// The sizes come first, so a visitor that fills them in sets the shapes of the rest.
static void visit_parts(const mjModel *mj, part_visitor *visit, void *context) {
#define X(name) VISIT(name, mj->name, 1, 1, SIZE)
  MJMODEL_SIZES
#undef X
#define X(name) VISIT(name, mj->name, 1, 1, VALUE)
  X(flg_gravcomp) X(flg_surfacevel) X(flg_adhesion)
#undef X
#define X(type, name, count) VISIT(opt.name, mj->opt.name, 1, 1, VALUE)
#define XVEC(type, name, count) VISIT(opt.name, mj->opt.name[0], 1, count, VALUE)
  MJOPTION_FIELDS
#undef X
#undef XVEC
#define X(name, count) VISIT(stat.name, mj->stat.name, 1, 1, VALUE)
#define XVEC(name, count) VISIT(stat.name, mj->stat.name[0], 1, count, VALUE)
  MJSTATISTIC_FIELDS
#undef X
#undef MJ_M
#define MJ_M(size) mj->size
#define X(type, name, rows, columns) VISIT(name, *mj->name, mj->rows, columns, POINTER)
  MJMODEL_POINTERS
#undef X
}
// clang-format on

// Pixels can be most of a model, and no physics reads them.
static bool is_pixels(const part *p) { return p->member == offsetof(mjModel, tex_data); }

typedef struct {
  const mjModel *mj;
  ts_array_sink *put;
  void *context;
} packer;

static void pack_part(void *context, const part *p) {
  const packer *k = context;
  const void *data = (const char *)k->mj + p->member;
  if (p->kind == POINTER) memcpy(&data, data, sizeof data);
  if (!p->rows || !p->columns || is_pixels(p)) return;
  if (p->kind == SIZE && (!*(const mjtSize *)data || p->member == offsetof(mjModel, nbuffer)))
    return;
  k->put(k->context, p->name, (ts_array){p->type, p->rows, p->columns, data});
}

void ts_archive_model(const ts_model *model, ts_array_sink *put, void *context) {
  visit_parts(model->mujoco, pack_part, &(packer){model->mujoco, put, context});
  const ts_tables *m = &model->tables;
  bool all_rows = m->njmax == m->most_fixed_rows + m->nconmax * m->most_contact_rows;
  int32_t capacity[] = {m->nconmax, all_rows ? -1 : m->njmax};
  put(context, "model/capacity", (ts_array){TS_INT32, 1, 2, capacity});
}

// `view` borrows the source's arrays.
typedef struct {
  mjModel view;
  int64_t buffer_bytes;
  const int32_t *capacity;
  ts_array_source *find;
  const void *context;
  ts_status status;
  ts_error *error;
} unpacker;

static const void *find_part(unpacker *u, const part *p) {
  const ts_array *array = u->find(u->context, p->name);
  if (array && array->type == p->type && array->rows == p->rows && array->columns == p->columns)
    return array->data;
  if (array || p->kind != SIZE) {
    u->status =
        ts_fail(u->error, TS_UNSUPPORTED, "the recorded %s %s for MuJoCo %s", p->name,
                array ? "has the wrong shape" : "is missing, and is needed", mj_versionString());
  }
  return NULL;
}

static void unpack_part(void *context, const part *p) {
  unpacker *u = context;
  if (u->status) return;
  bool stored = p->rows && p->columns && !is_pixels(p);
  const void *data = stored ? find_part(u, p) : "";  // MuJoCo takes no NULL, even if empty
  if (u->status) return;
  char *member = (char *)&u->view + p->member;
  int64_t bytes = p->rows * p->columns * (int64_t)ts_type_bytes(p->type);
  if (p->kind == POINTER) {
    memcpy(member, &data, sizeof data);
    u->buffer_bytes += (-u->buffer_bytes & (ARRAY_ALIGNMENT - 1)) + bytes;
  } else if (data && p->type == TS_UINT8) {
    *member = *(const char *)data != 0;
  } else if (data) {
    memcpy(member, data, (size_t)bytes);
  }
  if (p->kind != SIZE || p->member == offsetof(mjModel, narena)) return;
  mjtSize size = *(const mjtSize *)member;
  bool may_be_unset =
      p->member == offsetof(mjModel, njmax) || p->member == offsetof(mjModel, nconmax);
  if (size >= -(int)may_be_unset && size <= INT32_MAX) return;
  u->status = ts_fail(u->error, TS_BAD_INPUT, "the recorded %s is out of range", p->name);
  memset(member, 0, sizeof size);  // the later parts' shapes are still worked out from it
}

static ts_status unpack(unpacker *u) {
  visit_parts(&u->view, unpack_part, u);
  if (!u->status) u->capacity = find_part(u, &(part){"model/capacity", TS_INT32, 0, 1, 2, VALUE});
  u->view.nbuffer = u->buffer_bytes;
  return u->status;
}

ts_status ts_check_archive(ts_array_source *find, const void *context, ts_error *error) {
  return unpack(&(unpacker){.find = find, .context = context, .error = error});
}

// Through MuJoCo's own binary form, whose loader checks the indices.
static ts_status load_view(mjModel *view, mjModel **mj, ts_error *error) {
  mjtSize bytes = mj_sizeModel(view);
  if (bytes > INT32_MAX) return ts_fail(error, TS_UNSUPPORTED, "the recorded model is over 2 GiB");
  char *image = calloc((size_t)(bytes + view->ntexdata), 1);
  if (!image) return ts_fail(error, TS_NO_MEMORY, "out of memory");
  view->tex_data = (mjtByte *)image + bytes;
  mj_defaultVisual(&view->vis);
  mj_saveModel(view, NULL, image, (int)bytes);
  ts_error why;
  *mj = ts_model_from_image(image, (int)bytes, &why);
  free(image);
  return *mj ? TS_OK
             : ts_fail(error, TS_BAD_INPUT, "MuJoCo rejects the recorded model: %s", why.message);
}

ts_status ts_restore_model(ts_array_source *find, const void *context, ts_model **model,
                           ts_error *error) {
  unpacker u = {.find = find, .context = context, .error = error};
  mjModel *mj = NULL;
  ts_status status = unpack(&u);
  if (!status) status = load_view(&u.view, &mj, error);
  if (status) return status;
  char nconmax[32], njmax[32];
  (void)snprintf(nconmax, sizeof nconmax, "nconmax=%d", u.capacity[0]);
  (void)snprintf(njmax, sizeof njmax, "njmax=%d", u.capacity[1]);
  const char *settings[] = {nconmax, u.capacity[1] < 0 ? NULL : njmax, NULL};
  status = ts_model_from_mujoco(mj, settings, model, error);
  mj_deleteModel(mj);
  return status;
}

static uint64_t fold_fnv1a(uint64_t hash, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
  return hash;
}

uint64_t ts_hash_tables(const ts_model *model) {
  // The sizes and options lie before the memory plan, which has no bearing on the bits.
  uint64_t hash = fold_fnv1a(0xcbf29ce484222325, &model->tables, offsetof(ts_tables, plan));
  for (int i = 0; i < model->nowned; i++)
    hash = fold_fnv1a(hash, model->owned[i].data, model->owned[i].bytes);
  return hash;
}

const char *ts_mujoco_version(void) { return mj_versionString(); }
