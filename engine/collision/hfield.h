// Height fields: a contact for each triangular prism that a geom overlaps, as in MuJoCo.
//
// The work is flattened over the lanes three times: pairs give footprints, the footprints' cells
// give suspects, and suspects give contacts. Each list keeps its order, so the places where the
// team's width cuts it into batches change nothing.
#ifndef TS_ENGINE_COLLISION_HFIELD_H
#define TS_ENGINE_COLLISION_HFIELD_H

#include "engine/collision/hfield_feet.h"

#define TS_SUSPECTS_PER_LANE 4

typedef struct {
  ts_footprint *footprint;  // one for each lane
  ts_suspect *suspect;      // TS_SUSPECTS_PER_LANE for each lane
  int footprints, visits, suspects;
  int contacts;  // found so far, kept or not
} ts_ground_work;

static_assert(32 * (sizeof(ts_footprint) + TS_SUSPECTS_PER_LANE * sizeof(ts_suspect)) ==
                  sizeof(float) * TS_HFIELD_WORDS,
              "the memory plan holds a warp's lists");

// Lists footprints from near pair `next` on, while that fills the lanes well. Returns the first
// pair that is left.
TS_FN int ts_list_footprints(const ts_world *w, const ts_near *near, int next,
                             ts_ground_work *work) {
  work->footprints = work->visits = 0;
  TS_ROLLED
  while (next < near->count) {
    int left = near->count - next, room = ts_width() - work->footprints;
    if (room < left && 2 * room < ts_width()) break;
    int take = ts_imin(left, room);
    TS_SCAN (i, take) {
      ts_footprint f;
      bool over = ts_find_footprint(w, near->list[next + ts_imin(i, take - 1)], &f) && i < take;
      int place = ts_claim_one(&work->footprints, over);
      f.first_visit = ts_claim(&work->visits, over ? ts_imin(ts_visits(&f), TS_MOST_VISITS) : 0);
      if (over) work->footprint[place] = f;
    }
    next += take;
  }
  return next;
}

TS_FN int ts_footprint_of_visit(const ts_ground_work *work, int visit) {
  int low = 0;
  TS_ROLLED
  for (int span = work->footprints; span > 1; span -= span / 2) {
    if (work->footprint[low + span / 2].first_visit <= visit) low += span / 2;
  }
  return low;
}

// Adds the suspects of one round of visits, from `first` on.
TS_FN void ts_list_suspects(const ts_tables *m, int first, ts_ground_work *work) {
  TS_SCAN (i, 1) {
    int slot = ts_footprint_of_visit(work, first + i);
    const ts_footprint *f = &work->footprint[slot];
    uint32_t index = ts_visited_cell(f, first + i - f->first_visit), sides = 0;
    uint32_t row = index / (uint32_t)f->columns, column = index - row * (uint32_t)f->columns;
    if (first + i < work->visits && index < (uint32_t)f->cells) {
      ts_cell cell = ts_cell_at(m, f, (int)row, (int)column);
      sides = ts_cell_suspects(m, f, &cell);
    }
    int place = ts_claim(&work->suspects, ts_count_bits(sides));
    ts_suspect suspect = {(uint16_t)slot, sides == 2, (uint16_t)row, (uint16_t)column};
    if (sides) work->suspect[place] = suspect;
    suspect.side = 1;
    if (sides == 3) work->suspect[place + 1] = suspect;
  }
}

// How many of suspect i's contacts are among the first that its pair may have.
TS_FN int ts_within_quota(ts_ground_work *work, int i, int slot, int count) {
  int number = ts_claim(&work->contacts, count);
  int *first = &work->footprint[slot].first_contact;
  bool leads = i < work->suspects && (i == 0 || work->suspect[i - 1].slot != slot);
  if (leads && *first < 0) *first = number;
  ts_barrier();
  return ts_imax(0, ts_imin(count, TS_HFIELD_CONTACTS - (number - *first)));
}

// From a prism's coordinates, in which the geom is at `centre`.
TS_FN ts_contact ts_prism_to_world(const ts_world *w, ts_pair pair, ts_vec3 centre,
                                   ts_contact contact) {
  ts_quat turn = ts_geom_xquat(w, pair.geom1);
  ts_vec3 arm = ts_rotate(turn, ts_sub(contact.pos, centre));
  return ts_plain_contact(contact.dist, ts_add(ts_xyz(ts_geom_ball(w, pair.geom2)), arm),
                          ts_rotate(turn, contact.normal));
}

TS_FN void ts_try_suspects(const ts_world *w, ts_sink *sink, ts_ground_work *work) {
  const ts_tables *m = w->m;
  TS_SCAN (i, work->suspects) {
    ts_suspect suspect = work->suspect[ts_imin(i, work->suspects - 1)];
    const ts_footprint *f = &work->footprint[suspect.slot];
    ts_pair pair = ts_candidate_pair(m, f->candidate);
    int type = m->geom_type[pair.geom2];
    bool real = i < work->suspects, rounded = type <= TS_GEOM_CAPSULE;
    ts_round round = f->round;
    ts_field_prism prism = ts_prism_at(m, f, suspect, &round.centre);
    ts_contact contact = ts_plain_contact(0.0f, round.centre, round.axis);
    bool touches = real && rounded && ts_prism_round(&prism, &round, &contact);
    if (ts_has(m, TS_FEATURE_CONVEX)) {
      touches |= ts_prism_convex(w, work->footprint, suspect, &prism, round.centre,
                                 real && !rounded, &contact);
    }
    ts_vec3 up = ts_triangle_normal(prism.a, prism.b, prism.c);
    ts_feet feet = {up, up, up, up, 0, 0, INFINITY};
    if (touches && ts_dot(contact.normal, up) > 0.99f)
      ts_find_feet(&feet, w, f, type, &prism, &round, up);
    if (feet.count && contact.dist > 1.01f * feet.least_dist) touches = false;  // a foot is as deep

    int count = ts_within_quota(work, i, suspect.slot, touches + feet.count);
    int number = ts_claim(&sink->found, count);
    TS_ROLLED
    for (int k = 0; k < count; k++) {
      if (k > 0 || !touches) contact = ts_pop_foot(&feet, up, round.radius);
      ts_sink_put(w, sink, number + k, pair, ts_prism_to_world(w, pair, round.centre, contact));
    }
  }
  work->suspects = 0;
}

TS_FN void ts_collide_hfields(const ts_world *w, ts_sink *sink) {
  ts_suspect *suspects = (ts_suspect *)ts_collision_scratch(w, 0);  // the more aligned go first
  ts_footprint *footprints = (ts_footprint *)(suspects + TS_SUSPECTS_PER_LANE * ts_width());
  ts_ground_work work = {footprints, suspects, 0, 0, 0, 0};
  for (ts_near near = ts_near_begin(w, TS_FAMILY_HFIELD); ts_near_next(w, &near);) {
    TS_ROLLED
    for (int next = 0; next < near.count;) {
      next = ts_list_footprints(w, &near, next, &work);
      TS_ROLLED
      for (int visit = 0; visit < work.visits; visit += ts_width()) {
        ts_list_suspects(w->m, visit, &work);
        bool full = work.suspects > (TS_SUSPECTS_PER_LANE - 2) * ts_width();
        if (full || visit + ts_width() >= work.visits) ts_try_suspects(w, sink, &work);
      }
    }
  }
}

#endif
