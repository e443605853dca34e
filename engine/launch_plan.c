// Choosing a step's kernels, and their team widths, registers and shared memory. A *round* of
// worlds is as many as the GPU holds at once: a wave, in CUDA's terms.
#include "engine/launch_plan.h"

#include "linalg/lockstep.h"
#include "solver/problem64.h"

#define SHARED_GRANULE 128  // bytes: one word of each bank, and the unit of a block's shared memory
#define SCHEDULERS 4        // of an SM, each with its own part of the registers
#define BLOCK_WARPS 32      // at most

// With fewer registers a step spends its time on register spills, and with more it is no faster.
#define LEAST_REGISTERS 64
#define MOST_REGISTERS 168

// Blocks on an SM whose teams keep in lockstep. With one, the SM idles while the slowest world
// solves; with more than two, it fetches instructions for too many places in the code.
#define LOCKSTEP_BLOCKS 2

// From this many rounds of worlds on, a split step saves more waiting than its extra launches cost.
#define MANY_ROUNDS 4

static int ceil_div(int a, int b) { return (a - 1) / b + 1; }
static int clamp(int x, int low, int high) { return ts_imin(ts_imax(x, low), high); }
static int warps_of(int lanes) { return ceil_div(lanes, 32); }
static int teams_in_warp(int lanes) { return ceil_div(32, lanes); }
static int window_bytes(ts_window window) { return 4 * (window.end - window.begin); }
static int most_bytes(const ts_gpu *gpu) {
  return gpu->block_shared_bytes - TS_STATIC_SHARED_BYTES;
}

static int warps_with(const ts_gpu *gpu, int registers) {
  return ts_imin(gpu->registers / SCHEDULERS / (32 * registers) * SCHEDULERS, gpu->warps);
}

// Each warp's share of the shared memory, on an SM that is as full as these registers allow.
static int bytes_per_warp(const ts_gpu *gpu, int registers) {
  return gpu->shared_bytes / warps_with(gpu, registers);
}

const char *ts_kernel_name(ts_kernel_shape shape) {
  static const char *const names[] = {"forces", "gjk", "manifold", "collide", "solve", "step"};
  return shape.off_chip ? "slab" : names[shape.kind];
}

// ---- Choosing the kernels ----

ts_window ts_kernel_window(const ts_tables *m, ts_kernel_kind kind, int warps) {
  const ts_plan *plan = &m->plan;
  ts_window window = {0, ts_least_fast_words(plan, warps)};
  if (kind == TS_KERNEL_FORCES && !(m->features & TS_FEATURE_RARE)) {
    window.end = plan->fixed_words;  // only a distance sensor borrows the collision scratch
  } else if (TS_IS_COLLISION(kind)) {
    window.begin = ts_collision_window_begin(m);
    window.end = ts_collide_end(plan, warps);
  } else if (kind == TS_KERNEL_SOLVE) {
    window.end = 0;
#define TS_EXTEND_WINDOW(type, name, count, first, last)                  \
  if (TS_STAGE_##last > TS_STAGE_COLLIDE) {                               \
    int end = plan->name + ((int)sizeof(type) / 4 * (count) + 3) / 4 * 4; \
    if (end > window.end) window.end = end;                               \
  }
    TS_LOCALS(TS_EXTEND_WINDOW)
#undef TS_EXTEND_WINDOW
  }
  return window;
}

int ts_least_lanes(const ts_tables *m) {
  if (m->ntile > 1 || m->features & TS_FEATURE_HFIELD) return 32;
  int lanes = 4;
  while (lanes < m->nv) lanes *= 2;
  return lanes;
}

// The warps that each world can have while an SM holds all of its worlds at once.
static int spare_warps(int worlds, const ts_gpu *gpu) {
  return warps_with(gpu, TS_BUILT_IN_REGISTERS) / ceil_div(worlds, gpu->sms);
}

// The width of a team of whole warps. It has enough warps that shared memory alone does not limit
// occupancy. The forces kernel also gets a warp for each 128 geoms and sites, and a solve about one
// for each full tile of dofs. A solve never gets two, since the block barriers cost more than the
// second warp saves. Islands, and a large model's collision, also take any warps that a small batch
// leaves spare.
static int wide_lanes(const ts_tables *m, ts_kernel_kind kind, int worlds, const ts_gpu *gpu) {
  int bytes = 4 * ts_kernel_window(m, kind, 1).end, warps;
  if (TS_IS_COLLISION(kind)) {
    warps = ts_imin(m->ncollider / 32, spare_warps(worlds, gpu));
  } else if (kind == TS_KERNEL_FORCES) {
    warps = ts_imax(bytes / bytes_per_warp(gpu, LEAST_REGISTERS),
                    ts_imin((m->nposed + m->nsite) / 128, SCHEDULERS));
  } else {
    int each = bytes_per_warp(gpu, TS_BUILT_IN_REGISTERS);
    if (m->opt.float64) {
      bytes += 4 * (m->most_dual_rows ? ts_dual_matrix_words(m->nv, 0)
                                      : ts_matrix64_words(m->nv, m->opt.unsymmetric));
    }
    warps = ts_imax((m->nv + 12) / 28, (bytes + each / 2) / each);
    if (m->ndof_node) warps = ts_imax(warps, spare_warps(worlds, gpu));
    if (warps == 2) warps = 1;
  }
  return 32 * clamp(warps, 1, TS_MAX_WARPS);
}

// Small worlds share a warp, as long as every scheduler still gets a warp and shared memory can
// hold two for each.
static int narrow_lanes(const ts_tables *m, int worlds, const ts_gpu *gpu) {
  int lanes = ts_least_lanes(m), bytes = window_bytes(ts_kernel_window(m, TS_KERNEL_STEP, 1));
  while (lanes < 32 && ((int64_t)worlds * lanes < 32LL * SCHEDULERS * gpu->sms ||
                        bytes > gpu->shared_bytes / (2 * SCHEDULERS * teams_in_warp(lanes)))) {
    lanes *= 2;
  }
  return lanes;
}

// Whether convex pairs get their own passes, of GJK and of EPA and manifolds. That costs two
// launches, which is worthwhile only with enough pairs to fill the GPU.
static bool defers(const ts_tables *m, const ts_batch_options *o, const ts_gpu *gpu) {
  int pairs = m->opt.speculative ? 0 : m->nconvex_pair;  // they make no speculative contacts
  int64_t lanes = 32LL * gpu->sms * gpu->warps;
  return pairs >= 4 * TS_CONVEX_BATCH && (int64_t)pairs * o->worlds >= 2 * lanes &&
         !o->given_contacts && !(m->features & TS_FEATURE_HFIELD);
}

// A split step is faster if one kernel would overflow the instruction cache, or if the stages need
// different team widths. RK4 would take four times the launches.
static bool splits(const ts_tables *m, const ts_batch_options *o, const ts_gpu *gpu) {
  if (o->team_width ? o->team_width < 32 : narrow_lanes(m, o->worlds, gpu) < 32) return false;
  if (wide_lanes(m, TS_KERNEL_STEP, o->worlds, gpu) > 32) return true;
  if (m->opt.rk4) return false;
  return m->ntile > 1 || m->opt.float64 || m->features & TS_FEATURE_HFIELD || defers(m, o, gpu) ||
         o->worlds / MANY_ROUNDS >= gpu->sms * warps_with(gpu, LEAST_REGISTERS);
}

static void add_kernel(ts_launch_plan *plan, const ts_tables *m, const ts_batch_options *o,
                       const ts_gpu *gpu, ts_kernel_kind kind, bool off_chip) {
  bool may_be_narrow = kind == TS_KERNEL_STEP && !off_chip;
  int lanes = o->team_width ? o->team_width : wide_lanes(m, kind, o->worlds, gpu);
  if (may_be_narrow && !o->team_width && lanes == 32) lanes = narrow_lanes(m, o->worlds, gpu);
  if (!may_be_narrow) lanes = ts_imax(lanes, 32);
  plan->launch[plan->count++] = (ts_kernel_launch){
      .shape = {kind, lanes, TS_BUILT_IN_REGISTERS, off_chip},
      .window = ts_kernel_window(m, kind, warps_of(lanes)),
  };
}

// The most shared memory that one team can have. Narrow ones leave room for staggered().
static int most_team_bytes(const ts_gpu *gpu, int lanes) {
  return most_bytes(gpu) / teams_in_warp(lanes) / 16 * 16 - (lanes < 32 ? SHARED_GRANULE : 0);
}

static void choose_kernels(ts_launch_plan *plan, const ts_tables *m, const ts_batch_options *o,
                           const ts_gpu *gpu) {
  bool split = !plan->specialized || splits(m, o, gpu), fits = o->force_slab != 2;
  bool deferring = plan->specialized && defers(m, o, gpu);
  for (int kind = 0; kind <= TS_KERNEL_STEP; kind++) {
    bool optional = kind == TS_KERNEL_GJK || kind == TS_KERNEL_MANIFOLD;
    if (split == (kind == TS_KERNEL_STEP) || (optional && !deferring)) continue;
    add_kernel(plan, m, o, gpu, (ts_kernel_kind)kind, false);
    const ts_kernel_launch *l = &plan->launch[plan->count - 1];
    fits &= window_bytes(l->window) <= most_team_bytes(gpu, l->shape.lanes);
  }
  if (fits) return;
  plan->count = 0;
  add_kernel(plan, m, o, gpu, TS_KERNEL_STEP, true);
}

// ---- Sizing the launches ----

// The lockstep barriers of a kernel. The others need none: they are short, or cost about the same
// for every world.
static int lockstep_points(ts_kernel_kind kind) {
  if (kind >= TS_KERNEL_SOLVE) return TS_MEET_BEFORE_ROWS | TS_MEET_AFTER_SOLVE;
  return kind == TS_KERNEL_MANIFOLD ? TS_MEET_IN_EPA : 0;
}

// The least size from `bytes` up at which the teams of one warp begin in different banks of shared
// memory.
static int staggered(int bytes, int lanes) {
  return lanes < 32 ? bytes + ((4 * lanes - bytes) & (SHARED_GRANULE - 1)) : bytes;
}

// The shared memory of each team, when an SM holds these blocks of these teams.
static int share_of(const ts_gpu *gpu, int blocks, int teams) {
  int block = gpu->shared_bytes / blocks / SHARED_GRANULE * SHARED_GRANULE - gpu->reserved_bytes;
  return ts_imin(block - TS_STATIC_SHARED_BYTES, most_bytes(gpu)) / teams / 16 * 16;
}

// Holds as many worlds on an SM as `wanted` words each allow, then shares out what is left, up to
// `useful` words each. The rest serves as the L1 cache.
static void size_launch(ts_kernel_launch *l, bool specialized, int worlds, const ts_gpu *gpu,
                        int wanted, int useful) {
  const ts_kernel_shape shape = l->shape;
  int most = most_team_bytes(gpu, shape.lanes) / 4, per_warp = teams_in_warp(shape.lanes);
  int bytes = ts_imax(4 * ts_imin(wanted, most), window_bytes(l->window));
  bytes = shape.off_chip ? 0 : staggered(bytes, shape.lanes);
  bool grouped = specialized && shape.lanes <= 32 && !shape.off_chip && lockstep_points(shape.kind);

  // A unit is one team, or one warp of narrow teams.
  int units = ts_imin(warps_with(gpu, shape.registers) / warps_of(shape.lanes),
                      ceil_div(ceil_div(worlds, gpu->sms), per_warp));
  int blocks, in_block;
  for (;; units--) {
    blocks = ts_imin(units, grouped ? LOCKSTEP_BLOCKS : gpu->blocks);
    in_block = grouped ? ts_imin(ceil_div(units, blocks), BLOCK_WARPS) : 1;
    if (blocks * in_block * warps_of(shape.lanes) > warps_with(gpu, shape.registers)) continue;
    if (units == 1 || share_of(gpu, blocks, in_block * per_warp) >= bytes) break;
  }
  l->teams = in_block * per_warp;
  int room = share_of(gpu, blocks, l->teams);
  int more = staggered(ts_imin(4 * ts_imin(useful, most), room), shape.lanes);
  l->team_bytes = shape.off_chip ? 0 : ts_imax(bytes, more > room ? more - SHARED_GRANULE : more);
  l->resident = blocks * l->teams;
  l->blocks = ts_imin(blocks * gpu->sms, ceil_div(worlds, l->teams));
  l->lockstep = in_block > 1 ? lockstep_points(shape.kind) : 0;
  l->sorted = shape.kind == TS_KERNEL_STEP ? shape.lanes >= 32 && l->blocks * l->teams < worlds
                                           : shape.kind != TS_KERNEL_FORCES;
}

void ts_resize_launches(ts_launch_plan *plan, const ts_tables *m, const ts_batch_options *o,
                        const ts_gpu *gpu, ts_arena_demand demand) {
  // 1.5 times what most worlds use is enough for nearly all the others.
  int most = o->pool_bytes ? o->pool_bytes / 16 * 4 : ts_pad4(demand.all_words / 2 * 3);
  most = o->force_slab ? 0 : ts_imin(most, m->plan.overflow_words);
  int least = o->pool_bytes ? most : ts_imin(ts_pad4(demand.core_words), most);
  ts_kernel_launch *last = plan->launch + plan->count - 1;
  for (ts_kernel_launch *l = plan->launch; l < last; l++) {
    size_launch(l, plan->specialized, o->worlds, gpu, 0, 0);
  }
  size_launch(last, plan->specialized, o->worlds, gpu, m->plan.arena + least, m->plan.arena + most);
  plan->arena_words = clamp(last->team_bytes / 4 - m->plan.arena, 0,
                            o->force_slab || o->pool_bytes ? most : m->plan.overflow_words);
}

// The most registers that cost this launch no further round of worlds.
static int affordable_registers(const ts_kernel_launch *l, int worlds, const ts_gpu *gpu) {
  int on_sm = ceil_div(worlds, gpu->sms), rounds = ceil_div(on_sm, l->resident);
  int warps = ceil_div(ceil_div(on_sm, rounds) * l->shape.lanes, 32);
  int registers = rounds == 1 ? MOST_REGISTERS : TS_BUILT_IN_REGISTERS;
  while (warps_with(gpu, registers) < warps) registers -= 8;
  return registers;
}

ts_launch_plan ts_plan_launches(const ts_tables *m, const ts_batch_options *o, const ts_gpu *gpu,
                                bool specialized) {
  ts_launch_plan plan = {.specialized = specialized};
  // About two thirds of the first guess is the Jacobian.
  ts_arena_demand guess = {m->plan.usual_arena_words / 3, m->plan.usual_arena_words};
  choose_kernels(&plan, m, o, gpu);
  if (specialized) {
    for (int i = 0; i < plan.count; i++) plan.launch[i].shape.registers = LEAST_REGISTERS;
    // A float64 number takes two registers.
    if (m->opt.float64) plan.launch[plan.count - 1].shape.registers = 2 * LEAST_REGISTERS;
    ts_resize_launches(&plan, m, o, gpu, guess);
    for (ts_kernel_launch *l = plan.launch; l < plan.launch + plan.count; l++) {
      l->shape.registers = affordable_registers(l, o->worlds, gpu);
    }
  }
  ts_resize_launches(&plan, m, o, gpu, guess);
  return plan;
}
