// The register tile kernels: lane i keeps column i. tile.h states what each computes, and its
// order.
//
// They are real functions, one copy for shared memory and one for device memory, so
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
#if defined(TS_EMULATED_GPU) || defined(TS_FAST_MATH)
  return 1.0f / x;
#else
  float r;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
  return fmaf(r, fmaf(-x, r, 1.0f), r);
#endif
}

TS_FN float ts_from_lane(float x, int lane) { return __shfl_sync(TS_ALL_LANES, x, lane); }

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

// The four rows of a diagonal tile from a multiple of 4 on are equally long.
struct ts_row_group {
  int adr, stride;
  __device__ __forceinline__ explicit ts_row_group(int first)
      : adr((first + 4) * first / 2), stride(first + 4) {}
  __device__ __forceinline__ int row(int k) const { return adr + k * stride; }
};

// A lane's column, from the group being eliminated back to the first. Working on it moves it up.
typedef ts_vec4 ts_window_of_rows[TS_TILE / 4];

TS_FN float &ts_entry(ts_vec4 &v, int k) {
  return k == 0 ? v.x : k == 1 ? v.y : k == 2 ? v.z : v.w;
}

TS_FN ts_vec4 ts_less_scaled(ts_vec4 a, float scale, const float *four) {
  ts_vec4 l = *(const ts_vec4 *)four;
  return ts_v4(fmaf(-scale, l.x, a.x), fmaf(-scale, l.y, a.y), fmaf(-scale, l.z, a.z),
               fmaf(-scale, l.w, a.w));
}

// Takes row k of the leading group out of the rows before it in that group.
TS_FN void ts_reduce_group(ts_vec4 &a, int k, const float *four) {
  ts_vec4 less = ts_less_scaled(a, ts_entry(a, k), four);
  TS_UNROLL
  for (int i = 0; i < k; i++) ts_entry(a, i) = ts_entry(less, i);
}

// Takes the leading group, which begins at row `first`, out of the others, and drops it.
TS_FN void ts_reduce_window(ts_window_of_rows &a, const float *tile, int first) {
  ts_row_group group(first);
  ts_vec4 lead = a[0];
  const float *l = tile + group.adr + first;
  TS_UNROLL
  for (int back = 4; back < TS_TILE; back += 4) {
    if (back > first) break;
    ts_vec4 four = a[back / 4];
    TS_UNROLL
    for (int k = 3; k >= 0; k--)
      four = ts_less_scaled(four, ts_entry(lead, k), l + k * group.stride - back);
    a[back / 4 - 1] = four;
  }
}

TS_TILE_KERNEL float ts_factor_kernel(Ref ref, Ref own, int n, float floor, float x) {
  float *tile = ref.get(), *column = own.get();
  int lane = ts_warp_lane(), last = ts_pad4(n) - 4;
  // The pivots are kept apart, so that the next one need not wait for memory.
  float pivot = column[ts_tile_row(ts_imin(lane, n - 1))];
  ts_window_of_rows a = {};
  TS_UNROLL
  for (int back = 0; back < TS_TILE; back += 4) {
    if (back > last) break;
    ts_row_group group(last - back);
    TS_UNROLL
    for (int k = 0; k < 4; k++) ts_entry(a[back / 4], k) = column[group.row(k)];
  }
  __syncwarp();
  float r = ts_pivot_reciprocal(ts_from_lane(fminf(fmaxf(pivot, floor), TS_MAX_PIVOT), n - 1));
  TS_ROLLED
  for (int first = last; first >= 0; first -= 4) {
    ts_row_group group(first);
    TS_UNROLL
    for (int k = 3; k >= 0; k--) {
      int j = first + k;
      if (k > 0 && j >= n) continue;
      float entry = ts_entry(a[0], k), l = entry * r;
      if (lane <= j) column[group.row(k)] = lane < j ? l : r;
      pivot = fmaf(-entry, l, pivot);
      float next = ts_from_lane(fminf(fmaxf(pivot, floor), TS_MAX_PIVOT), j - 1);
      float xj = TS_WITH_FUSION ? ts_from_lane(x, j) : 0.0f;
      __syncwarp();
      if (k > 0) ts_reduce_group(a[0], k, tile + group.row(k) + first);
      r = ts_pivot_reciprocal(next);
      if (TS_WITH_FUSION && lane < j) x = fmaf(-l, xj, x);
    }
    ts_reduce_window(a, tile, first);
  }
  return x;
}

// The next group of four lanes with a bit set, from the top.
TS_FN int ts_highest_group(uint32_t lanes) { return (31 - __clz((int)lanes)) & ~3; }

// A constraint row is zero on most of a tree, and stays so: such groups are skipped.
TS_TILE_KERNEL float ts_eliminate_kernel(Ref own, float x) {
  int lane = ts_warp_lane();
  const float *column = own.get();
  TS_ROLLED
  for (int first = TS_TILE;;) {
    uint32_t left = __ballot_sync(TS_ALL_LANES, x != 0.0f && lane < first);
    if (!left) return x;
    first = ts_highest_group(left);
    ts_row_group group(first);
    float l[4];
    TS_UNROLL
    for (int k = 0; k < 4; k++) l[k] = column[group.row(k)];
    TS_UNROLL
    for (int k = 3; k >= 0; k--) {
      float xj = ts_from_lane(x, first + k);
      if (lane < first + k) x = fmaf(-l[k], xj, x);
    }
  }
}

TS_TILE_KERNEL float ts_substitute_kernel(Ref ref, int n, float x) {
  int lane = ts_warp_lane();
  const float *row = ref.get() + ts_tile_row(ts_imin(lane, n - 1));
  TS_ROLLED
  for (int j = 0; j < n - 1; j += 4) {
    ts_vec4 l = *(const ts_vec4 *)(row + j);
    TS_UNROLL
    for (int k = 0; k < 4; k++) {
      float xj = ts_from_lane(x, j + k);
      if (lane > j + k) x = fmaf(-ts_entry(l, k), xj, x);
    }
  }
  return x + 0.0f;
}

TS_TILE_KERNEL void ts_panel_kernel(Ref ref, int n, int panel_offset, int columns) {
  const float *tile = ref.get();
  int stride = ts_pad4(columns), last = ts_pad4(n) - 4;
  bool mine = ts_warp_lane() < columns;
  float *column = ref.get() + panel_offset + ts_warp_lane();
  ts_window_of_rows a = {};
  TS_UNROLL
  for (int back = 0; back < TS_TILE; back += 4) {
    if (back > last) break;
    TS_UNROLL
    for (int k = 0; k < 4; k++) {
      int j = last - back + k;
      if (mine && (back > 0 || j < n)) ts_entry(a[back / 4], k) = column[j * stride];
    }
  }
  TS_ROLLED
  for (int first = last; first >= 0; first -= 4) {
    ts_row_group group(first);
    TS_UNROLL
    for (int k = 3; k >= 0; k--) {
      const float *four = tile + group.row(k) + first;
      float l = ts_entry(a[0], k) * four[k];
      if (mine && first + k < n) column[(first + k) * stride] = l;
      if (k > 0) ts_reduce_group(a[0], k, four);
    }
    ts_reduce_window(a, tile, first);
  }
}

TS_TILE_KERNEL float ts_bend_kernel(Ref own, float p, float beta) {
  int lane = ts_warp_lane();
  float *column = own.get(), w = p;
  TS_ROLLED
  for (uint32_t left = __ballot_sync(TS_ALL_LANES, p != 0.0f); left;) {
    int first = (int)ts_lowest_bit(left) & ~3;
    left &= ~(15U << first);
    ts_row_group group(first);
    float l[4];
    TS_UNROLL
    for (int k = 0; k < 4; k++) l[k] = lane < first + k ? column[group.row(k)] : 0.0f;
    TS_UNROLL
    for (int k = 0; k < 4; k++) {
      float bent = fmaf(ts_from_lane(beta, first + k), w, l[k]);
      w = fmaf(l[k], ts_from_lane(p, first + k), w);
      if (lane < first + k) column[group.row(k)] = bent;
    }
  }
  return w;
}

// Eight target rows at a time, over the rows of P that are not zero. `pivot` is D[lane].
TS_TILE_KERNEL void ts_subtract_kernel(Ref ref, int n, float pivot, int p_offset, int rows,
                                       int q_offset, int columns) {
  int lane = ts_warp_lane(), p_stride = ts_pad4(rows), q_stride = ts_pad4(columns);
  bool diagonal = p_offset == q_offset;
  float *target = ref.get() + lane;
  const float *q = ref.get() + q_offset + ts_imin(lane, columns - 1);
  TS_ROLLED
  for (int first = 0; first < rows; first += 8) {
    const float *p = ref.get() + p_offset + first, *own = p + ts_imin(lane, n - 1) * p_stride;
    int second = first + 4 < rows ? 4 : 0;
    ts_vec4 u = *(const ts_vec4 *)own, v = *(const ts_vec4 *)(own + second);
    float size = (fabsf(u.x) + fabsf(u.y)) + (fabsf(u.z) + fabsf(u.w)) + (fabsf(v.x) + fabsf(v.y)) +
                 (fabsf(v.z) + fabsf(v.w));
    uint32_t live = __ballot_sync(TS_ALL_LANES, lane < n && size != 0.0f);
    if (!live) continue;
    int adr = diagonal ? (first + 4) * first / 2 : first * q_stride;
    int stride = diagonal ? first + 4 : q_stride, longer = diagonal ? 4 : 0;
    int from = diagonal ? lane - first : lane < columns ? 0 : 8, to = rows - first;
    float a[8];
    TS_UNROLL
    for (int k = 0; k < 8; k++) {
      a[k] = from <= k && k < to ? target[adr + k * stride + ts_imax(k - 4, 0) * longer] : 0.0f;
    }
    TS_EACH_BIT (j, live) {
      float scaled = q[(int)j * q_stride] * ts_from_lane(pivot, (int)j);
      u = *(const ts_vec4 *)(p + (int)j * p_stride);
      v = *(const ts_vec4 *)(p + (int)j * p_stride + second);
      float l[8] = {u.x, u.y, u.z, u.w, v.x, v.y, v.z, v.w};
      TS_UNROLL
      for (int k = 0; k < 8; k++) a[k] = fmaf(-scaled, l[k], a[k]);
    }
    TS_UNROLL
    for (int k = 0; k < 8; k++) {
      if (from <= k && k < to) target[adr + k * stride + ts_imax(k - 4, 0) * longer] = a[k];
    }
  }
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
