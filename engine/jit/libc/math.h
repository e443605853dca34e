// Stands in for <math.h> under NVRTC, which has the functions built in.
#ifndef TS_LIBC_MATH_H
#define TS_LIBC_MATH_H

#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#define M_PI 3.14159265358979323846

#endif
