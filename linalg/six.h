// Six floats that are worked on together: in one vector register on x86, one by one elsewhere. In
// memory they take TS_SIX_WORDS floats, 16-byte aligned, and a store may overwrite the last two.
// Its x86 intrinsics take longer to parse than most files do to compile, so keep it out of headers
// that every file includes.
#ifndef TS_LINALG_SIX_H
#define TS_LINALG_SIX_H

#include "linalg/vector.h"

#define TS_SIX 6
#define TS_SIX_WORDS 8

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name being declared
#ifdef __CUDACC__
#define TS_UNROLLED(i, first, end) \
  TS_UNROLL                        \
  for (int i = (first); i < (end); i++)
#else
#define TS_UNROLLED(i, first, end) _Pragma("GCC unroll 6") for (int i = (first); i < (end); i++)
#endif
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__x86_64__) && !defined(__CUDACC__)
#include <immintrin.h>

typedef struct {
  __m256 at;
} ts_six;

TS_FN ts_six ts_six_zero(void) { return (ts_six){_mm256_setzero_ps()}; }
TS_FN ts_six ts_six_at(const float *x) { return (ts_six){_mm256_loadu_ps(x)}; }
TS_FN void ts_six_put(float *x, ts_six a) { _mm256_storeu_ps(x, a.at); }
TS_FN ts_six ts_six_scaled(ts_six a, float s) { return (ts_six){a.at * s}; }

// sum + s a, sum - s a and sum + a b, each rounded once.
TS_FN ts_six ts_six_plus(ts_six sum, float s, ts_six a) {
  return (ts_six){_mm256_fmadd_ps(_mm256_set1_ps(s), a.at, sum.at)};
}
TS_FN ts_six ts_six_less(ts_six sum, float s, ts_six a) {
  return (ts_six){_mm256_fnmadd_ps(_mm256_set1_ps(s), a.at, sum.at)};
}
TS_FN ts_six ts_six_add_product(ts_six sum, ts_six a, ts_six b) {
  return (ts_six){_mm256_fmadd_ps(a.at, b.at, sum.at)};
}

// sum + A x, in rising column, for a matrix with these six columns.
TS_FN ts_vec4 ts_add_six_columns(ts_vec4 sum, const ts_vec4 *columns, const float *x) {
  __m128 four = _mm_loadu_ps(&sum.x);
  TS_UNROLLED (i, 0, TS_SIX)
    four = _mm_fmadd_ps(_mm_loadu_ps(&columns[i].x), _mm_set1_ps(x[i]), four);
  _mm_storeu_ps(&sum.x, four);
  return sum;
}

// That matrix's four rows.
TS_FN void ts_six_rows(const ts_vec4 *columns, ts_six rows[4]) {
  const float *x = (const float *)columns;
  __m256 a = _mm256_loadu2_m128(x + 16, x), b = _mm256_loadu2_m128(x + 20, x + 4);
  __m256 c = _mm256_zextps128_ps256(_mm_loadu_ps(x + 8));
  __m256 d = _mm256_zextps128_ps256(_mm_loadu_ps(x + 12));
  __m256 ab = _mm256_unpacklo_ps(a, b), cd = _mm256_unpacklo_ps(c, d);
  rows[0].at = _mm256_shuffle_ps(ab, cd, 0x44), rows[1].at = _mm256_shuffle_ps(ab, cd, 0xee);
  ab = _mm256_unpackhi_ps(a, b), cd = _mm256_unpackhi_ps(c, d);
  rows[2].at = _mm256_shuffle_ps(ab, cd, 0x44), rows[3].at = _mm256_shuffle_ps(ab, cd, 0xee);
}
#else
typedef struct {
  float at[TS_SIX];
} ts_six;

TS_FN ts_six ts_six_zero(void) {
  ts_six zero = {{0.0f}};
  return zero;
}

TS_FN ts_six ts_six_at(const float *x) {
  ts_vec4 low = ((const ts_vec4 *)x)[0], high = ((const ts_vec4 *)x)[1];
  ts_six a = {{low.x, low.y, low.z, low.w, high.x, high.y}};
  return a;
}

TS_FN void ts_six_put(float *x, ts_six a) {
  ((ts_vec4 *)x)[0] = ts_v4(a.at[0], a.at[1], a.at[2], a.at[3]);
  ((ts_vec4 *)x)[1] = ts_v4(a.at[4], a.at[5], 0.0f, 0.0f);
}

TS_FN ts_six ts_six_scaled(ts_six a, float s) {
  TS_UNROLLED (i, 0, TS_SIX) a.at[i] *= s;
  return a;
}

TS_FN ts_six ts_six_plus(ts_six sum, float s, ts_six a) {
  TS_UNROLLED (i, 0, TS_SIX) sum.at[i] = fmaf(s, a.at[i], sum.at[i]);
  return sum;
}

TS_FN ts_six ts_six_less(ts_six sum, float s, ts_six a) { return ts_six_plus(sum, -s, a); }

TS_FN ts_six ts_six_add_product(ts_six sum, ts_six a, ts_six b) {
  TS_UNROLLED (i, 0, TS_SIX) sum.at[i] = fmaf(a.at[i], b.at[i], sum.at[i]);
  return sum;
}

TS_FN ts_vec4 ts_add_six_columns(ts_vec4 sum, const ts_vec4 *columns, const float *x) {
  TS_UNROLLED (i, 0, TS_SIX) sum = ts_add_scaled4(sum, columns[i], x[i]);
  return sum;
}

TS_FN void ts_six_rows(const ts_vec4 *columns, ts_six rows[4]) {
  TS_UNROLLED (i, 0, TS_SIX) {
    ts_vec4 column = columns[i];
    rows[0].at[i] = column.x, rows[1].at[i] = column.y;
    rows[2].at[i] = column.z, rows[3].at[i] = column.w;
  }
}
#endif

TS_FN float ts_six_total(ts_six a) {
  return ((a.at[0] + a.at[4]) + a.at[2]) + ((a.at[1] + a.at[5]) + a.at[3]);
}

// The i-th of an array of them.
TS_FN float *ts_six_of(float *array, int i) { return array + TS_SIX_WORDS * (ptrdiff_t)i; }

#endif
