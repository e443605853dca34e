// Whether a model that did not come straight from MuJoCo's compiler is safe to build from.
#ifndef TS_MODELS_CONSISTENCY_H
#define TS_MODELS_CONSISTENCY_H

#include <stdbool.h>
#include <tilestep.h>

// Checks the indices that MuJoCo's loader leaves unchecked. `why` names the first wrong one.
bool ts_is_consistent(const struct mjModel_ *mj, ts_error *why);

#endif
