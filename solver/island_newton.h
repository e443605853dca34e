// Newton's method island by island: newton.h's iteration, with a line search, a choice between
// updating and factoring, and a stopping test for each island.
//
// A team of one lane finishes one island before it starts the next. A wider team takes all of them
// through each stage together, and leaves out those that have stopped. The bits are the same either
// way.
#ifndef TS_SOLVER_ISLAND_NEWTON_H
#define TS_SOLVER_ISLAND_NEWTON_H

#include "solver/island_hessian.h"
#include "solver/island_terms.h"
#include "solver/newton.h"

// The islands that are worked on together.
typedef struct {
  ts_span islands, columns, terms;
} ts_island_range;

TS_FN ts_island_range ts_range_of(const ts_islands *s, int first, int count) {
  const ts_island *a = s->island + first, *b = a + count - 1;
  ts_island_range range = {{first, count},
                           {a->first_column, b->first_column + b->columns - a->first_column},
                           {a->first_term, b->first_term + b->terms - a->first_term}};
  return range;
}

// An island's sums over its first `count` terms.
TS_FN ts_vec2 ts_island_sums(const ts_islands *s, const ts_island *island, int count) {
  const ts_term *term = s->term + island->first_term;
  ts_vec2 sum = {0.0f, 0.0f};
  TS_BY_FOURS
  for (int k = 0; k < count; k++) sum.x += term[k].first, sum.y += term[k].second;
  return sum;
}

// The sum of `first` over its nodes.
TS_FN float ts_island_sum(const ts_islands *s, const ts_island *island) {
  const ts_term *term = s->term + island->first_term;
  float sum = 0.0f;
  TS_BY_FOURS
  for (int k = 0; k < island->columns; k++) sum += term[k].first;
  return sum;
}

TS_FN ts_term *ts_term_of_column(const ts_islands *s, const ts_island *island, int column) {
  return s->term + (island->first_term + column - island->first_column);
}

// The world's tolerance is divided among the islands in proportion to their dofs.
TS_FN float ts_island_tolerance(const ts_problem *p, const ts_island *island) {
  return ts_tolerance(p) * ((float)island->dofs / (float)p->inertia.nv);
}

// y = inverse(M) y, which it also leaves in x. M's factor takes H's place.
TS_FN void ts_islands_solve_inertia(const ts_problem *p, const ts_islands *islands, float *y) {
  ts_islands s = *islands;
  ts_span all = {0, s.H.n};
  s.H.grouped = true;
  TS_FOR (column, s.H.n) {
    ts_node node = ts_node_of_column(p, &s, column);
    s.H.column[column].task = ts_node_sleeps(&p->nodes, node) ? TS_COLUMN_SKIP : TS_COLUMN_FACTOR;
    ts_load_column(&s, column, node, y, 1.0f);
  }
  ts_assemble_islands(p, &s, all);
  ts_sparse_factor_solve(&s.H, all, s.x, s.floor);
  TS_FOR (column, s.H.n) {
    ts_node node = ts_node_of_column(p, &s, column);
    TS_ROLLED
    for (int i = 0; i < node.size; i++) y[node.first + i] = ts_six_of(s.x, column)[i];
  }
}

// Call it after ts_islands_solve_inertia. Returns this lane's count of ts_pivot_is_lost, for
// ts_tally to add up.
TS_FN int ts_count_lost_pivots(const ts_problem *p, const ts_islands *s) {
  int lost = 0;
  TS_REDUCE (column, s->H.n) {
    ts_node node = ts_node_of_column(p, s, column);
    float *block = ts_block_at(&s->H, s->H.column[column].first);
    if (s->H.column[column].task == TS_COLUMN_SKIP) continue;
    TS_ROLLED
    for (int i = 0; i < node.size; i++)
      lost += ts_pivot_is_lost(p, node.first + i, ts_six_of(block, i)[TS_INVERSE_PIVOT_WORD]);
  }
  return lost;
}

// Sets the residuals at qacc_smooth, which is in x, and points the search direction from there to
// the warm start. An island with no rows is then done.
TS_FN void ts_start_islands(const ts_problem *p, const ts_islands *s) {
  TS_FOR (t, s->H.n + p->nquad) ts_term_jacobian_apply(p, s, s->term[t].index);
  ts_point_to_warm_start(p);
  TS_FOR (column, s->H.n)
    ts_load_column(s, column, ts_node_of_column(p, s, column), p->search, 1.0f);
  TS_FOR (i, s->count) {
    ts_island *island = s->island + i;
    int rows = island->terms - island->columns, dofs = 0, trees = 0;
    TS_ROLLED
    for (int column = island->first_column, k = 0; k < island->columns; k++, column++) {
      ts_node node = ts_node_of_column(p, s, column);
      rows += ts_rows_of_term(p, s, ~column).size;
      dofs += node.size;
      trees += node.tree == s->node_at[column];
    }
    island->dofs = dofs, island->trees = trees;
    island->state = rows ? TS_ISLAND_GOING : TS_ISLAND_DONE;
    island->stalls = island->updates = island->factors = 0;
    island->descent = INFINITY;
  }
}

// Finds the search direction's products with J and M.
TS_FN void ts_project_searches(const ts_problem *p, const ts_islands *s, ts_island_range range) {
  if (TS_BY_LEVELS) ts_inertia_apply(&p->inertia, p->search, p->scratch);
  TS_FOR (k, range.terms.size) {
    ts_term *term = s->term + (range.terms.first + k);
    if (s->island[term->island].state != TS_ISLAND_GOING) continue;
    ts_term_jacobian_apply(p, s, term->index);
    term->first =
        term->index < 0 ? ts_node_inertia_apply(p, ts_node_of_column(p, s, ~term->index)) : 0.0f;
  }
}

// Each island's step is 1 if its warm start costs less, else 0.
TS_FN void ts_choose_starts(const ts_problem *p, const ts_islands *s, ts_island_range range) {
  TS_FOR (k, range.terms.size) {
    ts_term *term = s->term + (range.terms.first + k);
    if (s->island[term->island].state != TS_ISLAND_GOING) continue;
    term->second = ts_term_cost_change(p, s, term->index);
  }
  TS_FOR (k, range.islands.size) {
    ts_island *island = s->island + (range.islands.first + k);
    if (island->state != TS_ISLAND_GOING) continue;
    ts_vec2 sum = ts_island_sums(s, island, island->terms);
    island->line.alpha = fmaf(0.5f, sum.x, sum.y) < 0.0f ? 1.0f : 0.0f;
  }
}

TS_FN void ts_search_lines(const ts_problem *p, const ts_islands *s, ts_island_range range) {
  TS_FOR (k, range.islands.size) {
    ts_island *island = s->island + (range.islands.first + k);
    if (island->state != TS_ISLAND_GOING) continue;
    island->inertial = ts_island_sum(s, island);
    island->line = ts_open_bracket(-island->descent);
    island->state = TS_ISLAND_SEARCHING;
  }
  TS_ROLLED
  for (int left = ts_imax(p->ls_iterations, 1), searching = 1; ts_agreed(searching > 0); left--) {
#if TS_BY_LEVELS
    TS_FOR (k, range.terms.size) {
      ts_term *term = s->term + (range.terms.first + k);
      const ts_island *island = s->island + term->island;
      if (island->state != TS_ISLAND_SEARCHING) continue;
      ts_vec2 own = ts_term_derivatives(p, s, term->index, island->line.alpha);
      term->first = own.x, term->second = own.y;
    }
#else
    ts_island_derivatives(p, s, s->island + range.islands.first);
#endif
    searching = 0;
    TS_SCAN (k, range.islands.size) {
      ts_island *island = s->island + (range.islands.first + ts_imin(k, range.islands.size - 1));
      bool more = k < range.islands.size && island->state == TS_ISLAND_SEARCHING;
      if (more) {
        ts_vec2 sum = ts_island_sums(s, island, island->terms);
        more = ts_narrow_bracket(&island->line, -island->descent, island->inertial, sum, left == 1);
        if (!more) island->state = TS_ISLAND_GOING;
      }
      ts_claim_one(&searching, more);
    }
  }
}

// After a step: whether the island goes on, and if so how its factor is brought up to date.
TS_FN bool ts_continues_after_step(const ts_problem *p, const ts_islands *s, ts_island *island,
                                   int iteration) {
  float tolerance = ts_island_tolerance(p, island);
  // By convexity, the last step lowered the cost by at most alpha * descent.
  bool gained = iteration == 0 || island->line.alpha * island->descent > tolerance;
  if (iteration >= p->iterations || !gained ||
      !(ts_island_sum(s, island) > tolerance * tolerance)) {
    island->state = TS_ISLAND_DONE;
    return false;
  }
  const ts_term *term = s->term + island->first_term;
  int changes = 0, most = ts_most_updates(island->terms - island->columns);
  TS_BY_FOURS
  for (int k = 0; k < island->terms; k++) changes += ts_count_bits(term[k].changed);
  // One block is faster to factor than to update. The first iteration starts from M's factor, which
  // lacks the blocks between trees.
  bool anew = changes > (island->columns == 1 ? 0 : most) || (iteration == 0 && island->trees > 1);
  island->changes = changes;
  island->task = anew ? TS_COLUMN_FACTOR : TS_COLUMN_SOLVE;
  return true;
}

// Takes each island's step and finds its new gradient. Returns whether any island goes on.
TS_FN bool ts_advance_islands(const ts_problem *p, const ts_islands *s, ts_island_range range,
                              int iteration) {
  TS_FOR (k, range.terms.size) {
    ts_term *term = s->term + (range.terms.first + k);
    const ts_island *island = s->island + term->island;
    if (island->state != TS_ISLAND_GOING) continue;
    term->changed = ts_term_advance(p, s, term->index, island->line.alpha);
  }
  TS_FOR (k, range.columns.size) {
    int column = range.columns.first + k;
    const ts_island *island = s->island + s->island_at[column];
    if (island->state != TS_ISLAND_GOING) continue;
    ts_term_of_column(s, island, column)->first = ts_node_gradient(p, s, s->node_at[column]);
  }
  int going = 0;
  TS_SCAN (k, range.islands.size) {
    ts_island *island = s->island + (range.islands.first + ts_imin(k, range.islands.size - 1));
    ts_claim_one(&going, k < range.islands.size && island->state == TS_ISLAND_GOING &&
                             ts_continues_after_step(p, s, island, iteration));
  }
  return ts_agreed(going > 0);
}

// x = -inverse(H) gradient
TS_FN void ts_island_directions(const ts_problem *p, const ts_islands *s, ts_island_range range) {
  TS_WARP_EACH (k, range.islands.size) {
    ts_island *island = s->island + (range.islands.first + k);
    if (!ts_agreed(island->state == TS_ISLAND_GOING && island->task == TS_COLUMN_SOLVE &&
                   island->changes > 0))
      continue;
    bool valid = ts_update_island(p, s, island);
    TS_WARP_ONE {
      if (!valid) island->task = TS_COLUMN_FACTOR;
    }
  }
  int factored = 0;
  TS_SCAN (k, range.columns.size) {
    int column = range.columns.first + k, task = TS_COLUMN_SKIP;
    if (k < range.columns.size) {
      const ts_island *island = s->island + s->island_at[column];
      if (island->state == TS_ISLAND_GOING) {
        task = island->task;
        ts_load_column(s, column, ts_node_of_column(p, s, column), p->gradient, -1.0f);
      }
      s->H.column[column].task = (uint16_t)task;
    }
    ts_claim_one(&factored, task == TS_COLUMN_FACTOR);
  }
  if (ts_agreed(factored > 0)) ts_assemble_islands(p, s, range.columns);
  ts_sparse_factor_solve(&s->H, range.columns, s->x, s->floor);
}

// Whether an island's new direction is worth a line search.
TS_FN bool ts_needs_line_search(const ts_problem *p, const ts_islands *s, ts_island *island,
                                int iteration) {
  float before = island->descent, descent = -ts_island_sum(s, island);
  island->factors += island->task == TS_COLUMN_FACTOR;
  island->updates += island->task == TS_COLUMN_SOLVE ? island->changes : 0;
  island->descent = descent;
  if (iteration == 0) island->first_descent = descent;
  island->stalls += ts_stalled(descent, before, island->first_descent, island->changes);
  if (!(descent > 0.0f) || island->stalls == TS_MAX_STALLS) {
    float inertial = 0.0f;
    TS_ROLLED
    for (int k = 0; k < island->columns; k++) {
      ts_node node = ts_node_of_column(p, s, island->first_column + k);
      TS_ROLLED
      for (int i = 0; i < node.size; i++) inertial += ts_inertial_cost(p, node.first + i);
    }
    bool failed = ts_stopped_short(descent, inertial, ts_island_tolerance(p, island),
                                   iteration + 1 >= p->iterations);
    island->state = failed ? TS_ISLAND_FAILED : TS_ISLAND_DONE;
  } else if (iteration > 0 && 0.5f * descent < ts_island_tolerance(p, island)) {
    island->state = TS_ISLAND_LAST_STEP;  // take the full step, with no line search
  }
  return island->state == TS_ISLAND_GOING;
}

// Makes x the search direction. Returns whether any island goes on.
TS_FN bool ts_set_search_directions(const ts_problem *p, const ts_islands *s, ts_island_range range,
                                    int iteration) {
  TS_FOR (k, range.columns.size) {
    int column = range.columns.first + k;
    const ts_island *island = s->island + s->island_at[column];
    if (island->state != TS_ISLAND_GOING) continue;
    ts_node node = ts_node_of_column(p, s, column);
    float sum = 0.0f;
    TS_ROLLED
    for (int i = 0; i < node.size; i++) {
      float search = p->search[node.first + i] = ts_six_of(s->x, column)[i];
      sum = fmaf(p->gradient[node.first + i], search, sum);
    }
    ts_term_of_column(s, island, column)->first = sum;
  }
  int going = 0;
  TS_SCAN (k, range.islands.size) {
    ts_island *island = s->island + (range.islands.first + ts_imin(k, range.islands.size - 1));
    ts_claim_one(&going, k < range.islands.size && island->state == TS_ISLAND_GOING &&
                             ts_needs_line_search(p, s, island, iteration));
  }
  return ts_agreed(going > 0);
}

// Returns the most line searches that an island took.
TS_FN int ts_iterate_islands(const ts_problem *p, const ts_islands *s, ts_island_range range) {
  TS_ROLLED
  for (int iteration = 0;; iteration++) {  // iteration 0 only chooses the start
    ts_project_searches(p, s, range);
    if (iteration == 0) {
      ts_choose_starts(p, s, range);
    } else {
      ts_search_lines(p, s, range);
    }
    if (!ts_advance_islands(p, s, range, iteration)) return iteration;
    ts_island_directions(p, s, range);
    if (!ts_set_search_directions(p, s, range, iteration)) return iteration;
  }
}

// Gives the same outputs as ts_solve_newton. Each statistic is the most that one island took.
TS_FN ts_solver_stats ts_solve_islands(const ts_problem *p, const ts_islands *s) {
  ts_solver_stats stats = {0, 0, 0, false};
  TS_FOR (i, p->inertia.nv) {
    p->qacc_smooth[i] = p->qfrc_smooth[i];
    p->smooth_gradient[i] = p->gradient[i] = 0.0f;
  }
  ts_islands_solve_inertia(p, s, p->qacc_smooth);
  int failures = ts_count_lost_pivots(p, s);
  ts_start_islands(p, s);
  TS_ROLLED
  for (int first = 0, count = TS_BY_LEVELS ? s->count : 1; first < s->count; first += count) {
    if (!TS_BY_LEVELS && s->island[first].state == TS_ISLAND_DONE) continue;
    stats.iterations =
        ts_imax(stats.iterations, ts_iterate_islands(p, s, ts_range_of(s, first, count)));
  }
  ts_best updates = ts_best_none(), factors = ts_best_none();
  TS_REDUCE (i, s->count) {
    ts_best_offer(&updates, i, (float)s->island[i].updates);
    ts_best_offer(&factors, i, (float)s->island[i].factors);
    failures += s->island[i].state == TS_ISLAND_FAILED;
  }
  stats.failed = ts_tally(failures) > 0;
  stats.updates = (int)ts_best_total(updates).value;
  stats.factors = (int)ts_best_total(factors).value;
  TS_FOR (column, s->H.n) {
    if (s->island[s->island_at[column]].state != TS_ISLAND_LAST_STEP) continue;
    ts_node node = ts_node_of_column(p, s, column);
    TS_ROLLED
    for (int i = node.first; i < node.first + node.size; i++) p->qacc[i] += p->search[i];
  }
  return stats;
}

#endif
