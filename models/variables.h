// The model's fields that can vary between worlds, and the recipe for what depends on them.
//
// A caller writes a variable in MuJoCo's layout. Where a table of the step holds just those values,
// the two are one array. Every other table that the variable bears on is a constant: a recompute
// restores the model's, and then amends it for the variables that differ from the model's.
#ifndef TS_MODELS_VARIABLES_H
#define TS_MODELS_VARIABLES_H

#include "models/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TS_NPRM 10  // the width of actuator_gainprm and actuator_biasprm

// Name; member of mjModel; kind of object; count (of the tables `m`); width; the table of its
// shape.
// clang-format off
#define TS_VARIABLES(X) \
  X(body_mass,           body_mass,           BODY,     m->nbody,     1,       TS_OWN_body_mass) \
  X(body_inertia,        body_inertia,        BODY,     m->nbody,     3,       TS_OWN_body_inertia) \
  X(body_ipos,           body_ipos,           BODY,     m->nbody,     3,       TS_OWN_body_ipos) \
  X(body_iquat,          body_iquat,          BODY,     m->nbody,     4,       TS_OWN_body_iquat) \
  X(dof_armature,        dof_armature,        DOF,      m->nv,        1,       TS_OWN_dof_armature) \
  X(dof_damping,         dof_damping,         DOF,      m->nv,        1,       TS_OWN_dof_damping) \
  X(dof_frictionloss,    dof_frictionloss,    DOF,      m->nv,        1,       TS_OWN_dof_frictionloss) \
  X(jnt_stiffness,       jnt_stiffness,       JOINT,    m->njnt,      1,       TS_OWN_jnt_stiffness) \
  X(geom_size,           geom_size,           GEOM,     m->ngeom,     3,       TS_OWN_geom_size) \
  X(geom_friction,       geom_friction,       GEOM,     m->ngeom,     3,       TS_OWN_geom_friction) \
  X(pair_friction,       pair_friction,       PAIR,     m->npair,     5,       TS_OWN_pair_friction) \
  X(tendon_stiffness,    tendon_stiffness,    TENDON,   m->ntendon,   1,       TS_OWN_tendon_stiffness) \
  X(tendon_damping,      tendon_damping,      TENDON,   m->ntendon,   1,       TS_OWN_tendon_damping) \
  X(actuator_gainprm,    actuator_gainprm,    ACTUATOR, m->nactuator, TS_NPRM, -1) \
  X(actuator_biasprm,    actuator_biasprm,    ACTUATOR, m->nactuator, TS_NPRM, -1) \
  X(actuator_forcerange, actuator_forcerange, ACTUATOR, m->nactuator, 2,       TS_OWN_force_clamp) \
  X(gravity,             opt.gravity,         UNKNOWN,  3,            1,       TS_OWN_gravity)
// clang-format on

#define TS_DECLARE_VARIABLE(name, ...) TS_VAR_##name,
enum { TS_VARIABLES(TS_DECLARE_VARIABLE) TS_NVARIABLE };

// Sets of variables.
#define TS_VAR_BIT(name) (1U << TS_VAR_##name)
#define TS_VARS_OF_M                                                          \
  (TS_VAR_BIT(body_mass) | TS_VAR_BIT(body_inertia) | TS_VAR_BIT(body_ipos) | \
   TS_VAR_BIT(body_iquat) | TS_VAR_BIT(dof_armature))
#define TS_VARS_OF_GAINS (TS_VAR_BIT(actuator_gainprm) | TS_VAR_BIT(actuator_biasprm))

// One float of a variable: the model's value, and those that a world may give it.
typedef struct {
  float nominal, low, high;
} ts_element;

// A verdict is 0 for a sound world. The other faults are 1 + the index of an element.
#define TS_VERDICT_SINGULAR (-1)

typedef struct {
  const float *given;  // [worlds, count, width]; NULL unless it varies
  int first;           // into `element`
  int count, width;
  int table;  // TS_OWN_*, or -1
} ts_variable;

typedef struct {
  void *own;  // [worlds, words]
  const void *nominal;
  int words;  // 0 unless the table is a constant of some variable that varies
} ts_constant;

typedef struct {
  double lengthrange[2], acc0;
  float period;      // that it has whenever its gains make it a servo; 0 if they do not decide that
  int gains;         // of its first parameters that are a row of actuator_gain: 0, 1 or 3
  bool affine_bias;  // its first three are a row of actuator_bias
  bool turns;        // but for an orientation's stiffness, which is its gain
} ts_actuator_recipe;

enum {
  TS_BODY_SLIDES = 1,  // MuJoCo takes its inverse weight from its mass alone
  TS_BODY_BOXED = 2,   // the fluid acts on its inertia box
};

typedef struct ts_recipe {
  ts_variable variable[TS_NVARIABLE];
  ts_constant constant[TS_NOWN];
  const ts_element *element;
  const ts_actuator_recipe *actuator;
  const int *body_kind;      // TS_BODY_*
  const ts_vec3 *mocap_pos;  // with the next, where the model places them
  const ts_quat *mocap_quat;
  double density, viscosity;
  float meaninertia;
  bool wraps;         // some tendon goes round a geom
  int spare, nspare;  // where the spare vectors begin in fast memory, and how many there are
} ts_recipe;

// What a batch needs in order to vary a model. `extended` begins as a copy of that model, and owns
// only the tables that are new, the recipe's among them.
typedef struct {
  ts_model extended;
  ts_recipe recipe;
  bool damps_implicitly;
} ts_variation;

ts_status ts_variation_build(const ts_model *model, ts_variation *variation, ts_error *error);
void ts_variation_free(ts_variation *variation);  // also after a failure

// Fails if there is no such variable, or if the model's flags would have it ignored.
ts_status ts_find_variable(const ts_model *model, const char *name, int *variable, ts_error *error);

// The set of variables that one of TS_OWN_TABLES is a constant of.
unsigned ts_constant_sources(const ts_variation *variation, int table);

// That table in host memory, as the model has it; and the size of its entries.
ts_table ts_nominal_table(const ts_model *model, const ts_variation *variation, int table,
                          size_t *entry_bytes);

// Sets the range of one element of an object's row. Returns why it must stay as it is, or NULL.
const char *ts_limit_element(const ts_variation *variation, int variable, int object, int column,
                             ts_element *element);

// Puts into words what is wrong with a world's element of that variable, and returns TS_BAD_INPUT.
ts_status ts_explain_value(const ts_variation *variation, int world, int variable, int index,
                           float value, ts_error *error);

#ifdef __cplusplus
}
#endif

#endif
