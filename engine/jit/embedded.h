// What embed.py puts into the library at build time.
#ifndef TS_ENGINE_JIT_EMBEDDED_H
#define TS_ENGINE_JIT_EMBEDDED_H

#include <stddef.h>

extern const char *const ts_embedded_headers[];  // name, text, name, text, ..., NULL
extern const char ts_embedded_digest[];          // their SHA-256, in hexadecimal

extern const unsigned char ts_embedded_compiler[];  // the executable of compiler.c
extern const size_t ts_embedded_compiler_bytes;

#endif
