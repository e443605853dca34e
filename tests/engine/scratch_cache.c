#include "tests/engine/scratch_cache.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/jit/compile.h"

enum { EXIT_SKIPPED = 77 };

static char folder[32];

ts_cache_path in_folder(const char *name) {
  ts_cache_path path;
  (void)snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
  return path;
}

void set_path(const char *variable, const char *name) {
  ts_cache_path path = in_folder(name);
  setenv(variable, path.text, 1);
}

void make_folder(void) {
  (void)snprintf(folder, sizeof folder, "/tmp/tilestep-jit-XXXXXX");
  if (!mkdtemp(folder)) abort();
  set_path("TILESTEP_CACHE_DIR", "new/cache");
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

void remove_folder(void) { (void)nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS); }

void need_nvrtc(void) {
  make_folder();
  ts_compilation *c = ts_compile_begin("", (const char *const[]){"-arch=sm_80", NULL});
  const char *trouble = ts_compile_poll(c, true) == TS_COMPILED ? "" : ts_compile_trouble(c);
  bool missing = strstr(trouble, "NVRTC was not found");
  if (missing) printf("%s\n", trouble);
  ts_compile_end(c);
  remove_folder();
  if (missing) exit(EXIT_SKIPPED);
}
