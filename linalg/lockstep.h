// Keeps the teams of one GPU block at the same place in the code, so that one fetch of an
// instruction serves them all. It changes when work is done and nothing else.
//
// Teams go round their loops different numbers of times, and a world can drop out of its step. So
// they meet at a barrier that counts votes: a team about to iterate votes with all its 32 lanes,
// one that waits between stages with a single lane, and one that has finished with none. A team
// that holds a lock must not come here.
#ifndef TS_LINALG_LOCKSTEP_H
#define TS_LINALG_LOCKSTEP_H

#include "linalg/team.h"

// Where a step's teams can meet.
enum { TS_MEET_BEFORE_ROWS = 1, TS_MEET_AFTER_SOLVE = 2, TS_MEET_IN_EPA = 4 };

#if defined(__CUDACC__) && !defined(TS_EMULATED_GPU)

#if TS_WARP_WIDTH == 32
#define TS_COUNTING_BARRIER "barrier.red.popc.aligned.u32"
#else
#define TS_COUNTING_BARRIER "barrier.red.popc.u32"
#endif

// Unlike __syncthreads_count, teams may call it from different places.
TS_FN int ts_lockstep_vote(int vote) {
  int votes;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; " TS_COUNTING_BARRIER " %0, 0, p; }"
               : "=r"(votes)
               : "r"(vote)
               : "memory");
  return votes;
}

// Narrow teams have too few lanes for this vote.
TS_FN void ts_lockstep_iterate(bool wanted) {
  if (TS_TEAM_LANES == 32 && wanted) ts_lockstep_vote(1);
}

// Returns once no team is iterating.
TS_FN void ts_lockstep_gather(bool wanted) {
  while (ts_is_one_warp() && wanted &&
         ts_agreed(ts_lockstep_vote(ts_lane() == 0) > (int)blockDim.y))
    continue;
}

// Returns once every team has finished.
TS_FN void ts_lockstep_finish(bool wanted) {
  while (ts_is_one_warp() && wanted && ts_agreed(ts_lockstep_vote(0) > 0)) continue;
}

#else

TS_FN void ts_lockstep_iterate(bool wanted) { (void)wanted; }
TS_FN void ts_lockstep_gather(bool wanted) { (void)wanted; }

#endif

#endif
