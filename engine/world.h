// One world as the stages see it: the model's tables, its fields, and its fast memory.
#ifndef TS_ENGINE_WORLD_H
#define TS_ENGINE_WORLD_H

#include <tilestep.h>

#include "engine/fields.h"
#include "linalg/lockstep.h"

#define TS_ARENA_SAMPLES 128  // the first worlds of a batch

typedef struct {
  const ts_tables *m;
  const ts_data *data;
  int index;        // in the batch
  float *fast;      // laid out by m->plan
  int arena_words;  // of fast memory, from m->plan.arena on
  float *spill;     // the team's own device memory, for what the arena cannot hold
  int spill_words;
  float *overflow;     // m->plan.overflow_words, between ts_overflow_take and ts_overflow_give
  int *overflow_lock;  // NULL if no other team can use this overflow arena
  bool given_contacts;
  bool is_scratch;
  int stands_for;  // in a scratch world, whose index is 0: its real world's index; else 0
  int64_t *ticks;  // [worlds, TS_PHASES], or NULL if the step is not timed
  int *arena_use;  // [2, TS_ARENA_SAMPLES] words without J and with it; NULL if not sampled
  int lockstep;    // TS_MEET_*
} ts_world;

// TS_FIELD(w, name) is the world's part of a field, in device memory. TS_LOCAL(w, name) is one of
// its working arrays, in fast memory. Addresses are worked out at each use, so they hold no
// register.
#define TS_FIELD(w, name) ts_field_##name((w)->m, (w)->data, (w)->index)
#define TS_LOCAL(w, name) ts_local_##name(w)

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define TS_DEFINE_FIELD(type, name, count, width)                                   \
  TS_FN type *ts_field_##name(const ts_tables *m, const ts_data *data, int index) { \
    (void)m;                                                                        \
    return data->name + (size_t)(unsigned)index * (unsigned)((count) * (width));    \
  }
#define TS_DEFINE_LOCAL(type, name, count, first, last) \
  TS_FN type *ts_local_##name(const ts_world *w) { return (type *)ts_at(w->fast, w->m->plan.name); }
// NOLINTEND(bugprone-macro-parentheses)
TS_FIELDS(TS_DEFINE_FIELD)
TS_LOCALS(TS_DEFINE_LOCAL)

// TS_PER_WORLD(w, name, i) is an entry of one of TS_PER_WORLD_TABLES, as this world has it.
#define TS_PER_WORLD(w, name, i) TS_ENTRY((w)->m, name, ts_owner(w), i)

TS_FN int ts_owner(const ts_world *w) { return w->index + w->stands_for; }

TS_FN ts_vec3 ts_gravity(const ts_world *w) {
  ts_vec3 gravity = w->m->opt.gravity;
  if (w->m->stride[TS_TABLE_gravity]) gravity = TS_PER_WORLD(w, gravity, 0);
  return gravity;
}

// The same world. In a warp's kernel, its index and address pass through a warp-wide operation,
// after which the compiler can keep them in uniform registers again, and not spill them.
TS_FN ts_world ts_uniform_copy(const ts_world *w) {
  ts_world copy = *w;
#if defined(TS_BAKED) && TS_TEAM_LANES == 32 && !TS_OFF_CHIP
  unsigned fast = ts_warp_max((unsigned)__cvta_generic_to_shared(w->fast));
  copy.fast = (float *)__cvta_shared_to_generic(fast);
  copy.index = ts_warp_max(w->index);
#endif
  return copy;
}

// The features that this translation unit is compiled for. Code behind ts_has vanishes from a
// kernel without the feature.
#ifndef TS_FEATURES
#define TS_FEATURES (~0)
#endif

TS_FN bool ts_has(const ts_tables *m, int feature) {
  return (TS_FEATURES & feature) && (m->features & feature);
}

TS_FN bool ts_is_discrete(const ts_tables *m) {
  return ts_has(m, TS_FEATURE_RARE) && m->opt.discrete;
}

TS_FN int ts_ntile(const ts_tables *m) { return TS_FEATURES & TS_FEATURE_TILES ? m->ntile : 1; }

TS_FN bool ts_has_islands(const ts_tables *m) {
  return (TS_FEATURES & TS_FEATURE_TILES) && m->ndof_node > 0;
}

TS_FN bool ts_uses_float64(const ts_tables *m) {
  return TS_FEATURES & TS_FEATURE_RARE && m->opt.float64;
}

// The collision stage of such a model works about this point, so that depths keep their precision
// far from the origin.
TS_FN ts_vec3 ts_collision_origin(const ts_world *w) {
  return ts_load3(TS_FIELD(w, collision_origin));
}

// A GPU kernel for several tiles has no special case for a single tile, which spares it a test at
// every use.
TS_FN bool ts_is_one_tile(const ts_tables *m) {
  return TS_ON_GPU ? !(TS_FEATURES & TS_FEATURE_TILES) : m->ntile == 1;
}

TS_FN void ts_flag(const ts_world *w, int flag) {
  TS_ONE { *TS_FIELD(w, status) |= flag; }
}

// Flags a full capacity, and keeps the most that it would have had to hold.
TS_FN void ts_flag_full(const ts_world *w, int flag, int32_t *most, int needed) {
  TS_ONE {
    *TS_FIELD(w, status) |= flag;
    *most = ts_imax(*most, needed);
  }
}

// The point that a body's spatial vectors are about. Valid once the kinematics have run.
TS_FN ts_vec3 ts_tree_com(const ts_world *w, int body) {
  return ((const ts_vec3 *)TS_FIELD(w, subtree_com))[w->m->body_rootid[body]];
}

// Few worlds need an overflow arena at any moment, so on a GPU several share one. Which one a world
// gets, and when, has no bearing on its bits.
TS_FN void ts_overflow_take(const ts_world *w) {
#ifdef __CUDACC__
  if (!w->overflow_lock) return;
  while (ts_any_lane(ts_lane() == 0 && atomicExch(w->overflow_lock, 1))) __nanosleep(200);
  __threadfence();
#else
  (void)w;
#endif
}

TS_FN void ts_overflow_give(const ts_world *w) {
#ifdef __CUDACC__
  if (!w->overflow_lock) return;
  __threadfence();
  TS_ONE { atomicExch(w->overflow_lock, 0); }
#else
  (void)w;
#endif
}

#endif
