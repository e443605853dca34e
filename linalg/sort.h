// Sorting by a team, in place.
#ifndef TS_LINALG_SORT_H
#define TS_LINALG_SORT_H

#include "linalg/scalar.h"

// Batcher's bitonic network, in the form whose every comparison puts the lower key first. So the
// keys that would pad the count to a power of two need not exist.
TS_FN void ts_sort_keys(uint64_t *keys, int count) {
  TS_ROLLED
  for (int half = 1; half < count; half *= 2) {
    TS_ROLLED
    for (int gap = half; gap > 0; gap /= 2) {
      int flip = gap == half ? 2 * half - 1 : gap;
      TS_FOR (i, (count + gap) / 2) {
        int first = i + (i & -gap), second = first ^ flip;
        if (second >= count) continue;
        uint64_t a = keys[first], b = keys[second];
        keys[first] = a < b ? a : b;
        keys[second] = a < b ? b : a;
      }
    }
  }
}

// Rises with x.
TS_FN uint32_t ts_float_key(float x) {
  uint32_t bits = ts_float_bits(x);
  return bits >> 31 ? ~bits : bits | 1U << 31;
}

#endif
