// The plain tile kernels: the specification of the register kernels, and the CPU's path.
// This file alone is vectorised, so every product that feeds a sum is written as fmaf.
#include "linalg/tile.h"

// row[0..n) += scale * other[0..n), running on into the padding.
static inline void add_scaled_row(float *restrict row, const float *restrict other, float scale,
                                  int n) {
  for (int c = 0; c < n; c += 4) {
    float sum[4];
    for (int i = 0; i < 4; i++) sum[i] = fmaf(other[c + i], scale, row[c + i]);
    memcpy(row + c, sum, sizeof sum);
    __asm__ volatile("");  // rows are too short for a vectorised outer loop to pay
  }
}

void ts_plain_factor(float *tile, int n, const float *floor, float *x) {
  for (int j = n - 1; j >= 0; j--) {
    float *row = tile + ts_tile_row(j), before[TS_TILE];
    float r = 1.0f / ts_min(ts_max(row[j], floor[j]), TS_MAX_PIVOT), xj = x[j];
    for (int c = 0; c < j; c += 4) memcpy(before + c, row + c, 4 * sizeof(float));
    for (int k = j - 1; k >= 0; k--) {
      float l = before[k] * r;
      if (l != 0.0f) {
        if (TS_WITH_FUSION) x[k] = fmaf(-l, xj, x[k]);
        add_scaled_row(tile + ts_tile_row(k), before, -l, k + 1);
      }
      row[k] = l;
    }
    row[j] = r;
  }
}

void ts_plain_eliminate(const float *restrict tile, int n, float *restrict x) {
  _Alignas(16) float y[TS_TILE] = {0};
  memcpy(y, x, sizeof *x * (size_t)n);
  for (int first = ts_pad4(n) - 4; first >= 0; first -= 4) {  // four rows at once
    const float *row = tile + ts_tile_row(first), *own = row + first;
    ptrdiff_t stride = first + 4;
    float a = y[first], b = y[first + 1], c = y[first + 2], d = y[first + 3];
    if (a == 0.0f && b == 0.0f && c == 0.0f && d == 0.0f) continue;
    c = fmaf(-own[3 * stride + 2], d, c);
    b = fmaf(-own[2 * stride + 1], c, fmaf(-own[3 * stride + 1], d, b));
    a = fmaf(-own[stride], b, fmaf(-own[2 * stride], c, fmaf(-own[3 * stride], d, a)));
    for (int i = 0; i < first; i++) {
      float later = fmaf(-row[2 * stride + i], c, fmaf(-row[3 * stride + i], d, y[i]));
      y[i] = fmaf(-row[i], a, fmaf(-row[stride + i], b, later));
    }
    y[first] = a;
    y[first + 1] = b;
    y[first + 2] = c;
  }
  memcpy(x, y, sizeof *x * (size_t)n);
}

void ts_plain_substitute(const float *restrict tile, int n, float *restrict x) {
  int i = 0;
  for (; i + 4 <= n; i += 4) {  // four rows at once, since each sum is a chain
    const float *row = tile + ts_tile_row(i);
    ptrdiff_t stride = i + 4;
    float a = x[i], b = x[i + 1], c = x[i + 2], d = x[i + 3];
    for (int j = 0; j < i; j++) {
      a = fmaf(-row[j], x[j], a);
      b = fmaf(-row[stride + j], x[j], b);
      c = fmaf(-row[2 * stride + j], x[j], c);
      d = fmaf(-row[3 * stride + j], x[j], d);
    }
    row += i;
    x[i] = a;
    x[i + 1] = b = fmaf(-row[stride], a, b);
    x[i + 2] = c = fmaf(-row[2 * stride + 1], b, fmaf(-row[2 * stride], a, c));
    d = fmaf(-row[3 * stride + 1], b, fmaf(-row[3 * stride], a, d));
    x[i + 3] = fmaf(-row[3 * stride + 2], c, d);
  }
  for (; i < n; i++) {
    const float *row = tile + ts_tile_row(i);
    float sum = x[i];
    for (int j = 0; j < i; j++) sum = fmaf(-row[j], x[j], sum);
    x[i] = sum;
  }
  for (i = 0; i < n; i++) x[i] += 0.0f;
}

void ts_plain_panel(const float *tile, int n, float *panel, int columns) {
  ptrdiff_t stride = ts_pad4(columns);
  for (int j = n - 1; j >= 0; j--) {
    const float *l = tile + ts_tile_row(j);
    float *row = panel + j * stride;
    for (int k = 0; k < j; k++) {
      if (l[k] != 0.0f) add_scaled_row(panel + k * stride, row, -l[k], columns);
    }
    for (int c = 0; c < columns; c++) row[c] *= l[j];
  }
}

void ts_plain_subtract(const float *tile, int n, const float *p, int rows, const float *q,
                       int columns, float *target) {
  ptrdiff_t p_stride = ts_pad4(rows), q_stride = ts_pad4(columns);
  for (int j = 0; j < n; j++) {
    float pivot = 1.0f / tile[ts_tile_row(j) + j], scaled[TS_TILE] = {0};
    for (int c = 0; c < columns; c++) scaled[c] = q[j * q_stride + c] * pivot;
    for (int k = 0; k < rows; k++) {
      float l = p[j * p_stride + k];
      if (l == 0.0f) continue;
      add_scaled_row(target + (p == q ? ts_tile_row(k) : k * q_stride), scaled, -l,
                     p == q ? k + 1 : columns);
    }
  }
}

float ts_plain_repivot(float *tile, int n, const float *p, float scale, float t, float *beta) {
  float sums[TS_TILE + TS_TILE / 2] = {0};
  for (int j = 0; j < n; j++) {
    beta[j] = scale * p[j] * tile[ts_tile_row(j) + j];
    sums[j] = beta[j] * p[j];
  }
  for (int stride = 1; stride < TS_TILE; stride *= 2) {
    for (int j = 0; j < TS_TILE; j++) sums[j] += sums[j + stride];
  }
  for (int j = 0; j < n; j++) {
    float inverse = 1.0f / (t + sums[j]);
    beta[j] *= inverse;
    if (p[j] != 0.0f) tile[ts_tile_row(j) + j] *= (t + sums[j + 1]) * inverse;
  }
  return t + sums[0];
}

void ts_plain_bend(float *restrict tile, int n, const float *restrict p, const float *restrict beta,
                   float *restrict carry) {
  for (int j = 0; j < n; j++) {
    float *row = tile + ts_tile_row(j);
    carry[j] = p[j];
    if (p[j] == 0.0f) continue;
    for (int i = 0; i < j; i++) {
      float l = row[i];
      row[i] = fmaf(beta[j], carry[i], l);
      carry[i] = fmaf(l, p[j], carry[i]);
    }
  }
}
