// The state that worlds start from: keyframe 0, or the model's defaults where there is none.
#include <mujoco/mujoco.h>

#include "models/model.h"

static void fill(float *target, const mjtNum *source, int count) {
  for (int i = 0; i < count; i++) target[i] = (float)source[i];
}

// A keyframe holds no history, so every world starts with that of mj_resetData.
static void build_history(ts_builder *b) {
  double *history = TS_NEW_TABLE(b, start_history, b->m->nhistory);
  if (!b->m->nhistory) return;
  mjModel lean = *b->mj;
  lean.nuserdata = 0;  // it can be any size, and nothing here reads it
  mjData *d = mj_makeData(&lean);
  if (!d) ts_stop(b, TS_NO_MEMORY, "out of memory");
  mju_copy(history, d->history, b->m->nhistory);
  mj_deleteData(d);
}

void ts_build_start(ts_builder *b) {
  const mjModel *mj = b->mj;
  const ts_tables *m = b->m;
  float *qpos = TS_NEW_TABLE(b, start_qpos, m->nq), *qvel = TS_NEW_TABLE(b, start_qvel, m->nv);
  float *act = TS_NEW_TABLE(b, start_act, m->na), *ctrl = TS_NEW_TABLE(b, start_ctrl, m->nu);
  float *pos = TS_NEW_TABLE(b, start_mocap_pos, 3 * m->nmocap);
  float *quat = TS_NEW_TABLE(b, start_mocap_quat, 4 * m->nmocap);
  uint8_t *active = TS_NEW_TABLE(b, start_eq_active, m->neq);
  for (int e = 0; e < m->neq; e++) active[e] = mj->eq_active0[e];
  build_history(b);
  if (mj->nkey) {
    b->m->opt.start_time = mj->key_time[0];
    fill(qpos, mj->key_qpos, m->nq);
    fill(qvel, mj->key_qvel, m->nv);
    fill(act, mj->key_act, m->na);
    fill(ctrl, mj->key_ctrl, m->nu);
    fill(pos, mj->key_mpos, 3 * m->nmocap);
    fill(quat, mj->key_mquat, 4 * m->nmocap);
    return;
  }
  fill(qpos, mj->qpos0, m->nq);
  for (int u = 0; u < m->nactuator; u++) {
    bool quaternion =
        mj->actuator_gaintype[u] == mjGAIN_SO3 && mj->actuator_ctrlspec[u] == mjCHART_QUAT;
    if (quaternion) ctrl[mj->actuator_ctrladr[u]] = 1.0f;
  }
  for (int body = 0; body < m->nbody; body++) {
    ptrdiff_t id = mj->body_mocapid[body];
    if (id < 0) continue;
    ts_store3(pos + 3 * id, m->body_pos[body]);
    ts_quat_store(quat + 4 * id, m->body_quat[body]);
  }
}
