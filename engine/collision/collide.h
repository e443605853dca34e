// The collision stage: every family of pairs in turn, into the world's contact fields.
#ifndef TS_ENGINE_COLLISION_COLLIDE_H
#define TS_ENGINE_COLLISION_COLLIDE_H

#include "engine/collision/convex.h"
#include "engine/collision/hfield.h"
#include "engine/collision/plane_mesh.h"
#include "engine/collision/round.h"
#include "engine/collision/solids.h"

// Every family but the last, which is that of the convex pairs.
TS_FN void ts_collide_closed_forms(const ts_world *w, ts_sink *sink) {
  ts_collide_round(w, sink);
  if (ts_has(w->m, TS_FEATURE_SOLIDS)) ts_collide_solids(w, sink);
  if (ts_has(w->m, TS_FEATURE_HFIELD)) ts_collide_hfields(w, sink);
  if (ts_has(w->m, TS_FEATURE_SOLIDS)) ts_collide_plane_mesh(w, sink);
}

TS_FN void ts_rank_by_depth(const ts_world *w, int found) {
  int count = ts_imin(found, ts_rankable(w->m));
  TS_FOR (i, count) {
    int rank = 0;
    TS_ROLLED
    for (int other = 0; other < count; other++) rank += ts_deeper(w->overflow, other, i);
    ((int *)w->overflow)[ts_rankable(w->m) + i] = rank;
  }
}

// Takes the caller's contacts. One between geoms that cannot collide gets no rows.
TS_FN int ts_adopt_contacts(const ts_world *w) {
  const ts_tables *m = w->m;
  int given = *TS_FIELD(w, ncon), count = ts_imax(0, ts_imin(given, m->nconmax));
  if (given > count) ts_flag(w, TS_FLAG_CONTACTS_FULL);
  TS_FOR (c, count) {
    int32_t *geoms = TS_FIELD(w, contact_geom) + 2 * (ptrdiff_t)c;
    ts_contact_link link = {-1, 0, 0};
    TS_ROLLED
    for (int i = 0; i < m->ncandidate; i++) {
      ts_pair pair = m->candidate[i];
      bool same = (pair.geom1 == geoms[0] && pair.geom2 == geoms[1]) ||
                  (pair.geom1 == geoms[1] && pair.geom2 == geoms[0]);
      if (same) link = ts_link_for(m, pair, TS_FIELD(w, contact_dist)[c]);
    }
    TS_FIELD(w, contact_link)[c] = link;
  }
  return count;
}

// Returns the number of contacts.
TS_FN int ts_collide(const ts_world *w) {
  if (w->given_contacts) return ts_adopt_contacts(w);
  ts_box_blocks(w);
  ts_sink sink = {0, TS_SINK_IN_ORDER};
  TS_ROLLED
  for (;; sink.pass++, sink.found = 0) {
    ts_collide_closed_forms(w, &sink);
    if (ts_has(w->m, TS_FEATURE_CONVEX)) ts_collide_convex(w, &sink);
    ts_barrier();
    if (sink.pass == TS_SINK_IN_ORDER) {
      if (sink.found <= w->m->nconmax) return sink.found;
      ts_flag(w, TS_FLAG_CONTACTS_FULL);
      ts_overflow_take(w);
    } else if (sink.pass == TS_SINK_DEPTHS) {
      ts_rank_by_depth(w, sink.found);
    } else {
      ts_overflow_give(w);
      return w->m->nconmax;
    }
  }
}

#endif
