// The constraint arena: where one solve's arrays lie. Each goes to fast memory if it still fits
// there, and otherwise to a spill arena in device memory. Where it lies has no bearing on the bits.
#ifndef TS_ENGINE_CONSTRAINT_ARENA_H
#define TS_ENGINE_CONSTRAINT_ARENA_H

#include "solver/problem.h"

// What may spill. A GPU's compiler addresses an array faster if it knows its memory space, so the
// solve is compiled once for the usual case and once for any.
typedef enum { TS_SPILL_JACOBIAN, TS_SPILL_ANYTHING } ts_spill;

typedef struct {
  ts_spill may_spill;
  float *fast, *spill;
  int fast_words, spill_words;  // their sizes
  int fast_used, spill_used;    // these may exceed the sizes
  int jacobian_words;           // the part of those that is J, or is made from it
} ts_arena;

TS_FN ts_arena ts_arena_of(ts_spill may_spill, float *fast, int fast_words, float *spill,
                           int spill_words) {
  ts_arena arena = {may_spill, fast, spill, fast_words, spill_words, 0, TS_ARENA_MARGIN, 0};
  return arena;
}

// `words` is a multiple of 4. The array spills if `kind` allows that, and it would not leave
// `reserve` words of fast memory for more important ones.
TS_FN float *ts_arena_take(ts_arena *a, int words, int reserve, ts_spill kind) {
  bool spills = a->may_spill >= kind && a->fast_used + words + reserve > a->fast_words;
  float *place = spills ? a->spill + a->spill_used : a->fast + a->fast_used;
  a->spill_used += spills ? words : 0;
  a->fast_used += spills ? 0 : words;
  if (kind == TS_SPILL_JACOBIAN) a->jacobian_words += words;
  return place;
}

// Whether every array that was taken may be used.
TS_FN bool ts_arena_holds(const ts_arena *a) {
  return a->fast_used <= a->fast_words && a->spill_used <= a->spill_words;
}

TS_FN bool ts_arena_spilled(const ts_arena *a) { return a->spill_used > TS_ARENA_MARGIN; }
TS_FN int ts_arena_used(const ts_arena *a) {
  return a->fast_used + a->spill_used - TS_ARENA_MARGIN;
}

#endif
