// One step of one world, as a table of contents.
#ifndef TS_ENGINE_STEP_H
#define TS_ENGINE_STEP_H

#include "engine/actuation/actuate.h"
#include "engine/collision/collide.h"
#include "engine/constraint/discrete_rows.h"
#include "engine/constraint/exact_diagonal.h"
#include "engine/constraint/frictions.h"
#include "engine/constraint/place_islands.h"
#include "engine/constraint/surfaces.h"
#include "engine/dynamics/forces.h"
#include "engine/dynamics/implicit.h"
#include "engine/dynamics/inertia.h"
#include "engine/dynamics/runge_kutta.h"
#include "engine/extra_outputs.h"
#include "engine/float64/forces.h"
#include "engine/float64/solve.h"
#include "engine/report.h"
#include "engine/sensors/sense.h"
#include "engine/sleep/fall_asleep.h"
#include "engine/sleep/settled.h"
#include "engine/state.h"
#include "engine/tendon/armature.h"
#include "engine/tendon/tendons.h"
#include "solver/jam.h"

// The stages that work in the arena. Returns false, having changed nothing, if it is too small.
TS_FN bool ts_constrain(const ts_world *w, ts_row_counts counts, bool by_islands, bool discrete,
                        ts_arena *arena, int lockstep, ts_solver_stats *stats) {
  ts_problem problem = ts_problem_for(w, counts, by_islands);
  ts_islands islands;
  ts_problem64 wide;
  bool float64 = arena->may_spill == TS_SPILL_ANYTHING && ts_uses_float64(w->m);
  if (float64) ts_place_problem64(w, &problem, counts, &wide, arena);
  if (TS_BY_ISLANDS(&problem) ? !ts_place_islands(w, &problem, &islands, counts.ncon, arena)
                              : !ts_place_problem(w, &problem, counts.ncon, arena))
    return false;
  ts_note_arena_use(w, arena);
  bool factored = !float64 || ts_prepare_inertia64(w, &problem, &wide);
  ts_use_exact_diagonal(w, &problem, counts.ncon);
  if (discrete) ts_finish_discrete_rows(w, &problem, counts.ncon);
  ts_apply_surfaces(w, &problem, counts.ncon);
  ts_lap(w, TS_PHASE_ROWS, TS_PHASE_SOLVER);
  *stats = float64                   ? ts_solve64(w, &problem, &wide, counts.ncon)
           : TS_BY_ISLANDS(&problem) ? ts_solve_islands(&problem, &islands)
                                     : ts_solve_newton(&problem);
  if (!float64) stats->failed |= ts_contacts_are_too_stiff(w, &problem, counts.ncon);
  stats->failed |= ts_is_jammed(&problem, w->m->opt.least_jam);
  ts_lockstep_gather(lockstep & TS_MEET_AFTER_SOLVE);
  ts_remove_slip(w, &problem, &islands, counts.ncon);
  ts_lap(w, TS_PHASE_SOLVER, TS_PHASE_INTEGRATION);
  if (discrete) ts_solve_loose_free_bodies(w, counts.ncon);
  ts_export_solution(w, &problem);
  if (discrete) ts_hide_metric_rows(w);
  if (TS_WRITES(w->m, sensordata)) ts_export_sensed_forces(w, &problem);
  ts_export_contact_forces(w, &problem, counts.ncon);
  ts_export_adhesion(w, counts.ncon);
  if (float64) {
    stats->failed |= !ts_implicit_acceleration64(w, &problem, &wide) || !factored;
  } else {
    ts_implicit_acceleration(w, &problem, &islands);
  }
  return true;
}

// For a step that fits nowhere. The world then stops, as after any bad acceleration.
TS_FN void ts_drop_solution(const ts_world *w, ts_solver_stats *stats) {
  stats->failed = true;
  TS_FOR (dof, w->m->nv) TS_LOCAL(w, qacc_taken)[dof] = INFINITY;
}

// ts_constrain is compiled twice for a GPU: once for an arena in shared memory, and once for any
// memory. To stay small, a built-in kernel has the islands and the discrete integrator only in the
// second copy.
#if defined(TS_BAKED) || defined(TS_EMULATED_GPU)
#define TS_ISLANDS_TWICE 1
#else
#define TS_ISLANDS_TWICE 0
#endif

// Whether the kernel has an arena in shared memory, which a copy of the stages addresses directly.
#if defined(TS_OFF_CHIP) && TS_OFF_CHIP
#define TS_SHARED_ARENA 0
#else
#define TS_SHARED_ARENA TS_ON_GPU
#endif

// Runs ts_constrain in the first arena that is large enough. The last spills into an overflow
// arena, which models/capacity.c sizes for any step but one with too much fill-in. Returns whether
// anything spilled.
TS_FN bool ts_constrain_where_it_fits(const ts_world *w, ts_row_counts *counts,
                                      ts_solver_stats *stats) {
  float *fast = ts_at(w->fast, w->m->plan.arena);
  bool by_islands = ts_has_islands(w->m), discrete = ts_is_discrete(w->m);
  bool plain = TS_ISLANDS_TWICE || !(by_islands || discrete);
  if (TS_SHARED_ARENA && plain && !ts_uses_float64(w->m)) {
    ts_arena usual = ts_arena_of(TS_SPILL_JACOBIAN, fast, w->arena_words, w->spill, w->spill_words);
    if (ts_constrain(w, *counts, TS_ISLANDS_TWICE && by_islands, TS_ISLANDS_TWICE && discrete,
                     &usual, w->lockstep, stats))
      return ts_arena_spilled(&usual);
  }
  TS_ROLLED
  for (bool overflows = false;; overflows = true) {
    ts_arena arena =
        ts_arena_of(TS_SPILL_ANYTHING, fast, w->arena_words, overflows ? w->overflow : w->spill,
                    overflows ? w->m->plan.overflow_words : w->spill_words);
    if (overflows) ts_overflow_take(w);
    bool done =
        ts_constrain(w, *counts, by_islands, discrete, &arena, overflows ? 0 : w->lockstep, stats);
    if (overflows) ts_overflow_give(w);
    if (by_islands && overflows && !done && ts_halve_contact_rows(w, counts)) continue;
    if (overflows && !done) ts_drop_solution(w, stats);
    if (done || overflows) return ts_arena_spilled(&arena);
  }
}

TS_FN void ts_stop_world(const ts_world *w, int pass) {
  ts_flag(w, TS_FLAG_NOT_FINITE);
  if (pass > 0) ts_rk4_abandon(w);
}

// Comes first, and wakes the trees that the user has disturbed. Returns whether the step is over,
// because the world is settled.
TS_FN bool ts_step_settled(const ts_world *w, bool advance) {
  if (!ts_has_sleep(w->m) || !ts_is_settled(w)) return false;
  ts_row_counts none = {0, 0, 0, 0};
  ts_solver_stats idle = {0, 0, 0, false};
  ts_hold_readings(w);
  ts_report(w, none, idle, false, advance);
  return true;
}

// The stages before collision. Returns false if the world cannot be stepped. RK4 takes several
// passes through the stages, of which only the first reads sensors.
TS_FN bool ts_step_forces(const ts_world *w, int pass) {
  ts_input_check check = ts_load_state(w);
  if (!check.valid) {
    ts_stop_world(w, pass);
    return false;
  }
  ts_lap(w, TS_NO_PHASE, TS_PHASE_KINEMATICS);
  ts_kinematics(w);
  ts_export_extra_poses(w);
  ts_tendons(w);
  ts_lap(w, TS_PHASE_KINEMATICS, TS_PHASE_FORCES);
  ts_inertia_and_bias(w);
  ts_inertia_and_bias64(w);
  ts_tendon_armature(w);
  ts_smooth_forces(w, check.pushed);
  ts_body_forces64(w, check.pushed);
  ts_invert_inertia(w);
  if (TS_WRITES(w->m, energy)) ts_energy(w);
  if (pass == 0 && TS_WRITES(w->m, sensordata)) ts_sense_before_solve(w);
  ts_pose_geoms64(w);
  ts_note_resting_poses(w);
  ts_lap(w, TS_PHASE_FORCES, TS_NO_PHASE);
  return true;
}

typedef struct {
  int ncon;
  bool woke;  // a tree, so the stages before collision must run again
} ts_collision;

// As in MuJoCo, a tree that a tendon or a contact wakes gets its own contacts at once, and one that
// an equality wakes gets them in the next step.
TS_FN ts_collision ts_step_collision(const ts_world *w) {
  ts_lap(w, TS_NO_PHASE, TS_PHASE_COLLISION);
  bool sleep = ts_has_sleep(w->m);
  ts_collision found = {0, false};
  TS_ROLLED
  for (bool first = true;; first = false, found.woke = true) {
    if (sleep) found.woke |= ts_wake_by_ties(w, false);
    found.ncon = ts_collide(w);
    if (!sleep || !ts_wake_by_contacts(w, found.ncon, first)) break;
  }
  if (sleep) found.woke |= ts_wake_by_ties(w, true);
  ts_lap(w, TS_PHASE_COLLISION, TS_NO_PHASE);
  return found;
}

// The stages after collision. Returns whether RK4 needs another pass.
TS_FN bool ts_step_solve(const ts_world *w, int ncon, bool advance, int pass) {
  const ts_tables *m = w->m;
  ts_lockstep_gather(w->lockstep & TS_MEET_BEFORE_ROWS);
  ts_lap(w, TS_NO_PHASE, TS_PHASE_ROWS);
  ts_actuate(w, ncon);
  ts_hold_sleepers(w, ncon);
  ts_form_metric(w);
  ts_row_counts counts = ts_count_rows(w, ncon);
  ts_solver_stats stats = {0, 0, 0, false};
  bool spilled = ts_constrain_where_it_fits(w, &counts, &stats);
  counts.nefc -= ts_count_metric_rows(w);
  if (pass == 0 && TS_WRITES(m, sensordata)) ts_sense_after_solve(w, counts.ncon);
  bool valid = ts_tally(ts_count_bad(TS_LOCAL(w, qacc_taken), m->nv)) == 0;
  if (!valid) ts_stop_world(w, pass);
  if (valid && advance && pass == 0) ts_record_readings(w);
  bool again = valid && advance && ts_uses_rk4(m) && pass < TS_LAST_PASS;
  if (valid && advance && ts_uses_rk4(m)) {
    ts_rk4_advance(w, pass);
  } else if (valid && advance) {
    ts_fall_asleep(w, counts.ncon);
    ts_integrate(w);
  }
  if (!again) ts_report(w, counts, stats, spilled, valid && advance);
  ts_lap(w, TS_PHASE_INTEGRATION, TS_NO_PHASE);
  return again;
}

// Computes the derived fields and, if `advance` is set, the next state. A world with a bad value is
// flagged and keeps its state.
TS_FN void ts_step_world(const ts_world *w, bool advance) {
  if (ts_step_settled(w, advance)) return;
  ts_collision found = {0, false};
  TS_ROLLED
  for (int pass = 0;;) {
    ts_world own = ts_uniform_copy(w);
    if (!ts_step_forces(&own, pass)) return;
    if (!found.woke) {
      own = ts_uniform_copy(&own);
      found = ts_step_collision(&own);
      if (found.woke) continue;
    }
    own = ts_uniform_copy(&own);
    if (!ts_step_solve(&own, found.ncon, advance, pass++)) return;
  }
}

#endif
