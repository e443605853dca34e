// Sorting by a team, in place.
#ifndef TS_LINALG_SORT_H
#define TS_LINALG_SORT_H

#include "linalg/scalar.h"

// Shell's sort, which does less work than a network.
TS_FN void ts_sort_alone(uint64_t *keys, int count) {
  for (int gap = count; gap > 1;) {
    gap = gap / 3 | 1;
    for (int i = gap; i < count; i++) {
      uint64_t key = keys[i];
      int place = i;
      for (; place >= gap && keys[place - gap] > key; place -= gap) keys[place] = keys[place - gap];
      keys[place] = key;
    }
  }
}

// Batcher's bitonic network, in the form whose every comparison puts the lower key first. So the
// keys that would pad the count to a power of two need not exist.
TS_FN void ts_sort_together(uint64_t *keys, int count) {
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

TS_FN void ts_sort_keys(uint64_t *keys, int count) {
  if (!TS_ON_GPU && ts_width() == 1) {
    ts_sort_alone(keys, count);
  } else {
    ts_sort_together(keys, count);
  }
}

// Rises with x.
TS_FN uint32_t ts_float_key(float x) {
  uint32_t bits = ts_float_bits(x);
  return bits >> 31 ? ~bits : bits | 1U << 31;
}

#endif
