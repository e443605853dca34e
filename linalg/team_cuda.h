// The team on a GPU: one block, whose threads are the lanes. team.h gives the rules.
#ifndef TS_LINALG_TEAM_CUDA_H
#define TS_LINALG_TEAM_CUDA_H

#define TS_FN static __device__ __forceinline__
#define TS_COLD_FN static __device__ __noinline__ __attribute__((unused))  // one copy of the code
#define TS_UNROLL _Pragma("unroll")
#define TS_ROLLED _Pragma("unroll 1")
#define TS_BY_TWOS _Pragma("unroll 2")
#define TS_BY_FOURS _Pragma("unroll 4")
#define TS_WARP_WIDTH 32
#define TS_REDUCE_STEP 32
#define TS_ALL_LANES 0xffffffffU

// A kernel compiled with TS_ONE_WARP knows its width, and needs no barrier across warps.
#ifndef TS_ONE_WARP
#define TS_ONE_WARP 0
#endif

// A fact that the compiler may build on.
#ifdef TS_EMULATED_GPU
#define ts_assume(condition) ((void)0)
#else
#define ts_assume __builtin_assume
#endif

// Opaque, or the compiler hoists every lane's addresses out of the Newton loop and spills them.
TS_FN int ts_lane(void) {
#ifdef TS_EMULATED_GPU
  return threadIdx.x;
#else
  int lane;
  __asm__ __volatile__("mov.u32 %0, %%tid.x;" : "=r"(lane));
  ts_assume(lane >= 0 && lane < (TS_ONE_WARP ? 32 : 32 * TS_MAX_WARPS));
  return lane;
#endif
}
// base + words. The offset is opaque, or the compiler adds it to each index before it scales that.
TS_FN float *ts_at(float *base, int words) {
  int bytes = 4 * words;
#ifndef TS_EMULATED_GPU
  __asm__("" : "+r"(bytes));
#endif
  return (float *)((char *)base + (unsigned)bytes);
}

TS_FN int ts_width(void) { return TS_ONE_WARP ? 32 : (int)blockDim.x; }
TS_FN int ts_warp(void) { return TS_ONE_WARP ? 0 : ts_lane() >> 5; }
TS_FN int ts_warps(void) { return ts_width() >> 5; }
TS_FN bool ts_is_one_warp(void) { return TS_ONE_WARP; }
TS_FN int ts_warp_lane(void) { return TS_ONE_WARP ? ts_lane() : ts_lane() & 31; }
TS_FN int ts_reduce_first(void) { return ts_warp_lane(); }
TS_FN void ts_warp_barrier(void) { __syncwarp(); }

TS_FN void ts_barrier(void) {
  if (TS_ONE_WARP) {
    __syncwarp();
  } else {
    __syncthreads();
  }
}

TS_FN int ts_agreed_warp(void) {
  return TS_ONE_WARP ? 0 : __reduce_max_sync(TS_ALL_LANES, ts_warp());
}

TS_FN bool ts_agreed(bool condition) { return __any_sync(TS_ALL_LANES, condition); }

// Also a team barrier.
TS_FN bool ts_any_lane(bool condition) {
  return TS_ONE_WARP ? ts_agreed(condition) : ts_agreed(__syncthreads_or(condition));
}

TS_FN bool ts_all_warps(bool condition) {
  return TS_ONE_WARP ? condition : !ts_any_lane(!condition);
}

TS_FN int ts_count_bits(uint32_t x) { return __popc(x); }
TS_FN uint32_t ts_lowest_bit(uint32_t x) { return (uint32_t)__clz((int)__brev(x)); }

// Adds every warp's count to *total, and returns where this warp's share begins.
TS_FN int ts_claim_for_warp(int *total, int count) {
  int begin = *total;
  if (TS_ONE_WARP) {
    *total += count;
    return begin;
  }
  __shared__ int counts[TS_MAX_WARPS];
  if (ts_warp_lane() == 0) counts[ts_warp()] = count;
  __syncthreads();
  TS_ROLLED
  for (int warp = 0; warp < ts_warps(); warp++) {
    if (warp == ts_warp()) begin = *total;
    *total += counts[warp];
  }
  __syncthreads();
  return begin;
}

TS_FN int ts_warp_claim(int *total, int count) {
  int sum = count;
  TS_UNROLL
  for (int step = 1; step < 32; step *= 2) {
    int lower = __shfl_up_sync(TS_ALL_LANES, sum, step);
    if (ts_warp_lane() >= step) sum += lower;
  }
  int place = *total + sum - count;
  *total += __reduce_add_sync(TS_ALL_LANES, count);
  return place;
}

TS_FN int ts_warp_claim_one(int *total, bool wanted) {
  uint32_t votes = __ballot_sync(TS_ALL_LANES, wanted);
  int place = *total + __popc(votes & ((1U << ts_warp_lane()) - 1));
  *total += __popc(votes);
  return place;
}

TS_FN int ts_claim(int *total, int count) {
  int in_warp = 0, place = ts_warp_claim(&in_warp, count);
  return place + ts_claim_for_warp(total, in_warp);
}

TS_FN int ts_claim_one(int *total, bool wanted) {
  int in_warp = 0, place = ts_warp_claim_one(&in_warp, wanted);
  return place + ts_claim_for_warp(total, in_warp);
}

#endif
