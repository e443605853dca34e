// A symmetric matrix kept in tiles, of which the zero ones are neither stored nor worked on.
#ifndef TS_LINALG_TILED_H
#define TS_LINALG_TILED_H

#include "linalg/tile.h"

typedef struct TS_ALIGNED(8) {
  int first, size;  // the entries of a vector that a tile covers; tiles may come in any order
} ts_span;

// A pattern is an array of ints: for each tile (row k, column j <= k) its address or a value below;
// then each tile row's level (rows of one level can be factored together); the number of levels;
// and the number of floats stored.
enum { TS_TILE_ZERO = -1, TS_TILE_WANTED = -2 };

typedef struct {
  int n, ntile;
  const ts_span *span;  // span and pattern are not read when there is one tile
  const int *pattern;
  float *data;
} ts_tiled;

TS_FN int ts_pattern_size(int ntile) { return ntile * ntile + ntile + 2; }

TS_FN ts_span ts_tiled_span(const ts_tiled *a, int k) {
  ts_span whole = {0, a->n};
  return a->ntile == 1 ? whole : a->span[k];
}

TS_FN int ts_tiled_address(const ts_tiled *a, int k, int j) {
  return a->ntile == 1 ? 0 : a->pattern[k * a->ntile + j];
}

TS_FN float *ts_tiled_tile(const ts_tiled *a, int k, int j) {
  return a->data + ts_tiled_address(a, k, j);
}

TS_FN int ts_tiled_level(const ts_tiled *a, int k) {
  return a->ntile == 1 ? 0 : a->pattern[a->ntile * a->ntile + k];
}

TS_FN int ts_tiled_levels(const ts_tiled *a) {
  return a->ntile == 1 ? 1 : a->pattern[ts_pattern_size(a->ntile) - 2];
}

TS_FN int ts_tiled_words(const ts_tiled *a) {
  return a->ntile == 1 ? ts_tile_words(a->n) : a->pattern[ts_pattern_size(a->ntile) - 1];
}

// Gives addresses, from `words` on, to the wanted tiles and to those that factoring fills in, and
// finds the levels. Tiles that have an address keep it. One lane's work.
TS_FN void ts_pattern_complete(int *pattern, const ts_span *span, int ntile, int words) {
  int *level = pattern + (ptrdiff_t)ntile * ntile, levels = 0;
  TS_ROLLED
  for (int k = 0; k < ntile; k++) level[k] = 0;
  TS_ROLLED
  for (int k = ntile - 1; k >= 0; k--) {
    int *row = pattern + (ptrdiff_t)k * ntile, parent = -1;
    TS_ROLLED
    for (int j = k; j >= 0; j--) {
      if (row[j] == TS_TILE_ZERO) continue;
      if (row[j] == TS_TILE_WANTED) {
        row[j] = words;
        words += j == k ? ts_tile_words(span[k].size) : span[k].size * ts_pad4(span[j].size);
      }
      if (j == k) continue;
      // A row's pattern passes to the next row that it touches, which passes it on in its turn.
      if (parent < 0) parent = j;
      if (pattern[parent * ntile + j] == TS_TILE_ZERO) pattern[parent * ntile + j] = TS_TILE_WANTED;
    }
    if (parent >= 0) level[parent] = ts_imax(level[parent], level[k] + 1);
    levels = ts_imax(levels, level[k] + 1);
  }
  level[ntile] = levels;
  level[ntile + 1] = words;
}

TS_FN void ts_tiled_clear(const ts_tiled *a) {
  int fours = ts_tiled_words(a) / 4;
  TS_FOR (i, fours) ((ts_vec4 *)a->data)[i] = ts_v4(0.0f, 0.0f, 0.0f, 0.0f);
}

#endif
