// A built-in step kernel, for any model and any team of whole warps. The build sets TS_BUILT_IN to
// its handle's name, and what step_kernel.h asks for.
#include "engine/cuda/step_kernel.h"
#include "engine/launch_plan.h"

static_assert(TS_REGISTERS == TS_BUILT_IN_REGISTERS, "see meson.build");

const void *const TS_BUILT_IN = (const void *)TS_KERNEL_NAME;
