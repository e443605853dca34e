// Stands in for <string.h> under NVRTC, which has memcpy and memset built in.
