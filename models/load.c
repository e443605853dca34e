// Loading a model: from a file or an mjModel, through each step of building it.
#include <errno.h>
#include <locale.h>
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "models/model.h"
#include "models/mujoco_calls.h"

typedef struct {
  ts_builder *builder;
  const char *const *settings;
  const char *warning;  // from reading the file, or empty
} building;

static void note_warning(ts_builder *b, const char *warning) {
  char line[sizeof(ts_error) + 16];
  (void)snprintf(line, sizeof line, "MuJoCo warns: %s", warning);
  if (*warning) ts_note(b, line);
}

static void run_steps(void *context) {
  const building *job = context;
  ts_builder *b = job->builder;
  if (setjmp(b->stop)) return;
  note_warning(b, job->warning);
  ts_apply_settings(b, job->settings);
  ts_check_support(b);
  ts_convert(b);
  ts_build_start(b);
  ts_build_tree(b);
  ts_build_inertia(b);
  ts_build_actuators(b);
  ts_build_moments(b);
  ts_build_fluids(b);
  ts_build_tendons(b);
  ts_build_damping(b);
  ts_build_sources(b);
  ts_build_nodes(b);
  ts_build_pairs(b);
  ts_build_contact_options(b);
  ts_build_sensors(b);
  ts_build_rays(b);
  ts_build_bvh(b);
  ts_build_hulls(b);
  ts_build_hfields(b);
  ts_build_capacity(b);
  ts_size_sensor_scratch(b);
  ts_build_plan(b);
}

// Takes `mj` over, whether or not it succeeds.
static ts_status build(mjModel *mj, const char *const *settings, const char *warning,
                       ts_model **out, ts_error *error) {
  ts_model *model = calloc(1, sizeof *model);
  locale_t plain = model ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
  if (!plain) {
    free(model);
    mj_deleteModel(mj);
    return ts_fail(error, TS_NO_MEMORY, "out of memory");
  }
  model->mujoco = mj;
  ts_builder b = {.model = model,
                  .m = &model->tables,
                  .mj = mj,
                  .wanted_nconmax = -1,
                  .wanted_njmax = -1,
                  .error = error};
  locale_t callers = uselocale(plain);  // settings are spelt alike in every country
  ts_error said;
  if (ts_call_mujoco(run_steps, &(building){&b, settings, warning}, &said)) {
    note_warning(&b, said.message);
  } else {
    b.status = ts_fail(error, TS_BAD_INPUT, "MuJoCo rejects the model: %s", said.message);
  }
  uselocale(callers);
  freelocale(plain);
  ts_free_scratch(&b);
  if (b.status) {
    ts_model_free(model);
    return b.status;
  }
  *out = model;
  return TS_OK;
}

static ts_status check_call(const void *source, ts_model **model, ts_error *error) {
  if (!source || !model) return ts_fail(error, TS_BAD_INPUT, "the model or its source is NULL");
  *model = NULL;
  if (mj_version() == mjVERSION_HEADER) return TS_OK;
  return ts_fail(error, TS_UNSUPPORTED, "built for MuJoCo version %d, but running with %d",
                 mjVERSION_HEADER, mj_version());
}

static bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, extension) == 0;
}

static mjModel *read_binary(FILE *file, off_t bytes, ts_error *why) {
  char *image = bytes <= INT32_MAX ? malloc((size_t)bytes) : NULL;
  ts_error cause = {"it is too large, or cannot be read to its end"};
  bool whole = image && fread(image, 1, (size_t)bytes, file) == (size_t)bytes;
  mjModel *mj = whole ? ts_model_from_image(image, (int)bytes, &cause) : NULL;
  free(image);
  if (!mj) {
    (void)ts_fail(why, TS_BAD_INPUT, "it is damaged, or not a binary model of MuJoCo %s: %s",
                  mj_versionString(), cause.message);
  }
  return mj;
}

typedef struct {
  const char *path;
  mjVFS files;  // an archive mounts its assets here, for the compiler to find
  mjSpec *spec;
  mjModel *mj;
  char why[400];
} compilation;

static void compile(void *context) {
  compilation *c = context;
  c->spec = has_extension(c->path, ".mjz") || has_extension(c->path, ".zip")
                ? mj_parse(c->path, NULL, &c->files, c->why, sizeof c->why)
                : mj_parseXML(c->path, &c->files, c->why, sizeof c->why);
  if (!c->spec) return;
  c->mj = mj_compile(c->spec, &c->files);
  if (!c->mj) (void)snprintf(c->why, sizeof c->why, "%s", mjs_getError(c->spec));
}

// `said` gets the cause of a failure, or else any warning.
static mjModel *read_source(const char *path, ts_error *said) {
  compilation c = {.path = path};
  mj_defaultVFS(&c.files);
  if (ts_call_mujoco(compile, &c, said) && !c.mj && c.why[0])
    (void)ts_fail(said, TS_BAD_INPUT, "%s", c.why);
  if (c.spec) mj_deleteSpec(c.spec);
  mj_deleteVFS(&c.files);
  return c.mj;
}

ts_status ts_model_load(const char *path, const char *const *settings, ts_model **model,
                        ts_error *error) {
  ts_status status = check_call(path, model, error);
  if (status) return status;
  struct stat about;
  FILE *file = fopen(path, "rb");
  if (!file) return ts_fail(error, TS_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
  bool regular = fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
  ts_error said = {""};
  mjModel *mj = NULL;
  if (regular && about.st_size > 0)
    mj = has_extension(path, ".mjb") ? read_binary(file, about.st_size, &said)
                                     : read_source(path, &said);
  (void)fclose(file);
  if (!regular) return ts_fail(error, TS_BAD_INPUT, "%s is not a file", path);
  if (about.st_size == 0) return ts_fail(error, TS_BAD_INPUT, "%s is empty", path);
  if (!mj) return ts_fail(error, TS_BAD_INPUT, "cannot load %s: %s", path, said.message);
  return build(mj, settings, said.message, model, error);
}

// The copy goes by way of the binary form, so that it is checked as a file is.
ts_status ts_model_from_mujoco(const mjModel *source, const char *const *settings, ts_model **model,
                               ts_error *error) {
  ts_status status = check_call(source, model, error);
  if (status) return status;
  mjtSize bytes = mj_sizeModel(source);
  if (bytes > INT32_MAX) return build(mj_copyModel(NULL, source), settings, "", model, error);
  char *image = malloc((size_t)bytes);
  if (!image) return ts_fail(error, TS_NO_MEMORY, "out of memory");
  mj_saveModel(source, NULL, image, (int)bytes);
  ts_error why;
  mjModel *mj = ts_model_from_image(image, (int)bytes, &why);
  free(image);
  if (!mj) return ts_fail(error, TS_BAD_INPUT, "the model is inconsistent: %s", why.message);
  return build(mj, settings, "", model, error);
}

void ts_model_free(ts_model *model) {
  if (!model) return;
  for (int i = 0; i < model->nowned; i++) free(model->owned[i].data);
  mj_deleteModel(model->mujoco);
  free(model);
}
