// Compiling CUDA source at run time, in the background and through a cache on disk. It needs no
// GPU.
//
// NVRTC runs in a process of its own, so the caller may exit or fork at any time. A forked child
// may poll and end the compilations that it inherits, which does not disturb its parent's.
#ifndef TS_ENGINE_JIT_COMPILE_H
#define TS_ENGINE_JIT_COMPILE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ts_compilation ts_compilation;
typedef enum { TS_COMPILING, TS_COMPILED, TS_NOT_COMPILED } ts_compile_state;

// Takes the cubin from the cache, or starts a compile and does not wait for it. `source` may
// include the project's headers. `flags` are NVRTC's options, with -arch=sm_XX, and end with NULL.
// Out of memory it returns NULL, which the other calls take for a compilation that failed.
ts_compilation *ts_compile_begin(const char *source, const char *const *flags);

// Without `wait` this costs one system call while compiling, and none afterwards.
ts_compile_state ts_compile_poll(ts_compilation *compilation, bool wait);

// The cubin, which lasts until ts_compile_end; NULL until a poll has returned TS_COMPILED.
const void *ts_compile_image(const ts_compilation *compilation, size_t *bytes);
bool ts_compile_was_cached(const ts_compilation *compilation);

// Why nothing was compiled, or else what is wrong with the cache, in one line; NULL if all is well.
const char *ts_compile_trouble(const ts_compilation *compilation);

// Frees it without waiting. Ending a compilation, or exiting, cancels its compile, except that a
// few for each cache run to their end, so that a short-lived program has its kernels next time.
void ts_compile_end(ts_compilation *compilation);

#ifdef __cplusplus
}
#endif

#endif
