// Height fields: the contacts of each triangular prism that a geom overlaps, as in MuJoCo.
//
// The work goes through three lists, each spread over the lanes:
//   1. Each near pair gives a footprint: the block of cells under its geom.
//   2. Each visit (one lane's cheap test of one of those cells) gives up to two near prisms.
//   3. Each near prism gives its contacts.
// Each list keeps its order, so it does not matter where the team's width cuts it into batches.
// Spheres and capsules are one pair type, and the other shapes, the solids, are another.
#ifndef TS_ENGINE_COLLISION_HFIELD_H
#define TS_ENGINE_COLLISION_HFIELD_H

#include "engine/collision/hfield_convex.h"
#include "engine/collision/hfield_round.h"
#include "engine/collision/hfield_writer.h"

typedef struct {
  ts_footprint *footprint;    // one for every two lanes
  ts_near_prism *near_prism;  // TS_PRISMS_PER_LANE for each lane
  int footprints, visits, near_prisms;
  bool solid;
  ts_hfield_writer ground;
} ts_ground_work;

// Most of a robot's geoms are well above the ground, so those pairs are dropped first.
TS_FN void ts_drop_high_geoms(const ts_world *w, ts_near *near) {
  int kept = 0;
  TS_SCAN (i, near->count) {
    int candidate = i < near->count ? near->list[i] : 0;
    bool keep = i < near->count && ts_sphere_near_ground(w, ts_candidate_pair(w->m, candidate));
    int place = ts_claim_one(&kept, keep);
    ts_warp_barrier();  // every lane has read its entry
    if (keep) near->list[place] = candidate;
  }
  near->count = kept;
}

// Lists the footprints of the near pairs from `next` on, and stops early once the list is over half
// full and the rest might not fit. Returns the first pair that is left.
TS_FN int ts_list_footprints(const ts_world *w, const ts_near *near, int next,
                             ts_ground_work *work) {
  int most = (ts_width() + 1) / 2;
  work->footprints = work->visits = 0;
  TS_ROLLED
  while (next < near->count) {
    int left = near->count - next, room = most - work->footprints;
    if (room < left && 2 * room < most) break;
    int take = ts_imin(left, room);
    TS_SCAN (i, take) {
      ts_footprint f;
      int candidate = near->list[next + ts_imin(i, take - 1)];
      bool over = ts_find_footprint(w, work->solid, candidate, &f) && i < take;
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

// Each lane makes one visit, numbered from `first` on, and adds that cell's near prisms to the
// list.
TS_FN void ts_list_prisms(const ts_tables *m, int first, ts_ground_work *work) {
  TS_SCAN (i, 1) {
    int slot = ts_footprint_of_visit(work, first + i);
    const ts_footprint *f = &work->footprint[slot];
    uint32_t index = ts_visited_cell(f, first + i - f->first_visit), sides = 0;
    uint32_t row = index / (uint32_t)f->columns, column = index - row * (uint32_t)f->columns;
    if (first + i < work->visits && index < (uint32_t)f->cells) {
      ts_cell cell = ts_cell_at(m, f, (int)row, (int)column);
      sides = ts_near_prisms_of_cell(f, work->solid, &cell);
    }
    int place = ts_claim(&work->near_prisms, ts_count_bits(sides));
    ts_near_prism near_prism = {(uint16_t)slot, sides == 2, (uint16_t)row, (uint16_t)column};
    if (sides) work->near_prism[place] = near_prism;
    near_prism.side = 1;
    if (sides == 3) work->near_prism[place + 1] = near_prism;
  }
}

// Whether near prism i is the first of its footprint in the list.
TS_FN bool ts_prism_leads(const ts_ground_work *work, int i) {
  return i < work->near_prisms &&
         (i == 0 || work->near_prism[i - 1].slot != work->near_prism[i].slot);
}

TS_FN ts_edge_contacts ts_round_near_prism(const ts_tables *m, const ts_footprint *f,
                                           ts_near_prism near_prism) {
  ts_round round = f->round;
  ts_field_prism prism = ts_prism_at(m, f, near_prism, &round.centre);
  ts_edge_contacts found = ts_round_on_prism(&prism, &round, f->margin, m->opt.multiccd);
  found.first.pos = ts_sub(found.first.pos, round.centre);
  found.second.pos = ts_sub(found.second.pos, round.centre);
  return found;
}

TS_FN void ts_try_round_prisms(const ts_world *w, ts_contact_writer *writer, ts_ground_work *work) {
  TS_SCAN (i, work->near_prisms) {
    ts_near_prism near_prism = work->near_prism[ts_imin(i, work->near_prisms - 1)];
    ts_footprint *f = &work->footprint[near_prism.slot];
    ts_edge_contacts found = ts_round_near_prism(w->m, f, near_prism);
    if (i >= work->near_prisms) found.count = 0;
    ts_write_hfield_contact(w, writer, &work->ground, f, ts_prism_leads(work, i), found);
  }
}

// A lane tests each near prism against its solid. Those that touch stay on the list.
TS_FN void ts_drop_clear_prisms(const ts_world *w, ts_ground_work *work) {
  int kept = 0;
  TS_SCAN (i, work->near_prisms) {
    ts_near_prism near_prism = {0, 0, 0, 0};
    bool keep = i < work->near_prisms;
    if (keep) {
      near_prism = work->near_prism[i];
      ts_prism_task task = ts_prism_task_of(w, &work->footprint[near_prism.slot], near_prism);
      keep = ts_solid_meets_prism(&task);
    }
    int place = ts_claim_one(&kept, keep);
    ts_warp_barrier();  // every lane has read its entry
    if (keep) work->near_prism[place] = near_prism;
  }
  work->near_prisms = kept;
}

// A warp finds each prism's contacts, up to four, and two lanes then write two each.
TS_FN void ts_try_solid_prisms(const ts_world *w, ts_contact_writer *writer, ts_ground_work *work) {
  ts_drop_clear_prisms(w, work);
  TS_ROLLED
  for (int first = 0; first < work->near_prisms; first += ts_warps()) {
    int jobs = ts_imin(work->near_prisms - first, ts_warps());
    TS_WARP_EACH (job, jobs) {
      ts_near_prism near_prism = work->near_prism[first + job];
      ts_prism_task task = ts_prism_task_of(w, &work->footprint[near_prism.slot], near_prism);
      ts_solid_on_prism(w->m, &task, ts_prism_scratch_of(w, job));
    }
    TS_SCAN (i, 2 * jobs) {
      int job = ts_imin(i / 2, jobs - 1), from = 2 * (i & 1);
      const ts_prism_scratch *done = ts_prism_scratch_of(w, job);
      int count = i < 2 * jobs ? ts_imax(0, ts_imin(done->count - from, 2)) : 0;
      ts_edge_contacts found = {count, done->point[from], done->point[from + 1]};
      bool leads = i == 2 * job && (job == 0 || ts_prism_leads(work, first + job));
      ts_write_hfield_contact(w, writer, &work->ground,
                              &work->footprint[work->near_prism[first + job].slot], leads, found);
    }
  }
}

TS_FN void ts_collide_footprints(const ts_world *w, ts_contact_writer *writer,
                                 ts_ground_work *work) {
  TS_ROLLED
  for (int visit = 0; visit < work->visits; visit += ts_width()) {
    ts_list_prisms(w->m, visit, work);
    bool full = work->near_prisms > (TS_PRISMS_PER_LANE - 2) * ts_width();
    if (!full && visit + ts_width() < work->visits) continue;
    if (work->solid) {
      ts_try_solid_prisms(w, writer, work);
    } else {
      ts_try_round_prisms(w, writer, work);
    }
    work->near_prisms = 0;
  }
}

TS_FN void ts_collide_hfields(const ts_world *w, ts_contact_writer *writer) {
  ts_vec4 *ring = (ts_vec4 *)ts_collision_scratch(w, 0);  // in order of falling alignment
  ts_near_prism *near_prisms = (ts_near_prism *)(ring + ts_ring_size());
  ts_footprint *footprints = (ts_footprint *)(near_prisms + TS_PRISMS_PER_LANE * ts_width());
  ts_ground_work work = {footprints, near_prisms, 0, 0, 0, false, {ring, 0, 0}};
  bool solids = ts_has(w->m, TS_FEATURE_CONVEX) && ts_has_pairs(w->m, TS_PAIR_HFIELD_SOLID);
  TS_ROLLED
  for (int turn = 0; turn <= solids; turn++) {
    work.solid = solids && turn;
    for (ts_near near = ts_near_begin(w, TS_PAIR_HFIELD_ROUND + turn); ts_near_next(w, &near);) {
      ts_drop_high_geoms(w, &near);
      TS_ROLLED
      for (int next = 0; next < near.count;) {
        next = ts_list_footprints(w, &near, next, &work);
        ts_collide_footprints(w, writer, &work);
      }
    }
  }
}

#endif
