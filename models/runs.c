// For a model with very many pairs, groups them into runs that the broad phase can reject whole.
#include "models/model.h"

// Below this, testing every pair costs less than the rest of a step.
#define MANY_CANDIDATES 4096
#define LONGEST_RUN (2 * TS_GEOM_BLOCK)  // a pair may be listed in two parts

// Counts the runs, and stores them if there is a place for them.
static int list_runs(ts_tables *m, ts_run *runs) {
  int count = 0;
  for (int family = 0; family < TS_NFAMILY; family++) {
    ts_run run = {.count = 0};
    for (int i = m->family_adr[family]; i < m->family_adr[family + 1]; i++) {
      ts_pair pair = m->candidate[i];
      int geom = ts_imin(pair.geom1, pair.geom2),
          block = ts_imax(pair.geom1, pair.geom2) / TS_GEOM_BLOCK;
      if (!run.count || run.count == LONGEST_RUN || run.geom != geom || run.block != block) {
        run = (ts_run){geom, block, i, 0};
        count++;
      }
      run.count++;
      if (runs) runs[count - 1] = run;
    }
    m->family_run_adr[family + 1] = count;
  }
  return count;
}

void ts_build_runs(ts_builder *b) {
  ts_tables *m = b->m;
  if (m->ncandidate < MANY_CANDIDATES) return;
  m->nblock = (m->ngeom + TS_GEOM_BLOCK - 1) / TS_GEOM_BLOCK;
  list_runs(m, TS_NEW_TABLE(b, run, list_runs(m, NULL)));
  ts_name_feature(b, true, "two-level broad phase", TS_FEATURE_RARE);
}
