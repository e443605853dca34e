// A world's varied values: reading them, checking them, and passing them on to the step's tables.
#ifndef TS_ENGINE_VARY_VALUES_H
#define TS_ENGINE_VARY_VALUES_H

#include "engine/world.h"
#include "models/variables.h"

// The address of an entry of a constant, to write to. Worlds must not share that table.
#define TS_CONSTANT(w, type, name, i) ((type *)&TS_OWN(w, name, i))

TS_FN bool ts_is_constant(const ts_world *w, int table) {
  return w->m->recipe->constant[table].words > 0;
}

TS_FN float ts_nominal(const ts_world *w, int variable, int i) {
  const ts_recipe *recipe = w->m->recipe;
  return recipe->element[recipe->variable[variable].first + i].nominal;
}

// The model's, if the variable does not vary.
TS_FN float ts_given(const ts_world *w, int variable, int i) {
  const ts_variable *own = w->m->recipe->variable + variable;
  if (!own->given) return ts_nominal(w, variable, i);
  return own->given[ts_owner(w) * own->count * own->width + i];
}

TS_FN ts_vec3 ts_given3(const ts_world *w, int variable, int i) {
  return ts_v3(ts_given(w, variable, i), ts_given(w, variable, i + 1),
               ts_given(w, variable, i + 2));
}

// The rules on a row as a whole are charged to its first element.
TS_FN bool ts_is_allowed(const ts_world *w, int variable, int i) {
  const ts_recipe *recipe = w->m->recipe;
  ts_element element = recipe->element[recipe->variable[variable].first + i];
  float x = ts_given(w, variable, i);
  if (!(element.low <= x && x <= element.high)) return false;
  if (variable == TS_VAR_actuator_forcerange && i % 2 == 0)
    return element.low == element.high || !(x > ts_given(w, variable, i + 1));
  if (variable != TS_VAR_body_iquat || i % 4) return true;
  ts_vec3 rest = ts_given3(w, variable, i + 1);
  return !(fabsf(fmaf(x, x, ts_dot(rest, rest)) - 1.0f) > 1e-4f);
}

typedef struct {
  unsigned changed;  // the variables that differ from the model's
  int verdict;
} ts_inspection;

TS_FN ts_inspection ts_inspect(const ts_world *w) {
  ts_inspection found = {0, 0};
  ts_best fault = ts_best_none();
  TS_ROLLED
  for (int variable = 0; variable < TS_NVARIABLE; variable++) {
    ts_variable own = w->m->recipe->variable[variable];
    int differing = 0;
    TS_REDUCE (i, own.given ? own.count * own.width : 0) {
      differing += ts_given(w, variable, i) != ts_nominal(w, variable, i);
      if (!ts_is_allowed(w, variable, i)) ts_best_offer(&fault, own.first + i, 0.0f);
    }
    if (ts_tally(differing)) found.changed |= 1U << variable;
  }
  found.verdict = 1 + ts_best_total(fault).index;
  return found;
}

typedef uint32_t __attribute__((may_alias)) ts_word;  // of a table, whether an int or a float

TS_FN void ts_restore_constants(const ts_world *w) {
  TS_ROLLED
  for (int table = 0; table < TS_NOWN; table++) {
    ts_constant constant = w->m->recipe->constant[table];
    if (!constant.words) continue;
    ts_word *own = (ts_word *)constant.own + (size_t)w->index * (size_t)constant.words;
    TS_FOR (i, constant.words) own[i] = ((const ts_word *)constant.nominal)[i];
  }
}

// For the constants that have a variable's shape. What the loader added to a value stays.
TS_FN void ts_pass_on_values(const ts_world *w, unsigned changed) {
  const ts_recipe *recipe = w->m->recipe;
  TS_EACH_BIT (bit, changed) {
    int variable = (int)bit, table = recipe->variable[variable].table;
    if (table < 0 || !ts_is_constant(w, table)) continue;
    ts_constant constant = recipe->constant[table];
    float *own = (float *)constant.own + (size_t)w->index * (size_t)constant.words;
    TS_FOR (i, constant.words) {
      float nominal = ts_nominal(w, variable, i), given = ts_given(w, variable, i);
      if (given != nominal) own[i] = own[i] == nominal ? given : (own[i] - nominal) + given;
    }
  }
}

#endif
