// The family of convex pairs with no closed form: which lanes and warps take which step.
#ifndef TS_ENGINE_COLLISION_CONVEX_H
#define TS_ENGINE_COLLISION_CONVEX_H

#include <assert.h>

#include "engine/collision/broad.h"
#include "engine/collision/convex_contacts.h"

#define TS_CONVEX_QUEUE 128

// The team's scratch. Only as many results exist as the family has pairs.
typedef struct {
  int queue[TS_CONVEX_QUEUE];  // a ring of the candidates whose bounding boxes meet
  uint8_t overlapping[TS_CONVEX_BATCH], retrying[TS_CONVEX_BATCH];  // places in the batch
} ts_convex_lists;

static_assert(sizeof(ts_convex_lists) == sizeof(float) * TS_CONVEX_LIST_WORDS, "see plan.h");
static_assert(sizeof(ts_convex_result) == sizeof(float) * TS_CONVEX_RESULT_WORDS, "see plan.h");
static_assert(sizeof(ts_convex_scratch) == sizeof(float) * TS_CONVEX_WARP_WORDS, "see plan.h");

TS_FN ts_convex_task ts_convex_task_for(const ts_world *w, ts_pair pair) {
  return ts_convex_task_of(w->m, ts_shape_of(w, pair.geom1), ts_shape_of(w, pair.geom2),
                           ts_pair_reach(w->m, pair), w->m->opt.multiccd);
}

TS_FN ts_pair ts_queued_pair(const ts_world *w, const ts_convex_lists *lists, int place) {
  return w->m->candidate[lists->queue[place & (TS_CONVEX_QUEUE - 1)]];
}

// Collides `count` queued pairs, from `head` on.
TS_FN void ts_collide_convex_batch(const ts_world *w, ts_sink *sink, ts_convex_lists *lists,
                                   int head, int count) {
  ts_convex_result *results = (ts_convex_result *)(lists + 1);
  int overlaps = 0, retries = 0, turn = 0;
  TS_SCAN (i, count) {
    bool overlap = false, retry = false;
    if (i < count) {
      ts_convex_task task = ts_convex_task_for(w, ts_queued_pair(w, lists, head + i));
      ts_convex_search(&task, &results[i]);
      overlap = results[i].count == TS_CONVEX_OVERLAP;
      retry = results[i].retries;
    }
    int overlap_place = ts_claim_one(&overlaps, overlap),
        retry_place = ts_claim_one(&retries, retry);
    if (overlap) lists->overlapping[overlap_place] = (uint8_t)i;
    if (retry) lists->retrying[retry_place] = (uint8_t)i;
  }
  TS_ROLLED
  for (int k = 0; k < overlaps; k++) {
    TS_WARP_JOB (turn) {
      int i = lists->overlapping[k];
      ts_convex_task task = ts_convex_task_for(w, ts_queued_pair(w, lists, head + i));
      ts_convex_deepen(w->m, &task, (ts_convex_scratch *)ts_collision_scratch(w, ts_warp()),
                       &results[i]);
    }
  }
  ts_barrier();
  TS_FOR (k, retries * TS_CONVEX_CONTACTS) {
    int i = lists->retrying[k / TS_CONVEX_CONTACTS], attempt = k % TS_CONVEX_CONTACTS;
    if (results[i].count == 0) continue;
    ts_convex_task task = ts_convex_task_for(w, ts_queued_pair(w, lists, head + i));
    results[i].point[attempt] = ts_convex_retry(&task, results[i].seed, attempt);
  }
  TS_SCAN (i, count) {
    ts_pair pair = ts_queued_pair(w, lists, head + ts_imin(i, count - 1));
    int found = i < count ? results[i].count : 0;
    ts_convex_task task = ts_convex_task_for(w, pair);
    if (found > 0 && results[i].retries) found = ts_convex_sift(&task, &results[i]);
    int number = ts_claim(&sink->found, found);
    TS_ROLLED
    for (int k = 0; k < found; k++) {
      ts_sink_put(w, sink, number + k, pair, ts_convex_contact(&task, results[i].point[k]));
    }
  }
}

// Few near pairs pass the box test, so they wait in a queue until they can fill a warp.
TS_FN void ts_collide_convex(const ts_world *w, ts_sink *sink) {
  ts_convex_lists *lists = (ts_convex_lists *)ts_collision_team_scratch(w);
  ts_near near = ts_near_begin(w, TS_FAMILY_CONVEX);
  int head = 0, tail = 0, tested = 0;
  TS_ROLLED
  for (bool more = true; more || head < tail;) {
    if (!more || tail - head >= TS_CONVEX_BATCH) {
      int count = ts_imin(tail - head, TS_CONVEX_BATCH);
      ts_collide_convex_batch(w, sink, lists, head, count);
      head += count;
    } else if (tested == near.count) {
      more = ts_near_next(w, &near);
      tested = 0;
    } else {
      int count = ts_imin(near.count - tested, TS_CONVEX_QUEUE - TS_CONVEX_BATCH);
      TS_SCAN (i, count) {
        ts_convex_task task = ts_convex_task_for(w, ts_near_pair(w, &near, tested + i));
        bool meet = i < count && ts_convex_boxes_meet(&task);
        int place = ts_claim_one(&tail, meet);
        if (meet) lists->queue[place & (TS_CONVEX_QUEUE - 1)] = near.list[tested + i];
      }
      tested += count;
    }
  }
}

#endif
