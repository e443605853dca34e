// The GPU's own version of the step, run on the CPU.
#ifndef TS_TESTS_EMULATOR_STEP_H
#define TS_TESTS_EMULATOR_STEP_H

#include <stdbool.h>
#include <tilestep.h>

#ifdef __cplusplus
extern "C" {
#endif

// Steps the first world of a CPU batch as one block of that many lanes.
void emulate_step(ts_batch *batch, int team_width, bool relay, bool backwards);

// From now on, each world of this CPU batch answers queries as one warp.
void emulate_queries(ts_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
