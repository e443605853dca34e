// Stands in for <time.h> under NVRTC, which has clock and clock64 built in.
