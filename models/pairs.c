// The geom pairs that may collide, after MuJoCo's filters, sorted into families.
#include <mujoco/mujoco.h>
#include <stdlib.h>

#include "models/model.h"

#define MAX_CANDIDATES (1 << 24)

// Whether two solids have no closed form.
static bool needs_search(int type1, int type2) {
  return type2 == TS_GEOM_MESH || type2 == TS_GEOM_ELLIPSOID || type1 == TS_GEOM_ELLIPSOID ||
         type1 == TS_GEOM_CYLINDER || (type1 == TS_GEOM_CAPSULE && type2 == TS_GEOM_CYLINDER);
}

ts_pair_kind ts_pair_kind_of(int type1, int type2) {
  if (type2 <= TS_GEOM_HFIELD) return (ts_pair_kind){.contacts = 0};
  if (type1 != TS_GEOM_HFIELD && type2 <= TS_GEOM_CAPSULE) {
    bool two = type2 == TS_GEOM_CAPSULE && type1 != TS_GEOM_SPHERE;
    return (ts_pair_kind){TS_FAMILY_ROUND, 1, two ? 2 : 1, 0};
  }
  if (type1 == TS_GEOM_PLANE && type2 == TS_GEOM_MESH) {
    return (ts_pair_kind){TS_FAMILY_PLANE_MESH, 1, 3, TS_FEATURE_SOLIDS};
  }
  if (type1 >= TS_GEOM_SPHERE && needs_search(type1, type2)) {
    bool one = type1 == TS_GEOM_SPHERE || type1 == TS_GEOM_ELLIPSOID || type2 == TS_GEOM_ELLIPSOID;
    return (ts_pair_kind){TS_FAMILY_CONVEX, 1, one ? 1 : TS_CONVEX_CONTACTS, TS_FEATURE_CONVEX};
  }
  if (type1 == TS_GEOM_HFIELD) {
    int features = TS_FEATURE_HFIELD | (type2 > TS_GEOM_CAPSULE ? TS_FEATURE_CONVEX : 0);
    return (ts_pair_kind){TS_FAMILY_HFIELD, 1, TS_HFIELD_CONTACTS, features};
  }
  if (type1 == TS_GEOM_BOX) return (ts_pair_kind){TS_FAMILY_BOXES, 1, 8, TS_FEATURE_SOLIDS};
  if (type1 == TS_GEOM_PLANE && type2 != TS_GEOM_ELLIPSOID) {
    return (ts_pair_kind){TS_FAMILY_SOLID, 2, 4, TS_FEATURE_SOLIDS};
  }
  return (ts_pair_kind){TS_FAMILY_SOLID, 1, type1 == TS_GEOM_CAPSULE ? 2 : 1, TS_FEATURE_SOLIDS};
}

static bool excluded(const mjModel *mj, int body1, int body2) {
  int signature = (int)((unsigned)ts_imin(body1, body2) << 16) + ts_imax(body1, body2);
  for (int i = 0; i < mj->nexclude; i++) {
    if (mj->exclude_signature[i] == signature) return true;
  }
  return false;
}

bool ts_passes_filters(const ts_builder *b, int g1, int g2) {
  const mjModel *mj = b->mj;
  if (!(mj->geom_contype[g1] & mj->geom_conaffinity[g2]) &&
      !(mj->geom_contype[g2] & mj->geom_conaffinity[g1])) {
    return false;
  }
  int body1 = mj->geom_bodyid[g1], body2 = mj->geom_bodyid[g2];
  int weld1 = mj->body_weldid[body1], weld2 = mj->body_weldid[body2];
  if (weld1 == weld2 || (mj->body_dofnum[weld1] == 0 && mj->body_dofnum[weld2] == 0)) return false;
  bool related = weld1 && weld2 &&
                 (weld1 == mj->body_weldid[mj->body_parentid[weld2]] ||
                  weld2 == mj->body_weldid[mj->body_parentid[weld1]]);
  if (related && ts_enabled(b, mjDSBL_FILTERPARENT)) return false;
  return !excluded(mj, body1, body2);
}

typedef struct {
  ts_pair *list;  // NULL while counting
  int next[TS_NFAMILY];
} listing;

static void add_pair(ts_builder *b, listing *out, int g1, int g2, int explicit_id) {
  const int *type = b->m->geom_type;
  bool swap = type[g1] > type[g2];
  ts_pair pair = {(uint16_t)(swap ? g2 : g1), (uint16_t)(swap ? g1 : g2), (int16_t)explicit_id, 0};
  ts_pair_kind kind = ts_pair_kind_of(type[pair.geom1], type[pair.geom2]);
  if (kind.contacts == 0) return;
  if (out->next[kind.family] > MAX_CANDIDATES) {
    ts_stop(b, TS_UNSUPPORTED, "over %d geom pairs can collide; narrow contype and conaffinity",
            MAX_CANDIDATES);
  }
  for (; pair.part < kind.parts; pair.part++) {
    if (out->list) out->list[out->next[kind.family]] = pair;
    out->next[kind.family]++;
  }
  b->m->features |= kind.features;
}

// An explicit pair passes no filter, and takes the place of the pair that the filters would give.
static void list_pairs(ts_builder *b, listing *out) {
  const mjModel *mj = b->mj;
  if (!ts_enabled(b, mjDSBL_CONTACT | mjDSBL_CONSTRAINT)) return;
  int *listed_with = ts_scratch(b, (size_t)mj->ngeom, sizeof *listed_with);
  for (int g1 = 0; g1 < mj->ngeom; g1++) {
    for (int p = 0; p < mj->npair; p++) {
      if (ts_imin(mj->pair_geom1[p], mj->pair_geom2[p]) != g1) continue;
      add_pair(b, out, mj->pair_geom1[p], mj->pair_geom2[p], p);
      listed_with[ts_imax(mj->pair_geom1[p], mj->pair_geom2[p])] = g1 + 1;
    }
    if (!mj->geom_contype[g1] && !mj->geom_conaffinity[g1]) continue;
    for (int g2 = g1 + 1; g2 < mj->ngeom; g2++) {
      if (listed_with[g2] != g1 + 1 && ts_passes_filters(b, g1, g2)) add_pair(b, out, g1, g2, -1);
    }
  }
}

static void build_reach(ts_builder *b) {
  const mjModel *mj = b->mj;
  float *reach = TS_NEW_TABLE(b, geom_reach, mj->ngeom);
  for (int g = 0; g < mj->ngeom; g++) {
    double beyond = fmax(0, mj->geom_margin[g] + mj->geom_gap[g]);
    for (int p = 0; p < mj->npair; p++) {
      if (mj->pair_geom1[p] == g) beyond = fmax(beyond, mj->pair_margin[p] + mj->pair_gap[p]);
    }
    reach[g] = (float)(1.0001 * (mj->geom_rbound[g] + beyond));  // so that rounding loses no pair
    if (mj->geom_type[g] == mjGEOM_PLANE) reach[g] = -ts_max(reach[g], TS_MINVAL);
  }
}

void ts_build_pairs(ts_builder *b) {
  ts_tables *m = b->m;
  listing out = {NULL, {0}};
  list_pairs(b, &out);
  for (int family = 0; family < TS_NFAMILY; family++) {
    m->family_adr[family + 1] = m->family_adr[family] + out.next[family];
    out.next[family] = m->family_adr[family];
  }
  m->ncandidate = m->family_adr[TS_NFAMILY];
  out.list = TS_NEW_TABLE(b, candidate, m->ncandidate);
  list_pairs(b, &out);
  build_reach(b);
  ts_name_feature(b, m->ncandidate > 0, "contacts", 0);
}
