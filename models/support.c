// The list of what is simulated. Whatever is not on it is refused, by name.
#include <mujoco/mujoco.h>

#include "models/model.h"

static const int enable_flags =
    mjENBL_OVERRIDE | mjENBL_ENERGY | mjENBL_FWDINV | mjENBL_INVDISCRETE | mjENBL_DIAGEXACT;

static void refuse_unless(ts_builder *b, bool supported, const char *what) {
  if (!supported) ts_stop(b, TS_UNSUPPORTED, "the model uses %s, which is not supported", what);
}

static void check_limit(ts_builder *b, mjtSize count, int limit, const char *what) {
  if (count <= limit) return;
  ts_stop(b, TS_UNSUPPORTED, "the model has %lld %s; the limit is %d", (long long)count, what,
          limit);
}

static void check_options(ts_builder *b) {
  const mjOption *opt = &b->mj->opt;
  if (!((float)opt->timestep > 0)) ts_stop(b, TS_BAD_INPUT, "timestep must be positive");
  if (!((float)opt->impratio > 0)) ts_stop(b, TS_BAD_INPUT, "impratio must be positive");
  refuse_unless(b, opt->integrator >= 0 && opt->integrator <= mjINT_IMPLICITFAST,
                "an unknown integrator");
  for (int i = 0; i < mjNENABLE; i++) {
    if (!(opt->enableflags & ~enable_flags & 1 << i)) continue;
    ts_stop(b, TS_UNSUPPORTED, "the model enables the flag %s, which is not supported",
            mjENABLESTRING[i]);
  }
  if (!ts_enabled(b, mjDSBL_NATIVECCD)) {
    ts_note(b, "nativeccd is disabled, but convex pairs are collided as if it were enabled");
  }
  if (opt->solver == mjSOL_PGS) ts_note(b, "PGS is solved with Newton, which has the same optimum");
  if (opt->solver == mjSOL_CG) ts_note(b, "CG is solved with Newton, which has the same optimum");
}

static void check_contacts(ts_builder *b) {
  const mjModel *mj = b->mj;
  for (int g = 0; g < mj->ngeom; g++) {
    if (mj->geom_type[g] == mjGEOM_SDF) ts_refuse(b, mjOBJ_GEOM, g, "is an SDF");
  }
}

static void check_actuator(ts_builder *b, int u) {
  const mjModel *mj = b->mj;
  int dyntype = mj->actuator_dyntype[u];
  int gaintype = mj->actuator_gaintype[u], biastype = mj->actuator_biastype[u];
  int motor_parts =
      (dyntype == mjDYN_DCMOTOR) + (gaintype == mjGAIN_DCMOTOR) + (biastype == mjBIAS_DCMOTOR);
  const char *what = NULL;
  if (mj->actuator_trntype[u] > mjTRN_SO3) what = "has a kind of transmission";
  if (dyntype >= mjDYN_USER) what = "has a user dyntype";
  if (gaintype >= mjGAIN_USER) what = "has a user gaintype";
  if (biastype >= mjBIAS_USER) what = "has a user biastype";
  if (motor_parts % 3) what = "has dcmotor for only some of dyntype, gaintype and biastype";
  // MuJoCo buffers only the first control, and leaves the others undefined.
  if (mj->actuator_delay[u] > 0 && mj->actuator_ctrlnum[u] > 1) {
    what = "has a delay on several controls";
  }
  if (what) ts_refuse(b, mjOBJ_ACTUATOR, u, what);
}

void ts_check_support(ts_builder *b) {
  const mjModel *mj = b->mj;
  check_limit(b, mj->nv, TS_MAX_DOFS, "dofs");
  check_limit(b, mj->ngeom, TS_MAX_GEOMS, "geoms");
  check_limit(b, mj->npair, INT16_MAX, "explicit pairs");
  refuse_unless(b, mj->nflex == 0, "flexes");
  refuse_unless(b, mj->nplugin == 0, "plugins");
  check_options(b);
  check_contacts(b);
  for (int s = 0; s < mj->nsensor; s++) ts_check_sensor(b, s);
  for (int e = 0; e < mj->neq; e++) {
    if (mj->eq_type[e] < mjEQ_CONNECT || mj->eq_type[e] > mjEQ_TENDON)
      ts_refuse(b, mjOBJ_EQUALITY, e, "is of a type");
  }
  for (int u = 0; u < mj->nactuator; u++) check_actuator(b, u);
}
