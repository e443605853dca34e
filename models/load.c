// Loading a model: from a file or an mjModel, through each step of building it.
#include <errno.h>
#include <locale.h>
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "models/model.h"

static void run_steps(ts_builder *b, const char *const *settings) {
  if (setjmp(b->stop)) return;
  ts_apply_settings(b, settings);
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
static ts_status build(mjModel *mj, const char *const *settings, ts_model **out, ts_error *error) {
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
  run_steps(&b, settings);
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

static mjModel *read_model(const char *path, char *why, int size) {
  if (has_extension(path, ".mjb")) {
    (void)snprintf(why, (size_t)size, "not a binary model of this MuJoCo release");
    return mj_loadModel(path, NULL);
  }
  mjVFS files;  // an archive mounts its assets here, for the compiler to find
  mj_defaultVFS(&files);
  mjSpec *spec = has_extension(path, ".mjz") || has_extension(path, ".zip")
                     ? mj_parse(path, NULL, &files, why, size)
                     : mj_parseXML(path, &files, why, size);
  mjModel *mj = spec ? mj_compile(spec, &files) : NULL;
  if (spec && !mj) (void)snprintf(why, (size_t)size, "%s", mjs_getError(spec));
  if (spec) mj_deleteSpec(spec);
  mj_deleteVFS(&files);
  return mj;
}

ts_status ts_model_load(const char *path, const char *const *settings, ts_model **model,
                        ts_error *error) {
  ts_status status = check_call(path, model, error);
  if (status) return status;
  struct stat about;
  FILE *file = fopen(path, "rb");
  if (!file) return ts_fail(error, TS_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
  bool regular = fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
  (void)fclose(file);
  if (!regular) return ts_fail(error, TS_BAD_INPUT, "%s is not a file", path);
  if (about.st_size == 0) return ts_fail(error, TS_BAD_INPUT, "%s is empty", path);
  char why[400] = "";
  mjModel *mj = read_model(path, why, sizeof why);
  if (!mj) return ts_fail(error, TS_BAD_INPUT, "cannot load %s: %s", path, why);
  return build(mj, settings, model, error);
}

ts_status ts_model_from_mujoco(const mjModel *source, const char *const *settings, ts_model **model,
                               ts_error *error) {
  ts_status status = check_call(source, model, error);
  return status ? status : build(mj_copyModel(NULL, source), settings, model, error);
}

void ts_model_free(ts_model *model) {
  if (!model) return;
  for (int i = 0; i < model->nowned; i++) free(model->owned[i].data);
  mj_deleteModel(model->mujoco);
  free(model);
}
