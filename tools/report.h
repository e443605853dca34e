// What a command prints on standard output: one object, as JSON or as aligned text.
#ifndef TS_TOOLS_REPORT_H
#define TS_TOOLS_REPORT_H

#include <cJSON.h>

#include "tools/simulation.h"

// An empty object.
cJSON *report_create(void);

// An object that names the scene, the backend, the device, the mode and the count of worlds.
cJSON *report_begin(const simulation *sim);

// A measured number, to four significant digits.
cJSON *report_measure(double value);
void report_add_measure(cJSON *report, const char *name, double value);

// Adds "flagged_worlds", says why they were flagged, and returns their count.
int report_add_flagged(cJSON *report, ts_batch *batch, uint64_t first_world);

// Prints and frees it. In text, a list of objects is a table and an object is a section.
void report_print(cJSON *report, bool json);

#endif
