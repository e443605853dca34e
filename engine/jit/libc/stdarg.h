// Stands in for <stdarg.h> under NVRTC, which has va_list built in.
