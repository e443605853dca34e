// CRC-32, eight bytes at a time.
#include <string.h>

#include "engine/recording/format.h"

// One word's look-ups wait for the last word's, so long blocks go as this many interleaved strands
// (Kadatch and Jenkins, 2010).
enum { STRANDS = 4, WORD = 8, STRIDE = STRANDS * WORD, LONG_BLOCK = 1 << 14 };

static uint64_t word_at(const uint8_t *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

static inline uint32_t fold(uint32_t table[WORD][256], uint64_t x) {
  return table[7][x & 255] ^ table[6][x >> 8 & 255] ^ table[5][x >> 16 & 255] ^
         table[4][x >> 24 & 255] ^ table[3][x >> 32 & 255] ^ table[2][x >> 40 & 255] ^
         table[1][x >> 48 & 255] ^ table[0][x >> 56];
}

// table[k][b] is what byte b adds with k bytes after it. Callers pass large blocks, so building it
// anew costs little, and the library needs no global state.
static void build_table(uint32_t table[][256], int rows) {
  for (uint32_t b = 0; b < 256; b++) {
    uint32_t x = b;
    for (int bit = 0; bit < 8; bit++) x = x >> 1 ^ (x & 1 ? 0xedb88320 : 0);
    table[0][b] = x;
  }
  for (int k = 1; k < rows; k++) {
    for (int b = 0; b < 256; b++)
      table[k][b] = table[k - 1][b] >> 8 ^ table[0][table[k - 1][b] & 255];
  }
}

// Each strand carries its remainder to its own next word. The last stride joins them.
static uint32_t fold_strides(uint32_t table[STRIDE][256], uint32_t crc, const uint8_t *next,
                             size_t strides) {
  uint32_t carried[STRANDS] = {crc};
  for (; strides > 1; strides--) {
#pragma GCC unroll 4
    for (int s = 0; s < STRANDS; s++, next += WORD)
      carried[s] = fold(table + STRIDE - WORD, word_at(next) ^ carried[s]);
  }
  crc = 0;
  for (int s = 0; s < STRANDS; s++, next += WORD)
    crc = fold(table, word_at(next) ^ carried[s] ^ crc);
  return crc;
}

uint32_t ts_crc32(uint32_t crc, const void *data, size_t bytes) {
  uint32_t table[STRIDE][256];
  const uint8_t *next = data;
  size_t strides = bytes < LONG_BLOCK ? 0 : bytes / STRIDE;
  build_table(table, strides ? STRIDE : WORD);
  crc = ~crc;
  if (strides) crc = fold_strides(table, crc, next, strides);
  next += strides * STRIDE;
  bytes -= strides * STRIDE;
  for (; bytes >= WORD; bytes -= WORD, next += WORD) crc = fold(table, word_at(next) ^ crc);
  for (; bytes; bytes--, next++) crc = crc >> 8 ^ table[0][(crc ^ *next) & 255];
  return ~crc;
}
