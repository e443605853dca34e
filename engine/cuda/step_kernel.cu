// Launches the step, or one leg of it: one block is the team of one world.
// The build sets TS_KERNEL, TS_LEG, TS_FEATURES, TS_ONE_WARP, TS_IN_SLAB and TS_REGISTERS.
#include "engine/cuda/kernels.h"
#include "engine/cuda/legs.h"

#define TS_JOIN(a, b) a##b
#define TS_NAMED(prefix, name) TS_JOIN(prefix, name)
#define TS_QUOTE(name) #name
#define TS_QUOTED(name) TS_QUOTE(name)
#ifdef TS_FAST_MATH
#define TS_MODE TS_FAST
#else
#define TS_MODE TS_DETERMINISTIC
#endif

// The world of this block, or -1. The first leg and the last empty the queues for their next use.
TS_FN int ts_block_world(const ts_launch &launch) {
  const ts_relay &relay = launch.relay;
  int turn = (int)blockIdx.x;
  if (TS_LEG == TS_LEG_SOLVE && turn == 0) ts_queue_clear(relay.queue[relay.second_leg]);
  if (TS_LEG == TS_LEG_FORCES && turn == 0) {
    for (int leg = relay.second_leg + 1; leg < TS_NLEG; leg++) ts_queue_clear(relay.queue[leg]);
  }
  bool queued =
      TS_LEG == TS_WHOLE_STEP ? relay.queue[TS_LEG].count != NULL : TS_LEG != TS_LEG_FORCES;
  if (queued) return ts_queue_take(relay.queue[TS_LEG], (int)gridDim.x, turn);
  return launch.job.mask && !launch.job.mask[turn] ? -1 : turn;
}

TS_FN ts_convoy ts_convoy_here(const ts_relay &relay) {
  unsigned sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  sm = __reduce_max_sync(TS_ALL_LANES, sm) % TS_CONVOYS;
  return relay.convoys + TS_CONVOY_WORDS * sm;
}

// Worlds that start together fetch their instructions together. Those of like cost stay so, but the
// others drift apart as they take each other's places, and so wait for a party. The launch's last
// arrival opens every gate, for the parties that stay short.
TS_FN void ts_start_in_party(const ts_relay &relay) {
  if ((int)blockIdx.x < relay.early_turns) return;
  if (ts_queue_is_even(relay.queue[TS_LEG], (int)gridDim.x)) return;
  ts_convoy convoy = ts_convoy_here(relay);
  unsigned ticket = ts_gate_arrive(convoy), last = gridDim.x - relay.early_turns - 1;
  unsigned *arrivals = relay.convoys + TS_CONVOYS * TS_CONVOY_WORDS;
  // Waiting for the ticket orders the two counts. A fence would also empty the L1 cache.
  if (ts_any_lane(ticket && atomicInc(arrivals, last) == last)) {
    TS_ROLLED
    for (int sm = 0; sm < TS_CONVOYS; sm += 32)
      atomicAdd(relay.convoys + TS_CONVOY_WORDS * (sm + ts_warp_lane()), TS_CONVOY_OPENING);
  }
  ts_gate_pass(convoy, relay.party, ticket);
}

// Contacts are the best sign of what a world will cost, and then the last step's iterations.
TS_FN void ts_run_leg(const ts_world *w, const ts_relay &relay, bool advance) {
  ts_baton *baton = (ts_baton *)(relay.batons + relay.baton_bytes * (unsigned)w->index);
  int worlds = (int)gridDim.x, pass = ts_uses_rk4(w->m) ? relay.pass : 0;
  if (TS_LEG == TS_LEG_FORCES) {
    if (!ts_run_forces_leg(w, baton, pass)) return;
    ts_queue_join(relay.queue[relay.second_leg], worlds, w->index,
                  (float)*TS_FIELD(w, ncon) + 1.0f);
  } else if (TS_LEG == TS_LEG_SEARCH) {
    int parked = ts_run_search_leg(w, baton, relay.window_begin);
    ts_queue_join(relay.queue[TS_LEG_TOUCH], worlds, w->index, (float)parked + 1.0f);
  } else if (TS_IS_COLLISION(TS_LEG)) {
    int ncon = TS_LEG == TS_LEG_TOUCH ? ts_run_touch_leg(w, baton, relay.window_begin)
                                      : ts_run_collide_leg(w, baton, relay.window_begin);
    float cost = (float)ncon + (float)*TS_FIELD(w, solver_niter) + 1.0f;
    ts_queue_join(relay.queue[ncon > w->m->nconmax ? TS_LEG_COLLIDE : TS_LEG_SOLVE], worlds,
                  w->index, cost);
  } else {
    ts_run_solve_leg(w, baton, advance, pass);
  }
}

static __global__ void __maxnreg__(TS_REGISTERS)
    TS_NAMED(ts_run_, TS_KERNEL)(const __grid_constant__ ts_launch launch) {
  extern __shared__ __align__(16) float shared[];
  const ts_workspace &space = launch.space;
  ts_await_earlier_launch();
  if (TS_STARTS_IN_PARTIES(TS_LEG, TS_ONE_WARP, TS_REGISTERS)) ts_start_in_party(launch.relay);
  int index = ts_block_world(launch), slab = (int)blockIdx.x % space.nslab;
  if (index < 0) return;
  ts_world owner = {&launch.m,
                    &launch.data,
                    index,
                    shared - (TS_IS_COLLISION(TS_LEG) ? launch.relay.window_begin : 0),
                    space.pool_words,
                    space.slabs + slab * space.slab_stride,
                    space.slab_locks ? space.slab_locks + slab : NULL,
                    space.given_contacts};
  ts_world w = owner;
  w.ticks = launch.job.ticks;
  if (TS_IS_CROWD(TS_LEG, TS_ONE_WARP, TS_REGISTERS)) w.convoy = ts_convoy_here(launch.relay);
  if (TS_IN_SLAB) {
    w.fast = w.slab + launch.m.plan.slab_words;
    w.pool_words = 0;
    w.slab_lock = NULL;
    ts_slab_take(&owner);
  }
  if (TS_LEG == TS_WHOLE_STEP) {
    ts_step_world(&w, launch.job.kind == TS_JOB_STEP);
  } else {
    ts_run_leg(&w, launch.relay, launch.job.kind == TS_JOB_STEP);
  }
  if (TS_IN_SLAB) ts_slab_give(&owner);
}

extern const ts_kernel TS_NAMED(ts_kernel_, TS_KERNEL) = {
    (const void *)TS_NAMED(ts_run_, TS_KERNEL),
    TS_QUOTED(TS_KERNEL),
    TS_REGISTERS,
    TS_MODE,
    TS_LEG,
    TS_FEATURES,
    TS_ONE_WARP,
    TS_IN_SLAB};
