// A kernel cache of a test's own, as a checked fixture.
#ifndef TS_TESTS_ENGINE_SCRATCH_CACHE_H
#define TS_TESTS_ENGINE_SCRATCH_CACHE_H

#include "engine/jit/cache.h"

// Makes an empty folder, and points TILESTEP_CACHE_DIR at "new/cache" in it.
void make_folder(void);
void remove_folder(void);

ts_cache_path in_folder(const char *name);
void set_path(const char *variable, const char *name);

// Exits as skipped if there is no NVRTC. Call it in main.
void need_nvrtc(void);

#endif
