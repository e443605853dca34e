// Stands in for <limits.h> under NVRTC, which has no C library.
#ifndef TS_LIBC_LIMITS_H
#define TS_LIBC_LIMITS_H

#define CHAR_BIT 8
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U

#endif
