// The tiled Cholesky: its factor, its fused solve and its rank-1 updates.
#include "linalg/cholesky.h"
#include "tests/harness.h"

#define MAX_TILES 4
#define MAX_N (MAX_TILES * TS_TILE)

// Tile sizes, and which tiles below the diagonal are non-zero before fill-in, as bits 4 k + j.
typedef struct {
  int sizes[MAX_TILES];
  int coupled;
} layout;

static const layout layouts[] = {
    {{1}, 0},
    {{3}, 0},
    {{9}, 0},
    {{16}, 0},
    {{17}, 0},
    {{27}, 0},
    {{32}, 0},
    {{32, 3}, 0x10},
    {{27, 27, 27}, 0},
    {{6, 28, 28}, 0x110},
    {{28, 28, 6}, 0x300},
    {{32, 32, 32, 5}, 0x7310},
};

typedef struct {
  ts_span span[MAX_TILES];
  _Alignas(16) int pattern[MAX_TILES * MAX_TILES + 4 * MAX_TILES + 4];
  int tile_of[MAX_N];
  double dense[MAX_N][MAX_N];
  _Alignas(16) float data[MAX_N * MAX_N];
  float scratch[2 * MAX_N + 1];
  ts_tiled tiled;
} matrix;

// NULL for an entry in a zero tile. Needs j <= i.
static float *entry(const matrix *a, int i, int j) {
  int k = a->tile_of[i], l = a->tile_of[j], row = i - a->span[k].first;
  if (ts_tiled_address(&a->tiled, k, l) < 0) return NULL;
  return ts_tiled_tile(&a->tiled, k, l) + j - a->span[l].first +
         (k == l ? ts_tile_row(row) : row * ts_pad4(a->span[l].size));
}

// A vector over two tiles that may touch, half of it zeros, as a contact's row is.
static void draw_row(const matrix *a, const layout *shape, uint64_t *seed, float *v) {
  int k, j;
  do {
    k = (int)uniform(seed, 0, a->tiled.ntile);
    j = (int)uniform(seed, 0, k + 1);
  } while (j != k && !(shape->coupled >> (4 * k + j) & 1));
  for (int i = 0; i < a->tiled.n; i++) {
    bool used = (a->tile_of[i] == k || a->tile_of[i] == j) && uniform(seed, 0, 1) < 0.6;
    v[i] = used ? (float)uniform(seed, -1, 1) : 0.0f;
  }
}

static void add_outer(matrix *a, const float *v, double scale) {
  for (int i = 0; i < a->tiled.n; i++) {
    for (int j = 0; j < a->tiled.n; j++) a->dense[i][j] += scale * (double)v[i] * (double)v[j];
  }
}

static void load_tiles(matrix *a) {
  ts_tiled_clear(&a->tiled);
  for (int i = 0; i < a->tiled.n; i++) {
    for (int j = 0; j <= i; j++) {
      if (a->dense[i][j] != 0) *entry(a, i, j) = (float)a->dense[i][j];
    }
  }
}

// The identity plus random rows, so the condition number is in the tens.
static void draw_matrix(matrix *a, const layout *shape, uint64_t seed) {
  memset(a, 0, sizeof *a);
  int n = 0, ntile = 0;
  for (; ntile < MAX_TILES && shape->sizes[ntile]; ntile++) {
    a->span[ntile] = (ts_span){n, shape->sizes[ntile]};
    for (int i = 0; i < shape->sizes[ntile]; i++) a->tile_of[n++] = ntile;
  }
  for (int k = 0; k < ntile; k++) {
    for (int j = 0; j < ntile; j++) {
      bool wanted = j == k || shape->coupled >> (4 * k + j) & 1;
      a->pattern[k * ntile + j] = wanted ? TS_TILE_WANTED : TS_TILE_ZERO;
    }
  }
  ts_pattern_complete(a->pattern, a->span, ntile, 0);
  a->tiled = (ts_tiled){n, ntile, a->span, a->pattern, a->data, false};
  for (int i = 0; i < n; i++) {
    float v[MAX_N];
    a->dense[i][i] += 1;
    draw_row(a, shape, &seed, v);
    add_outer(a, v, 1);
  }
  load_tiles(a);
}

static void factor(matrix *a) {
  float unused[MAX_N] = {0};
  ts_cholesky_factor(&a->tiled, unused, a->scratch);
}

static double lower(const matrix *a, int i, int j) {
  return i == j ? 1 : entry(a, i, j) ? (double)*entry(a, i, j) : 0;
}

static matrix first, second;

START_TEST(the_factor_multiplies_back) {
  draw_matrix(&first, &layouts[_i], 1);
  factor(&first);
  double worst = 0;
  for (int i = 0; i < first.tiled.n; i++) {
    for (int j = 0; j <= i; j++) {
      double sum = 0;
      for (int k = i; k < first.tiled.n; k++) {
        sum += lower(&first, k, i) * lower(&first, k, j) / (double)*entry(&first, k, k);
      }
      worst =
          fmax(worst, fabs(sum - first.dense[i][j]) / sqrt(first.dense[i][i] * first.dense[j][j]));
    }
  }
  ck_assert_double_lt(worst, 1e-6);  // a few roundings, whatever the condition
}
END_TEST

START_TEST(the_fused_pass_equals_factor_then_solve) {
  uint64_t seed = 2;
  draw_matrix(&first, &layouts[_i], seed);
  draw_matrix(&second, &layouts[_i], seed);
  int n = first.tiled.n;
  float b[MAX_N], fused[MAX_N] = {0}, separate[MAX_N] = {0};
  for (int i = 0; i < n; i++) fused[i] = separate[i] = b[i] = (float)uniform(&seed, -1, 1);
  ts_cholesky_factor_solve(&first.tiled, fused, first.scratch);
  factor(&second);
  ts_cholesky_solve(&second.tiled, separate);
  ck_assert_mem_eq(fused, separate, sizeof(float) * (size_t)n);
  ck_assert_mem_eq(first.data, second.data, sizeof first.data);  // so L was written back
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += first.dense[i][j] * (double)fused[j];
    ck_assert_double_eq_tol(sum, (double)b[i], 1e-5);
  }
}
END_TEST

START_TEST(updates_and_downdates_match_a_fresh_factor) {
  uint64_t seed = 3;
  draw_matrix(&first, &layouts[_i], seed);
  draw_matrix(&second, &layouts[_i], seed);
  factor(&first);
  float rows[8][MAX_N], v[MAX_N];
  for (int r = 0; r < 8; r++) draw_row(&first, &layouts[_i], &seed, rows[r]);
  for (int change = 0; change < 12; change++) {  // adds eight rows, and takes four of them out
    float scale = change < 8 ? 5.0f : -5.0f;
    memcpy(v, rows[change % 8], sizeof v);
    add_outer(&second, v, (double)scale);
    ck_assert(ts_cholesky_update(&first.tiled, v, scale, first.scratch));
  }
  for (int i = 0; i < second.tiled.n; i++) {
    for (int j = 0; j <= i; j++) {
      if (!entry(&second, i, j)) second.dense[i][j] = 0;
    }
  }
  load_tiles(&second);
  factor(&second);
  double worst = 0;
  for (int i = 0; i < first.tiled.n; i++) {
    for (int j = 0; j <= i; j++) {
      if (entry(&first, i, j))
        worst = fmax(worst, fabs((double)(*entry(&first, i, j) - *entry(&second, i, j))));
    }
  }
  ck_assert_double_lt(worst, 2e-5);  // each downdate magnifies rounding by about ten
}
END_TEST

START_TEST(a_downdate_that_loses_its_pivot_says_so) {
  draw_matrix(&first, &layouts[_i], 4);
  factor(&first);
  float v[MAX_N] = {1.0f};
  ck_assert(!ts_cholesky_update(&first.tiled, v, -1.01f * (float)first.dense[0][0], first.scratch));
}
END_TEST

START_TEST(separate_trees_store_and_wait_for_nothing) {
  draw_matrix(&first, &(layout){{27, 27, 27}, 0}, 5);
  ck_assert_int_eq(ts_tiled_words(&first.tiled), 3 * ts_tile_words(27));
  ck_assert_int_eq(ts_tiled_levels(&first.tiled), 1);
  draw_matrix(&first, &(layout){{28, 28, 6}, 0x300}, 5);
  ck_assert_int_ge(ts_tiled_address(&first.tiled, 1, 0), 0);  // filled in through the third
  ck_assert_int_eq(ts_tiled_levels(&first.tiled), 3);
}
END_TEST

// A stiff row swamps the identity, so in float32 the matrix is singular.
START_TEST(a_swamped_pivot_is_floored_by_its_diagonal) {
  _Alignas(16) float tile[20] = {1e12f, 0, 0, 0, 1e12f, 1e12f};
  float x[2] = {1.0f, -1.0f}, scratch[2];
  ts_cholesky_factor_solve(&(ts_tiled){2, 1, NULL, NULL, tile, true}, x, scratch);
  ck_assert(fabsf(tile[0] * TS_PIVOT_FLOOR * 1e12f - 1.0f) < 1e-6f);
  ck_assert(x[0] > 0 && x[0] < 1 && x[1] < 0);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("cholesky");
  tcase_add_loop_test(tests, the_factor_multiplies_back, 0, COUNT(layouts));
  tcase_add_loop_test(tests, the_fused_pass_equals_factor_then_solve, 0, COUNT(layouts));
  tcase_add_loop_test(tests, updates_and_downdates_match_a_fresh_factor, 0, COUNT(layouts));
  tcase_add_loop_test(tests, a_downdate_that_loses_its_pivot_says_so, 0, COUNT(layouts));
  tcase_add_test(tests, separate_trees_store_and_wait_for_nothing);
  tcase_add_test(tests, a_swamped_pivot_is_floored_by_its_diagonal);
  return run_tests(tests);
}
