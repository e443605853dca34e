// Stands in for <stdbool.h> under NVRTC, which compiles C++ and so has bool.
