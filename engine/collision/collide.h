// The collision stage: runs each pair type in turn, and fills the world's contact fields.
#ifndef TS_ENGINE_COLLISION_COLLIDE_H
#define TS_ENGINE_COLLISION_COLLIDE_H

#include "engine/collision/convex.h"
#include "engine/collision/hfield.h"
#include "engine/collision/plane_mesh.h"
#include "engine/collision/round.h"
#include "engine/collision/solids.h"
#include "engine/collision/speculative.h"

// Every pair type but the last, TS_PAIR_CONVEX.
TS_FN void ts_collide_closed_forms(const ts_world *w, ts_contact_writer *writer) {
  bool solids = ts_has(w->m, TS_FEATURE_SOLIDS);
  if (ts_has_pairs(w->m, TS_PAIR_ROUND)) ts_collide_round(w, writer);
  if (solids && ts_has_pairs(w->m, TS_PAIR_SOLID)) ts_collide_solids(w, writer);
  if (solids && ts_has_pairs(w->m, TS_PAIR_BOXES)) ts_collide_boxes(w, writer);
  if (ts_has(w->m, TS_FEATURE_HFIELD)) ts_collide_hfields(w, writer);
  if (solids && ts_has_pairs(w->m, TS_PAIR_PLANE_MESH)) ts_collide_plane_mesh(w, writer);
}

TS_FN void ts_collide_pairs(const ts_world *w, ts_contact_writer *writer) {
  uint64_t from = 0;
  TS_ROLLED
  for (bool more = true; more;) {
    more = ts_find_near_pairs(w, &from);
    ts_collide_closed_forms(w, writer);
    if (ts_has(w->m, TS_FEATURE_CONVEX)) ts_collide_convex(w, writer);
  }
  if (ts_speculates(w->m)) ts_collide_speculatively(w, writer);
}

// For a contact that the caller gave. One beyond the pair's cutoff can only be speculative, so it
// gets constraint rows if the model has such contacts.
TS_FN ts_contact_link ts_given_link(const ts_world *w, ts_pair pair, float dist) {
  const ts_tables *m = w->m;
  return ts_link_for(w, pair, ts_speculates(m) && dist > ts_cutoff_of(w, pair) ? -INFINITY : dist);
}

// Takes the caller's contacts. One between geoms that cannot collide gets no rows.
TS_FN int ts_adopt_contacts(const ts_world *w) {
  const ts_tables *m = w->m;
  int given = *TS_FIELD(w, ncon), count = ts_imax(0, ts_imin(given, m->nconmax));
  if (given > count) ts_flag_full(w, TS_FLAG_CONTACTS_FULL, TS_FIELD(w, nconmax_needed), given);
  TS_FOR (c, count) {
    int32_t *geoms = TS_FIELD(w, contact_geom) + 2 * (ptrdiff_t)c;
    ts_contact_link link = {-1, 0, 0};
    int lower = ts_imin(geoms[0], geoms[1]), higher = ts_imax(geoms[0], geoms[1]);
    if (ts_finds_pairs(m) && lower >= 0 && higher < m->ngeom && ts_passes_filters(m, lower, higher))
      link = ts_given_link(w, ts_filtered_pair(m, lower, higher), TS_FIELD(w, contact_dist)[c]);
    TS_ROLLED
    for (int i = 0; i < m->ncandidate; i++) {
      ts_pair pair = m->candidate[i];
      bool same = (pair.geom1 == geoms[0] && pair.geom2 == geoms[1]) ||
                  (pair.geom1 == geoms[1] && pair.geom2 == geoms[0]);
      if (same) link = ts_given_link(w, pair, TS_FIELD(w, contact_dist)[c]);
    }
    TS_FIELD(w, contact_link)[c] = link;
    if (ts_uses_float64(m)) ((ts_vec3 *)TS_FIELD(w, contact_low))[c] = ts_zero3();
  }
  return count;
}

// Returns the number of contacts. If there are more than nconmax, it keeps the deepest, by the
// further passes that deepest.h describes.
TS_FN int ts_collide(const ts_world *w) {
  if (w->given_contacts) return ts_adopt_contacts(w);
  ts_contact_writer writer = {0, TS_WRITE_IN_ORDER};
  TS_ROLLED
  for (int first = 0;; writer.found = -first) {  // the window starts at contact `first`
    ts_collide_pairs(w, &writer);
    ts_barrier();
    if (writer.pass == TS_WRITE_IN_ORDER) {
      if (writer.found <= w->m->nconmax) return writer.found;
      ts_flag_full(w, TS_FLAG_CONTACTS_FULL, TS_FIELD(w, nconmax_needed), writer.found);
      ts_overflow_take(w);
      writer.pass = TS_WRITE_DEPTHS;
      continue;
    }
    int window = w->m->plan.rank_window;
    if (writer.pass == TS_WRITE_DEPTHS) ts_merge_window(w, first, ts_imin(writer.found, window));
    if (writer.found > window) {
      first += window;
    } else if (writer.pass == TS_WRITE_DEPTHS) {
      first = 0;
      writer.pass = TS_WRITE_BY_RANK;
    } else {
      ts_overflow_give(w);
      return w->m->nconmax;
    }
    if (writer.pass == TS_WRITE_BY_RANK) ts_place_window(w, first);
  }
}

#endif
