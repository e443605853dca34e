// CRC-32, eight bytes at a time.
#include <string.h>

#include "engine/recording/format.h"

uint32_t ts_crc32(uint32_t crc, const void *data, size_t bytes) {
  // table[k][b] is what byte b adds with k bytes after it. Callers pass large blocks, so building
  // it anew costs little, and the library needs no global state.
  uint32_t table[8][256];
  for (uint32_t b = 0; b < 256; b++) {
    uint32_t x = b;
    for (int bit = 0; bit < 8; bit++) x = x >> 1 ^ (x & 1 ? 0xedb88320 : 0);
    table[0][b] = x;
  }
  for (int k = 1; k < 8; k++) {
    for (int b = 0; b < 256; b++)
      table[k][b] = table[k - 1][b] >> 8 ^ table[0][table[k - 1][b] & 255];
  }
  const uint8_t *next = data;
  crc = ~crc;
  for (; bytes >= 8; bytes -= 8, next += 8) {
    uint64_t x;
    memcpy(&x, next, sizeof x);
    x ^= crc;
    crc = table[7][x & 255] ^ table[6][x >> 8 & 255] ^ table[5][x >> 16 & 255] ^
          table[4][x >> 24 & 255] ^ table[3][x >> 32 & 255] ^ table[2][x >> 40 & 255] ^
          table[1][x >> 48 & 255] ^ table[0][x >> 56];
  }
  for (; bytes; bytes--, next++) crc = crc >> 8 ^ table[0][(crc ^ *next) & 255];
  return ~crc;
}
