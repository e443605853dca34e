// Finding NVRTC and calling it, in the compiler process. The build needs none of its files.
#ifndef TS_ENGINE_JIT_NVRTC_H
#define TS_ENGINE_JIT_NVRTC_H

#include <tilestep.h>

typedef struct {
  const char *library;  // the file that holds tilestep
  const char *source;
  int flags, headers;
  const char **flag;  // with room for TS_NVRTC_OWN_FLAGS more
  const char **header_name, **header_text;
} ts_nvrtc_input;

enum { TS_NVRTC_OWN_FLAGS = 2 };

// Gives the cubin, or else an error and, if the compile began, NVRTC's log. The process is about to
// end, so nothing is freed.
ts_status ts_nvrtc_compile(const ts_nvrtc_input *input, void **image, size_t *bytes, char **log,
                           ts_error *error);

#endif
