// The constraints known at load, and the masks of dofs that constraint rows are laid out by.
#include <mujoco/mujoco.h>

#include "models/model.h"

static bool constrains(const ts_builder *b, int disable_bit) {
  return ts_enabled(b, disable_bit | mjDSBL_CONSTRAINT);
}

static void mark_dof(const ts_tables *m, int dof, uint32_t *mask) {
  for (int k = 0; k < m->ntile; k++) {
    int bit = dof - m->tile_span[k].first;
    if (bit >= 0 && bit < m->tile_span[k].size) mask[k] |= 1U << bit;
  }
}

static void mark_chain(const ts_builder *b, int body, uint32_t *mask) {
  for (int dof = ts_last_dof(b->mj, body); dof >= 0; dof = b->mj->dof_parentid[dof]) {
    mark_dof(b->m, dof, mask);
  }
}

static void mark_source(const ts_builder *b, ts_source source, uint32_t *mask) {
  const ts_tables *m = b->m;
  for (int i = 0; i < 3; i++) mark_dof(m, m->jnt_dofadr[source.id] + i, mask);
}

static void add_source(ts_builder *b, ts_source *sources, int kind, int id, int rows) {
  ts_tables *m = b->m;
  sources[m->nsource] = (ts_source){kind, id, rows, m->nbody + m->nsource};
  m->nsource++;
  m->most_fixed_rows += rows;
}

static void list_sources(ts_builder *b) {
  const mjModel *mj = b->mj;
  ts_source *sources = TS_NEW_TABLE(b, source, mj->neq + 3 * mj->ntendon + mj->njnt);
  for (int joint = 0; joint < mj->njnt && constrains(b, mjDSBL_LIMIT); joint++) {
    if (!mj->jnt_limited[joint] || mj->jnt_type[joint] != mjJNT_BALL) continue;
    add_source(b, sources, TS_SOURCE_BALL_LIMIT, joint, 1);
    ts_name_feature(b, true, "ball joint limits", TS_FEATURE_MECHANISMS);
  }
}

static void build_unit_rows(ts_builder *b) {
  ts_tables *m = b->m;
  int *qposadr = TS_NEW_TABLE(b, dof_limit_qposadr, m->nv), rows = 0;
  float *friction = (float *)m->dof_frictionloss;
  for (int dof = 0; dof < m->nv; dof++) {
    int joint = m->dof_jntid[dof];
    bool limited = b->mj->jnt_limited[joint] && m->jnt_type[joint] >= TS_JOINT_SLIDE &&
                   constrains(b, mjDSBL_LIMIT);
    qposadr[dof] = limited ? m->jnt_qposadr[joint] : -1;
    if (!constrains(b, mjDSBL_FRICTIONLOSS)) friction[dof] = 0.0f;
    bool narrow = m->jnt_range[joint].y - m->jnt_range[joint].x <= 4.0f * m->jnt_margin[joint];
    rows += (friction[dof] > 0) + limited + (limited && narrow);  // then both ends can be active
    ts_name_feature(b, limited, "joint limits", 0);
    ts_name_feature(b, friction[dof] > 0, "friction loss", 0);
  }
  m->opt.unit_rows = rows > 0;
  m->most_fixed_rows += rows;
}

void ts_build_sources(ts_builder *b) {
  const ts_tables *m = b->m;
  build_unit_rows(b);
  list_sources(b);
  ptrdiff_t ntile = m->ntile;
  uint32_t *masks = TS_NEW_TABLE(b, dof_mask, (m->nbody + m->nsource) * ntile);
  for (int body = 0; body < m->nbody; body++) mark_chain(b, body, masks + body * ntile);
  for (int s = 0; s < m->nsource; s++)
    mark_source(b, m->source[s], masks + m->source[s].mask * ntile);
}
