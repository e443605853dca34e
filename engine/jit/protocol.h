// What passes between the library (compile.c) and its compiler process (compiler.c).
#ifndef TS_ENGINE_JIT_PROTOCOL_H
#define TS_ENGINE_JIT_PROTOCOL_H

#include <tilestep.h>

#include "engine/jit/cache.h"

// The descriptors that the compiler starts with. The request and the answer are files in memory.
// The socket carries no data: the compiler shuts it down when it has answered, and the library when
// it wants no answer. Since polling consumes nothing, a forked copy of the library may poll too.
enum { TS_REQUEST_FD = 3, TS_ANSWER_FD, TS_SOCKET_FD, TS_FIRST_FREE_FD };

// Strings follow, each with its NUL: the source, the flags, and each header's name and text.
typedef struct {
  ts_cache_entry entry;
  char library[PATH_MAX];  // the file that holds tilestep, near which pip puts NVRTC
  int flags, headers;
} ts_compile_request;

// The cubin follows.
typedef struct {
  size_t bytes;  // 0 if nothing was compiled
  bool cached;   // another process has just compiled it
  ts_error trouble;
} ts_compile_answer;

#endif
