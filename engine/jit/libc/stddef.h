// Stands in for <stddef.h> under NVRTC, which has size_t and ptrdiff_t built in.
#ifndef TS_LIBC_STDDEF_H
#define TS_LIBC_STDDEF_H

#ifndef NULL
#define NULL nullptr
#endif
#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

#endif
