// A pool of threads that share out a range of items.
#ifndef TS_BASE_WORKERS_H
#define TS_BASE_WORKERS_H

#include <stdbool.h>

#define TS_CACHE_LINE 64  // bytes

typedef struct ts_workers ts_workers;

// Called for each item, with the index of the thread that took it. The caller's thread is 0.
typedef void (*ts_item_call)(void *context, int thread, int item);

// The cores that this process may run on, and no more than a quota of CPU time can keep busy.
int ts_cores_within(double quota);
// The same, with the quota of its container.
int ts_usable_cores(void);

// Returns NULL if the threads cannot be started.
ts_workers *ts_workers_start(int threads);
void ts_workers_stop(ts_workers *workers);

// Whether its threads poll for a while before they sleep.
bool ts_workers_poll(const ts_workers *workers);

// Returns once every item is done. Items run with rounding to nearest and with denormals kept.
void ts_workers_run(ts_workers *workers, ts_item_call call, void *context, int items);

#endif
