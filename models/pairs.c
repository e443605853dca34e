// The geom pairs that may collide, after MuJoCo's filters, sorted by pair type.
//
// A small model lists them all. A large one lists only explicit pairs, those with a plane, and
// those of two posed geoms if they are few; engine/collision/near_pairs.h finds the rest.
#include <stdlib.h>

#include "models/model.h"
#include "models/mujoco_enums.h"
#include "models/pair_filter.h"

#define MAX_CANDIDATES (1 << 24)
#define MANY_PAIRS 4096  // below this, testing every pair costs less than the rest of a step
#define MANY_STATIC 64   // static geoms: from two per lane on, a BVH costs less
#define LEAST_NEAR 256   // room for near pairs
#define NEAR_PER_GEOM 3  // and more for each collider: half of its six neighbours in a pile

static int rising(const void *a, const void *b) {
  uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
  return (x > y) - (x < y);
}

static void build_signatures(ts_builder *b) {
  const ts_compiled *mj = b->mj;
  b->m->nexclude = (int)mj->nexclude;
  uint32_t *excludes = TS_NEW_TABLE(b, exclude_signature, mj->nexclude);
  uint32_t *pairs = TS_NEW_TABLE(b, pair_signature, mj->npair);
  for (int i = 0; i < mj->nexclude; i++) excludes[i] = (uint32_t)mj->exclude_signature[i];
  for (int p = 0; p < mj->npair; p++) pairs[p] = ts_signature(mj->pair_geom1[p], mj->pair_geom2[p]);
  qsort(excludes, (size_t)mj->nexclude, sizeof *excludes, rising);
  qsort(pairs, (size_t)mj->npair, sizeof *pairs, rising);
}

static void build_filters(ts_builder *b) {
  const ts_compiled *mj = b->mj;
  uint8_t *pair_type = TS_NEW_TABLE(b, geom_pair_type, TS_NGEOM_TYPE * TS_NGEOM_TYPE);
  for (int i = 0; i < TS_NGEOM_TYPE * TS_NGEOM_TYPE; i++) {
    int type1 = i / TS_NGEOM_TYPE, type2 = i % TS_NGEOM_TYPE;
    ts_pair_kind kind = ts_pair_kind_of(ts_imin(type1, type2), ts_imax(type1, type2));
    pair_type[i] = (uint8_t)(kind.contacts ? kind.pair_type : TS_NPAIR_TYPE);
  }
  // A welded body's id is that of one of its geoms, plus 1, since geom ids fit 16 bits and body ids
  // may not.
  uint16_t *name = ts_scratch(b, (size_t)mj->nbody, sizeof *name);
  for (int g = 0; g < mj->ngeom; g++) name[mj->body_weldid[mj->geom_bodyid[g]]] = (uint16_t)(g + 1);
  ts_geom_filter *filters = TS_NEW_TABLE(b, geom_filter, mj->ngeom);
  for (int g = 0; ts_enabled(b, mjDSBL_CONTACT | mjDSBL_CONSTRAINT) && g < mj->ngeom; g++) {
    int weld = mj->body_weldid[mj->geom_bodyid[g]];
    int parent = mj->body_weldid[mj->body_parentid[weld]];
    if (!parent || !ts_enabled(b, mjDSBL_FILTERPARENT)) parent = weld;
    filters[g] = (ts_geom_filter){
        mj->geom_contype[g], mj->geom_conaffinity[g],    name[weld],
        name[parent],        (uint16_t)mj->geom_type[g], mj->body_dofnum[weld] > 0};
  }
  build_signatures(b);
}

bool ts_collides(const ts_compiled *mj, int geom) {
  return mj->geom_contype[geom] || mj->geom_conaffinity[geom];
}

bool ts_is_collider(const ts_builder *b, int geom) {
  return ts_collides(b->mj, geom) && !ts_is_static(b->m, geom) &&
         b->m->geom_type[geom] != TS_GEOM_PLANE;
}

// The pairs that pass the filters and have a geom that dofs move, counted up to MANY_PAIRS.
static int count_pairs(const ts_builder *b, bool only_colliders) {
  const ts_tables *m = b->m;
  int count = 0;
  for (int g1 = 0; g1 < m->ngeom && count < MANY_PAIRS; g1++) {
    if (!m->geom_filter[g1].moves || !ts_collides(b->mj, g1)) continue;
    for (int g2 = 0; g2 < m->ngeom; g2++) {
      if (m->geom_filter[g2].moves && g2 <= g1) continue;
      count += (!only_colliders || ts_is_collider(b, g2)) && ts_passes_filters(m, g1, g2);
    }
  }
  return count;
}

static void choose_broad_phase(ts_builder *b) {
  ts_tables *m = b->m;
  m->nposed = m->ngeom_row = m->ngeom;
  int fixed = 0;
  for (int g = 0; g < m->ngeom; g++) fixed += ts_could_be_static(b->mj, g);
  if (fixed < MANY_STATIC && count_pairs(b, false) < MANY_PAIRS) return;
  ts_build_statics(b);
  for (int g = 0; g < m->ngeom; g++) m->ncollider += ts_is_collider(b, g);
  m->nnear = ts_pad4(LEAST_NEAR + NEAR_PER_GEOM * m->ncollider);
  m->opt.sweep = count_pairs(b, true) >= MANY_PAIRS;
  ts_name_feature(b, m->opt.sweep, "sweep and prune", 0);
  m->features |= TS_FEATURE_RARE;
}

// Whether a step's broad phase searches for the pair of this collider and another geom, so that it
// is not listed.
static bool is_found(const ts_builder *b, int collider, int other) {
  return ts_is_static(b->m, other) ||
         (b->m->opt.sweep && other > collider && ts_is_collider(b, other));
}

bool ts_next_pair(const ts_builder *b, ts_pair_walk *walk) {
  const ts_tables *m = b->m;
  while (walk->listed < m->ncandidate) {
    walk->pair = m->candidate[walk->listed++];
    if (!walk->pair.part) return true;
  }
  for (; m->nnear && walk->collider < m->ngeom; walk->collider++, walk->other = 0) {
    int own = walk->collider;
    if (!ts_is_collider(b, own)) continue;
    while (walk->other < m->ngeom) {
      int other = walk->other++;
      if (!is_found(b, own, other) || !ts_passes_filters(m, own, other)) continue;
      ts_pair pair = ts_pair_of(m, ts_imin(own, other), ts_imax(own, other), -1);
      walk->pair = ts_filtered_pair(m, pair.geom1, pair.geom2);
      return true;
    }
  }
  return false;
}

typedef struct {
  ts_pair *list;  // NULL while counting
  int next[TS_NPAIR_TYPE];
} listing;

static void add_pair(ts_builder *b, listing *out, int g1, int g2, int explicit_id) {
  const int *type = b->m->geom_type;
  ts_pair pair = ts_pair_of(b->m, g1, g2, explicit_id);
  ts_pair_kind kind = ts_pair_kind_of(type[pair.geom1], type[pair.geom2]);
  if (kind.contacts == 0) return;
  if (out->next[kind.pair_type] > MAX_CANDIDATES) {
    ts_stop(b, TS_UNSUPPORTED, "over %d geom pairs can collide; narrow contype and conaffinity",
            MAX_CANDIDATES);
  }
  for (; pair.part < kind.parts; pair.part++) {
    if (out->list) out->list[out->next[kind.pair_type]] = pair;
    out->next[kind.pair_type]++;
  }
}

// An explicit pair passes no filter, and takes the place of the pair that the filters would give.
static void list_pairs(ts_builder *b, listing *out) {
  const ts_compiled *mj = b->mj;
  if (!ts_enabled(b, mjDSBL_CONTACT | mjDSBL_CONSTRAINT)) return;
  const ts_tables *m = b->m;
  int *posed = ts_scratch(b, (size_t)m->nposed, sizeof *posed), nposed = 0;
  int *planes = ts_scratch(b, (size_t)m->nposed, sizeof *planes), nplane = 0;
  for (int g = 0; g < m->ngeom; g++) {
    if (ts_is_static(m, g) || !ts_collides(mj, g)) continue;
    posed[nposed++] = g;
    if (m->geom_type[g] == TS_GEOM_PLANE) planes[nplane++] = g;
  }
  for (int g1 = 0; g1 < m->ngeom; g1++) {
    for (int p = 0; p < mj->npair; p++) {
      if (ts_imin(mj->pair_geom1[p], mj->pair_geom2[p]) != g1) continue;
      add_pair(b, out, mj->pair_geom1[p], mj->pair_geom2[p], p);
    }
    if (ts_is_static(m, g1) || !ts_collides(mj, g1)) continue;
    bool swept = m->opt.sweep && ts_is_collider(b, g1);
    for (int i = 0; i < (swept ? nplane : nposed); i++) {
      int g2 = swept ? planes[i] : posed[i];
      if (g2 > g1 && ts_passes_filters(m, g1, g2)) add_pair(b, out, g1, g2, -1);
    }
  }
}

static void note_pair_types(ts_builder *b) {
  ts_tables *m = b->m;
  for (ts_pair_walk walk = {0}; ts_next_pair(b, &walk);) {
    ts_pair_kind kind =
        ts_pair_kind_of(m->geom_type[walk.pair.geom1], m->geom_type[walk.pair.geom2]);
    m->features |= kind.features;
    m->pair_types |= 1 << kind.pair_type;
    if (kind.pair_type == TS_PAIR_SOLID) m->solid_partners |= 1 << m->geom_type[walk.pair.geom1];
    m->nconvex_pair += kind.pair_type == TS_PAIR_CONVEX && m->nconvex_pair < MAX_CANDIDATES;
  }
}

static void build_cull_radii(ts_builder *b) {
  const ts_compiled *mj = b->mj;
  float *radius = TS_NEW_TABLE(b, geom_cull_radius, mj->ngeom);
  for (int g = 0; g < mj->ngeom; g++) {
    double beyond = fmax(0, mj->geom_margin[g] + mj->geom_gap[g]);
    for (int p = 0; p < mj->npair; p++) {
      if (mj->pair_geom1[p] == g) beyond = fmax(beyond, mj->pair_margin[p] + mj->pair_gap[p]);
    }
    radius[g] = (float)(1.0001 * (mj->geom_rbound[g] + beyond));  // so that rounding loses no pair
    if (mj->geom_type[g] == mjGEOM_PLANE) radius[g] = -ts_max(radius[g], TS_MINVAL);
  }
}

void ts_build_pairs(ts_builder *b) {
  ts_tables *m = b->m;
  build_filters(b);
  choose_broad_phase(b);
  listing out = {NULL, {0}};
  list_pairs(b, &out);
  for (int pair_type = 0; pair_type < TS_NPAIR_TYPE; pair_type++) {
    m->pair_type_adr[pair_type + 1] = m->pair_type_adr[pair_type] + out.next[pair_type];
    out.next[pair_type] = m->pair_type_adr[pair_type];
  }
  m->ncandidate = m->pair_type_adr[TS_NPAIR_TYPE];
  if (m->nnear && m->ncandidate > (int64_t)(65536 - m->ngeom) << 16) {  // see ts_key_candidate
    ts_stop(b, TS_UNSUPPORTED, "%d explicit pairs and pairs with planes are too many for %d geoms",
            m->ncandidate, m->ngeom);
  }
  out.list = TS_NEW_TABLE(b, candidate, m->ncandidate);
  list_pairs(b, &out);
  build_cull_radii(b);
  note_pair_types(b);
  ts_name_feature(b, m->pair_types != 0, "contacts", 0);
}
