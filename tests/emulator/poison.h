// Memory as a GPU's block finds it: holding whatever the last one left there.
#ifndef TS_TESTS_EMULATOR_POISON_H
#define TS_TESTS_EMULATOR_POISON_H

#include <vector>

#include "linalg/vector.h"

static std::vector<ts_vec4> poisoned(int words) {
  return {(size_t)words / 4, ts_v4(NAN, NAN, NAN, NAN)};
}

#endif
