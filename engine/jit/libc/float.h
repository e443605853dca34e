// Stands in for <float.h> under NVRTC, which has no C library.
#ifndef TS_LIBC_FLOAT_H
#define TS_LIBC_FLOAT_H

#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023

#endif
