// Queries on the CPU. They are compiled apart, so that they cannot change how the step is inlined.
#ifndef TS_ENGINE_CPU_QUERIES_H
#define TS_ENGINE_CPU_QUERIES_H

#include "engine/query/query.h"
#include "engine/world.h"

void ts_cpu_answer(const ts_world *w, const ts_query *query);

#endif
