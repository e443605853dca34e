// Actuators' gains, biases and clamps, with the model's disable flags applied.
#include <mujoco/mujoco.h>

#include "models/model.h"

static ts_vec2 range_if(bool limited, const mjtNum *ranges, ptrdiff_t index) {
  if (!limited) return (ts_vec2){-INFINITY, INFINITY};
  return (ts_vec2){(float)ranges[2 * index], (float)ranges[2 * index + 1]};
}

static ts_vec3 first_three(const mjtNum *p) { return ts_v3((float)p[0], (float)p[1], (float)p[2]); }

// A position servo on a ball joint, or on the turn between two sites, aims at an angle on a circle.
static float period_of(const mjModel *mj, ptrdiff_t u) {
  const mjtNum *gear = mj->actuator_gear + 6 * u;
  const int *id = mj->actuator_trnid + 2 * u;
  bool servo = mj->actuator_gaintype[u] == mjGAIN_FIXED &&
               mj->actuator_biastype[u] == mjBIAS_AFFINE &&
               mj->actuator_gainprm[mjNGAIN * u] == -mj->actuator_biasprm[mjNBIAS * u + 1];
  if (!servo) return 0.0f;
  int type = mj->actuator_trntype[u];
  if (type == mjTRN_SITE && id[1] >= 0 && mju_isZero(gear, 3)) {
    return (float)(2 * mjPI * mju_norm3(gear + 3));
  }
  bool ball = type <= mjTRN_JOINTINPARENT && mj->jnt_type[id[0]] == mjJNT_BALL;
  return ball ? (float)(2 * mjPI * mju_norm3(gear)) : 0.0f;
}

void ts_build_actuators(ts_builder *b) {
  const mjModel *mj = b->mj;
  ts_vec2 *clamp = TS_NEW_TABLE(b, ctrl_clamp, mj->nu);
  ts_vec2 *range = TS_NEW_TABLE(b, ctrl_range, mj->nu);
  for (int i = 0; i < mj->nu; i++) {
    bool limited = mj->actuator_ctrllimited[i];
    range[i] = range_if(limited, mj->actuator_ctrlrange, i);
    clamp[i] = range_if(limited && ts_enabled(b, mjDSBL_CLAMPCTRL), mj->actuator_ctrlrange, i);
  }
  ts_vec2 *force = TS_NEW_TABLE(b, force_clamp, mj->nactuator);
  ts_vec3 *gain = TS_NEW_TABLE(b, actuator_gain, mj->nactuator);
  ts_vec3 *bias = TS_NEW_TABLE(b, actuator_bias, mj->nactuator);
  float *period = TS_NEW_TABLE(b, actuator_period, mj->nactuator);
  for (ptrdiff_t u = 0; u < mj->nactuator; u++) {
    int group = mj->actuator_group[u];
    bool off = group >= 0 && group <= 30 && (mj->opt.disableactuator >> group & 1);
    if (off || !b->m->opt.actuation) continue;
    force[u] = range_if(mj->actuator_forcelimited[u], mj->actuator_forcerange, u);
    gain[u] = first_three(mj->actuator_gainprm + mjNGAIN * u);
    if (mj->actuator_gaintype[u] == mjGAIN_FIXED) gain[u].y = gain[u].z = 0.0f;
    if (mj->actuator_biastype[u] == mjBIAS_AFFINE) {
      bias[u] = first_three(mj->actuator_biasprm + mjNBIAS * u);
    }
    period[u] = period_of(mj, u);
  }
  ts_name_feature(b, mj->nactuator > 0, "actuators", 0);
}
