#ifndef TS_TOOLS_BENCH_PROFILE_H
#define TS_TOOLS_BENCH_PROFILE_H

#include "tools/report.h"

// Takes the scene's steps once more from its start, and adds what they cost to the report.
void bench_profile(const simulation *sim, double steps_per_s, cJSON *report);

#endif
