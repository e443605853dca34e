// The kernels that the blocked factorization runs between its matrix products.
#ifndef TS_LINALG_BATCHED_GPU_PANELS_H
#define TS_LINALG_BATCHED_GPU_PANELS_H

#include "linalg/batched/gpu_transfer.h"

namespace batched {

// Copies the tiles of a triangle, a block to each row of them.
struct CopyTriangle {
  static constexpr int kThreads = 256, kBlocks = 4;
  Matrices from, to;
  int tiles;

  __device__ __forceinline__ void run(int64_t block, float *shared) const {
    int warp = ts_agreed_warp(), index = (int)block / tiles, row = tiles - 1 - (int)block % tiles;
    float *tile = shared + warp * kTileWords;
    TS_ROLLED
    for (int column = warp; column <= row; column += ts_warps()) {
      load_tile<TS_TILE>(from, patch_of(from, index, row, column), tile);
      store_tile<TS_TILE>(patch_of(to, index, row, column), tile);
      __syncwarp();
    }
  }
};

// Keeps the diagonals, for the pivots' floors.
struct CopyDiagonal {
  static constexpr int kThreads = 256, kBlocks = 4;
  Matrices from;
  float *to;

  __device__ __forceinline__ void run(int64_t index, float *) const {
    for (int64_t i = threadIdx.x; i < from.n; i += blockDim.x) {
      to[index * from.n + i] = from.data[index * from.stride + i * (from.pitch + 1)];
    }
  }
};

// Writes rows of L as sums of three bfloat16s, high, middle and low, for the tensor cores. A row
// becomes seven runs, h l h m m h h. The product of its first six with another row's last six is
// then hl + lh + hm + mm + mh + hh: all that float32 can hold, with the small terms summed first.
struct Split {
  static constexpr int kThreads = 128, kBlocks = 4, kRuns = 7;
  Matrices l;
  int top, left;     // the first tile
  int tiles, width;  // how many down and across
  uint16_t *parts;   // [count, tiles * 32, kRuns, width * 32]
  bool tf32;

  struct TS_ALIGNED(16) Eight {
    uint32_t pairs[4];
  };

  // Takes the nearest bfloat16 out of x.
  TS_FN uint32_t take_part(float &x) {
    uint32_t bits = (ts_float_bits(x) + 0x8000U) & 0xffff0000U;
    x -= ts_bits_float(bits);
    return bits;
  }

  // A warp to a tile, and `width` is a multiple of the warps.
  __device__ __forceinline__ void run(int64_t block, float *shared) const {
    int warp = ts_agreed_warp(), lane = lane_index(), job = (int)block * ts_warps() + warp;
    int column = job % width, row = job / width % tiles, index = job / width / tiles;
    int run = width * TS_TILE;
    float *tile = shared + warp * kTileWords;
    load_tile<TS_TILE>(l, patch_of(l, index, top + row, left + column), tile);
    if (tf32) {
      for (int i = lane / 8; i < TS_TILE; i += 4) {
        Four h, lo;
        TS_UNROLL
        for (int e = 0; e < 4; e++) {
          float x = tile[place(i, lane % 8 * 4 + e)];
          h.at[e] = ts_bits_float((ts_float_bits(x) + 0x1000U) & 0xffffe000U);
          lo.at[e] = ts_bits_float((ts_float_bits(x - h.at[e]) + 0x1000U) & 0xffffe000U);
        }
        float *to = (float *)parts + ((int64_t)(job / width) * TS_TILE + i) * 4 * run +
                    column * TS_TILE + lane % 8 * 4;
        four(to) = h, four(to + run) = lo, four(to + 2 * run) = h, four(to + 3 * run) = h;
      }
      return;
    }
    TS_ROLLED
    for (int i = lane / 4; i < TS_TILE; i += 8) {
      Eight part[3];
      TS_UNROLL
      for (int e = 0; e < 4; e++) {
        int j = lane % 4 * 8 + 2 * e;
        float even = tile[place(i, j)], odd = tile[place(i, j + 1)];
        TS_UNROLL
        for (int p = 0; p < 3; p++) part[p].pairs[e] = take_part(even) >> 16 | take_part(odd);
      }
      uint16_t *to = parts + ((int64_t)(job / width) * TS_TILE + i) * kRuns * run +
                     column * TS_TILE + lane % 4 * 8;
      const int order[kRuns] = {0, 2, 0, 1, 1, 0, 0};
      TS_UNROLL
      for (int k = 0; k < kRuns; k++) *(Eight *)(to + k * run) = part[order[k]];
    }
  }
};

// The list of addresses that cuBLAS and cuSOLVER take for a batch.
struct ListAddresses {
  static constexpr int kThreads = 256, kBlocks = 4;
  float *first;
  int64_t stride, count;
  float **list;

  __device__ __forceinline__ void run(int64_t block, float *) const {
    int64_t index = block * blockDim.x + threadIdx.x;
    if (index < count) list[index] = first + index * stride;
  }
};

}  // namespace batched

#endif
