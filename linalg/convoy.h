// Keeps the teams of one SM that are in the same loop together, so that one fetch of an instruction
// serves them all. It changes when work is done and nothing else, and a CPU has no use for it.
//
// A convoy is one word: a byte that counts its members, a byte for those that wait at the gate, and
// a count of the gate's openings. NULL stands for travelling alone.
#ifndef TS_LINALG_CONVOY_H
#define TS_LINALG_CONVOY_H

#include "linalg/team.h"

typedef unsigned *ts_convoy;

#if defined(__CUDACC__) && !defined(TS_EMULATED_GPU)

enum { TS_CONVOY_MEMBER = 1, TS_CONVOY_WAITING = 1 << 8, TS_CONVOY_OPENING = 1 << 16 };

// Looks at the gate before a team goes on regardless, so that none depends on another's progress.
#define TS_CONVOY_PATIENCE 1024

TS_FN void ts_convoy_join(ts_convoy convoy) {
  if (convoy && ts_lane() == 0) atomicAdd(convoy, TS_CONVOY_MEMBER);
}

TS_FN void ts_convoy_leave(ts_convoy convoy) {
  if (convoy && ts_lane() == 0) atomicSub(convoy, TS_CONVOY_MEMBER);
}

// Whoever finds all the members waiting, and `guests` more, opens it.
TS_FN bool ts_gate_is_shut(ts_convoy convoy, unsigned guests, unsigned ticket, unsigned now) {
  if ((now ^ ticket) >= TS_CONVOY_OPENING) return false;
  if ((now >> 8 & 255) < (now & 255) + guests) return true;
  atomicAdd(convoy, TS_CONVOY_OPENING);
  return false;
}

// Returns the team's ticket, in its first lane.
TS_FN unsigned ts_gate_arrive(ts_convoy convoy) {
  return ts_lane() == 0 ? atomicAdd(convoy, TS_CONVOY_WAITING) + TS_CONVOY_WAITING : 0;
}

TS_FN void ts_gate_pass(ts_convoy convoy, unsigned guests, unsigned ticket) {
  bool leads = ts_lane() == 0;
  unsigned now = ticket;
  TS_ROLLED
  for (int looks = 0; looks < TS_CONVOY_PATIENCE; looks++) {
    if (!ts_any_lane(leads && ts_gate_is_shut(convoy, guests, ticket, now))) break;
    if (leads) now = *(volatile unsigned *)convoy;
  }
  if (leads) atomicSub(convoy, TS_CONVOY_WAITING);
}

TS_FN void ts_convoy_gather(ts_convoy convoy) {
  if (convoy) ts_gate_pass(convoy, 0, ts_gate_arrive(convoy));
}

#else

TS_FN void ts_convoy_join(ts_convoy convoy) { (void)convoy; }
TS_FN void ts_convoy_leave(ts_convoy convoy) { (void)convoy; }
TS_FN void ts_convoy_gather(ts_convoy convoy) { (void)convoy; }

#endif

#endif
