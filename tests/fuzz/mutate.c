// Drives a fuzz target without libFuzzer: `PROGRAM COUNT SEED_FILE...` feeds it each file, and
// COUNT seeded mutations of each.
#include <stdio.h>

#include "tests/fuzz/target.h"

enum { MAX_BYTES = 1 << 16, MAX_SPAN = 128 };

static size_t below(uint64_t *state, size_t limit) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;  // Knuth's MMIX
  return (size_t)(*state >> 33) % limit;
}

// Returns the new size, at most MAX_SPAN more.
static size_t mutate(uint8_t *bytes, size_t size, uint64_t *state) {
  static const int64_t edges[] = {0, 1, 2, 3, -1, INT32_MAX, 1LL << 31, 1LL << 61, INT64_MAX};
  if (!size) return 0;
  size_t at = below(state, size), word = at / 8 * 8;
  size_t span = 1 + below(state, size - at < MAX_SPAN ? size - at : MAX_SPAN);
  switch (below(state, 8)) {
    case 0: return at;
    case 1: memmove(bytes + at, bytes + at + span, size - at - span); return size - span;
    case 2: memmove(bytes + at + span, bytes + at, size - at); return size + span;
    case 3: bytes[at] = bytes[below(state, size)]; return size;
    case 4: bytes[at] = (uint8_t)below(state, 256); return size;
    case 5: bytes[at] ^= 1 << below(state, 8); return size;
    default:
      if (word + 8 <= size) memcpy(bytes + word, &edges[below(state, sizeof edges / 8)], 8);
      return size;
  }
}

int main(int argc, char **argv) {
  static uint8_t seed[MAX_BYTES], bytes[MAX_BYTES + 3 * MAX_SPAN];
  insist(argc > 2);
  long count = strtol(argv[1], NULL, 10);
  uint64_t state = 1;
  for (int i = 2; i < argc; i++) {
    FILE *file = fopen(argv[i], "rb");
    if (!file) abort();
    size_t size = fread(seed, 1, sizeof seed, file);
    fclose(file);
    long before = accepted_inputs;
    LLVMFuzzerTestOneInput(seed, size);
    insist(accepted_inputs > before);  // or its mutations would test only the first check
    for (long run = 0; run < count; run++) {
      size_t length = size;
      memcpy(bytes, seed, size);
      for (size_t n = 1 + below(&state, 3); n; n--) length = mutate(bytes, length, &state);
      LLVMFuzzerTestOneInput(bytes, length);
    }
    printf("%s: %ld of %ld inputs were taken\n", argv[i], accepted_inputs - before, count + 1);
  }
  return 0;
}
