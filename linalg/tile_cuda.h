// The register tile kernels: lane i keeps column i. tile.h states what each computes, and its
// order.
//
// The unrolled bodies are real functions, one copy for shared memory and one for device memory, so
// that a step's several factorizations share their instructions.
#ifndef TS_LINALG_TILE_CUDA_H
#define TS_LINALG_TILE_CUDA_H

// A pointer that keeps its address space across a call.
struct ts_shared_ref {
  unsigned address;
  __device__ __forceinline__ explicit ts_shared_ref(const float *p)
      : address((unsigned)__cvta_generic_to_shared(p)) {}
  __device__ __forceinline__ float *get() const {
    return (float *)__cvta_shared_to_generic(address);
  }
};

struct ts_global_ref {
  size_t address;
  __device__ __forceinline__ explicit ts_global_ref(const float *p)
      : address(__cvta_generic_to_global(p)) {}
  __device__ __forceinline__ float *get() const {
    return (float *)__cvta_global_to_generic(address);
  }
};

#define TS_IN_ITS_SPACE(kernel, tile, ...)                     \
  (__isShared(tile) ? kernel(ts_shared_ref(tile), __VA_ARGS__) \
                    : kernel(ts_global_ref(tile), __VA_ARGS__))
#define TS_TILE_KERNEL \
  template <class Ref> \
  static __device__ __noinline__

// 1 / x, correctly rounded for x within the pivot limits: division's own sequence, less its branch
// for extreme exponents.
TS_FN float ts_pivot_reciprocal(float x) {
#ifdef TS_EMULATED_GPU
  return 1.0f / x;
#else
  float r;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
  return fmaf(r, fmaf(-x, r, 1.0f), r);
#endif
}

TS_FN float ts_from_lane(float x, int lane) { return __shfl_sync(TS_ALL_LANES, x, lane); }

// a[k] -= scale * row[k] for k < count, a constant once unrolled.
TS_FN void ts_registers_subtract(float (&a)[TS_TILE], float scale, const float *row, int count) {
  TS_UNROLL
  for (int k = TS_TILE - 4; k >= 0; k -= 4) {
    if (k >= count) continue;
    ts_vec4 l = *(const ts_vec4 *)(row + k);
    if (k + 3 < count) a[k + 3] = fmaf(-scale, l.w, a[k + 3]);
    if (k + 2 < count) a[k + 2] = fmaf(-scale, l.z, a[k + 2]);
    if (k + 1 < count) a[k + 1] = fmaf(-scale, l.y, a[k + 1]);
    a[k] = fmaf(-scale, l.x, a[k]);
  }
}

// Where a lane's column begins, for a tile's rows to be read at fixed offsets from it.
TS_FN const float *ts_lane_column(const float *tile, int n) {
  return tile + ts_imin(ts_warp_lane(), ts_pad4(n) - 1);
}

// Lanes right of a row's diagonal take in other rows' entries, which they never store.
TS_FN void ts_registers_load(float (&a)[TS_TILE], const float *column, int n) {
  TS_UNROLL
  for (int k = 0; k < TS_TILE; k++) a[k] = 0.0f;
  TS_UNROLL
  for (int group = 0; group < TS_TILE; group += 4) {
    if (group >= n) break;
    TS_UNROLL
    for (int k = group; k < group + 4; k++) a[k] = column[ts_tile_row(k)];
  }
  __syncwarp();
}

TS_TILE_KERNEL float ts_factor_kernel(Ref ref, Ref own, int n, float floor, float x) {
  float *tile = ref.get(), *column = own.get(), a[TS_TILE];
  int lane = ts_warp_lane();
  // The pivots are kept apart, so that the next one need not wait for memory.
  float pivot = column[ts_tile_row(ts_imin(lane, n - 1))];
  ts_registers_load(a, column, n);
  float r = ts_pivot_reciprocal(ts_from_lane(fminf(fmaxf(pivot, floor), TS_MAX_PIVOT), n - 1));
  TS_UNROLL
  for (int group = TS_TILE - 4; group >= 0; group -= 4) {
    if (group >= n) continue;
    TS_UNROLL
    for (int j = group + 3; j >= group; j--) {
      if (j > group && j >= n) continue;
      float l = a[j] * r, stored = lane < j ? l : r;
      if (lane <= j) column[ts_tile_row(j)] = stored;
      if (j == 0) break;
      pivot = fmaf(-a[j], l, pivot);
      float next = ts_from_lane(fminf(fmaxf(pivot, floor), TS_MAX_PIVOT), j - 1);
      float xj = ts_from_lane(x, j);
      __syncwarp();
      ts_registers_subtract(a, a[j], tile + ts_tile_row(j), j);
      r = ts_pivot_reciprocal(next);
      if (lane < j) x = fmaf(-l, xj, x);
    }
  }
  return x;
}

// A constraint row is zero on most of a tree, and stays so: such groups are skipped.
TS_TILE_KERNEL float ts_eliminate_kernel(Ref own, float x) {
  int lane = ts_warp_lane();
  const float *column = own.get();
  TS_UNROLL
  for (int group = TS_TILE - 4; group >= 0; group -= 4) {
    if (!(__ballot_sync(TS_ALL_LANES, x != 0.0f) >> group & 15)) continue;
    float l[4];
    TS_UNROLL
    for (int k = 0; k < 4; k++) l[k] = column[ts_tile_row(group + k)];
    TS_UNROLL
    for (int k = 3; k >= (group == 0); k--) {
      float xj = ts_from_lane(x, group + k);
      if (lane < group + k) x = fmaf(-l[k], xj, x);
    }
  }
  return x;
}

TS_TILE_KERNEL float ts_substitute_kernel(Ref ref, int n, float x) {
  int lane = ts_warp_lane();
  const float *row = ref.get() + ts_tile_row(ts_imin(lane, n - 1));
  TS_UNROLL
  for (int j = 0; j < TS_TILE; j += 4) {
    if (j >= n - 1) break;
    ts_vec4 four = *(const ts_vec4 *)(row + j);
    float l[4] = {four.x, four.y, four.z, four.w};
    TS_UNROLL
    for (int k = 0; k < 4; k++) {
      float xj = ts_from_lane(x, j + k);
      if (lane > j + k) x = fmaf(-l[k], xj, x);
    }
  }
  return x + 0.0f;
}

TS_TILE_KERNEL void ts_panel_kernel(Ref ref, int n, int panel_offset, int columns) {
  const float *tile = ref.get();
  bool mine = ts_warp_lane() < columns;
  float *column = ref.get() + panel_offset + ts_warp_lane(), a[TS_TILE] = {0.0f};
  int stride = ts_pad4(columns);
  TS_UNROLL
  for (int group = 0; group < TS_TILE; group += 4) {
    if (group >= n) break;
    TS_UNROLL
    for (int j = group; j < group + 4; j++) a[j] = mine && j < n ? column[j * stride] : 0.0f;
  }
  TS_UNROLL
  for (int group = TS_TILE - 4; group >= 0; group -= 4) {
    if (group >= n) continue;
    TS_UNROLL
    for (int j = group + 3; j >= group; j--) {
      if (j > group && j >= n) continue;
      float l = a[j] * tile[ts_tile_row(j) + j];
      if (mine) column[j * stride] = l;
      ts_registers_subtract(a, a[j], tile + ts_tile_row(j), j);
    }
  }
}

// Eight target rows at a time: `pivot` is D[lane].
TS_TILE_KERNEL void ts_subtract_kernel(Ref ref, int n, float pivot, int p_offset, int rows,
                                       int q_offset, int columns) {
  int lane = ts_warp_lane(), p_stride = ts_pad4(rows), q_stride = ts_pad4(columns);
  bool diagonal = p_offset == q_offset;
  float *target = ref.get() + lane;
  const float *q = ref.get() + q_offset + ts_imin(lane, columns - 1);
  TS_ROLLED
  for (int first = 0; first < rows; first += 8) {
    const float *p = ref.get() + p_offset + first;
    int second = first + 4 < rows ? 4 : 0, place[8];
    float a[8];
    TS_UNROLL
    for (int k = 0; k < 8; k++) {
      int row = first + k;
      bool mine = row < rows && lane < (diagonal ? row + 1 : columns);
      place[k] = mine ? (diagonal ? ts_tile_row(row) : row * q_stride) : -1;
      a[k] = mine ? target[place[k]] : 0.0f;
    }
    _Pragma("unroll 2") for (int j = 0; j < n; j++) {
      float scaled = q[j * q_stride] * ts_from_lane(pivot, j);
      ts_vec4 u = *(const ts_vec4 *)(p + j * p_stride);
      ts_vec4 v = *(const ts_vec4 *)(p + j * p_stride + second);
      float l[8] = {u.x, u.y, u.z, u.w, v.x, v.y, v.z, v.w};
      TS_UNROLL
      for (int k = 0; k < 8; k++) a[k] = fmaf(-scaled, l[k], a[k]);
    }
    TS_UNROLL
    for (int k = 0; k < 8; k++) {
      if (place[k] >= 0) target[place[k]] = a[k];
    }
  }
}

TS_TILE_KERNEL float ts_bend_kernel(Ref own, float p, float beta) {
  int lane = ts_warp_lane();
  float *column = own.get(), w = p;
  uint32_t moving = __ballot_sync(TS_ALL_LANES, p != 0.0f);
  TS_UNROLL
  for (int group = 0; group < TS_TILE; group += 4) {
    if ((moving >> group & 15) == 0) continue;
    float l[4];
    TS_UNROLL
    for (int k = 0; k < 4; k++) l[k] = lane < group + k ? column[ts_tile_row(group + k)] : 0.0f;
    TS_UNROLL
    for (int k = group == 0; k < 4; k++) {
      float bent = fmaf(ts_from_lane(beta, group + k), w, l[k]);
      w = fmaf(l[k], ts_from_lane(p, group + k), w);
      if (lane < group + k) column[ts_tile_row(group + k)] = bent;
    }
  }
  return w;
}

TS_FN float ts_lane_load(const float *x, int n) {
  return ts_warp_lane() < n ? x[ts_warp_lane()] : 0.0f;
}

TS_FN void ts_lane_store(float *x, int n, float value) {
  if (ts_warp_lane() < n) x[ts_warp_lane()] = value;
  __syncwarp();
}

TS_FN void ts_tile_factor(float *tile, int n, const float *floor, float *x) {
  float least = ts_lane_load(floor, n), mine = ts_lane_load(x, n);
  const float *own = ts_lane_column(tile, n);
  ts_lane_store(x, n,
                __isShared(tile)
                    ? ts_factor_kernel(ts_shared_ref(tile), ts_shared_ref(own), n, least, mine)
                    : ts_factor_kernel(ts_global_ref(tile), ts_global_ref(own), n, least, mine));
}

TS_FN void ts_tile_eliminate(const float *tile, int n, float *x) {
  float mine = ts_lane_load(x, n);
  ts_lane_store(x, n, TS_IN_ITS_SPACE(ts_eliminate_kernel, ts_lane_column(tile, n), mine));
}

TS_FN void ts_tile_substitute(const float *tile, int n, float *x) {
  float mine = ts_lane_load(x, n);
  ts_lane_store(x, n, TS_IN_ITS_SPACE(ts_substitute_kernel, tile, n, mine));
}

TS_FN void ts_tile_panel(const float *tile, int n, float *panel, int columns) {
  TS_IN_ITS_SPACE(ts_panel_kernel, tile, n, (int)(panel - tile), columns);
  __syncwarp();
}

TS_FN void ts_tile_subtract(const float *tile, int n, const float *p, int rows, const float *q,
                            int columns, float *target) {
  int own = ts_imin(ts_warp_lane(), n - 1);
  float pivot = 1.0f / tile[ts_tile_row(own) + own];
  TS_IN_ITS_SPACE(ts_subtract_kernel, target, n, pivot, (int)(p - target), rows, (int)(q - target),
                  columns);
  __syncwarp();
}

TS_FN void ts_tile_repivot(float *tile, int n, const float *p, float scale, float *t, float *beta) {
  int lane = ts_warp_lane();
  float *r = tile + ts_tile_row(lane) + lane, start = *t, mine = ts_lane_load(p, n);
  if (!__any_sync(TS_ALL_LANES, mine != 0.0f)) return ts_lane_store(beta, n, 0.0f);
  float b = lane < n ? scale * mine * *r : 0.0f, sum = b * mine;
  TS_UNROLL
  for (int stride = 1; stride < TS_TILE; stride *= 2) {
    float higher = __shfl_down_sync(TS_ALL_LANES, sum, stride);
    if (lane + stride < TS_TILE) sum += higher;
  }
  float after = __shfl_down_sync(TS_ALL_LANES, sum, 1), inverse = 1.0f / (start + sum);
  __syncwarp();
  if (mine != 0.0f) *r *= (start + (lane + 1 < TS_TILE ? after : 0.0f)) * inverse;
  if (lane == 0) *t = start + sum;
  ts_lane_store(beta, n, b * inverse);
}

TS_FN void ts_tile_bend(float *tile, int n, const float *p, const float *beta, float *carry) {
  float my_p = ts_lane_load(p, n), my_beta = ts_lane_load(beta, n);
  ts_lane_store(carry, n, TS_IN_ITS_SPACE(ts_bend_kernel, ts_lane_column(tile, n), my_p, my_beta));
}

#endif
