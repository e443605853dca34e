// Checking a model's indices, counts and kinds. MuJoCo's loader has already checked that most ids
// and address ranges lie inside their arrays; this adds the rest, and the order that we rely on.
#include "models/consistency.h"

#include <mujoco/mujoco.h>
#include <setjmp.h>

#include "base/error.h"

#define MOST_LEVELS 1000  // of a mesh's tree, which is walked by recursion

typedef struct {
  const mjModel *mj;
  ts_error *why;
  jmp_buf stop;
} checker;

static void within(checker *c, const char *name, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return;
  (void)ts_fail(c->why, TS_BAD_INPUT, "%s holds %lld, which does not fit the rest of the model",
                name, (long long)value);
  longjmp(c->stop, 1);
}

#define WITHIN(array, i, least, most) within(c, #array, c->mj->array[i], least, most)
#define EQUALS(array, i, value) WITHIN(array, i, value, value)
#define TOTAL(size, value) within(c, #size, c->mj->size, value, value)
#define EACH(array, count, least, most) \
  for (ptrdiff_t item = 0; item < (count); item++) WITHIN(array, item, least, most)

// A list in a pool, whose entries go up to `most`.
#define LIST(list, adr, num, i, pool_size, most) \
  WITHIN(adr, i, 0, pool_size);                  \
  WITHIN(num, i, 0, (pool_size)-c->mj->adr[i]);  \
  for (ptrdiff_t item = 0; item < c->mj->num[i]; item++) WITHIN(list, c->mj->adr[i] + item, 0, most)

static void check_kinds(checker *c) {
  const mjModel *mj = c->mj;
  EACH(jnt_type, mj->njnt, 0, mjJNT_HINGE);
  EACH(geom_type, mj->ngeom, 0, mjNGEOMTYPES - 1);
  EACH(site_type, mj->nsite, 0, mjNGEOMTYPES - 1);
  EACH(geom_condim, mj->ngeom, 1, 6);
  EACH(pair_dim, mj->npair, 1, 6);
  EACH(eq_objtype, mj->neq, 0, mjNOBJECT - 1);
  EACH(wrap_type, mj->nwrap, 0, mjWRAP_CYLINDER);
  EACH(actuator_trntype, mj->nactuator, 0, INT32_MAX);
  EACH(actuator_dyntype, mj->nactuator, 0, INT32_MAX);
  EACH(actuator_gaintype, mj->nactuator, 0, INT32_MAX);
  EACH(actuator_biastype, mj->nactuator, 0, INT32_MAX);
  for (int g = 0; g < mj->ngeom; g++) {
    if (mj->geom_type[g] == mjGEOM_MESH) WITHIN(geom_dataid, g, 0, mj->nmesh - 1);
    if (mj->geom_type[g] == mjGEOM_HFIELD) WITHIN(geom_dataid, g, 0, mj->nhfield - 1);
  }
}

typedef struct {
  int64_t joint, dof, qpos, geom, tree, mocap;
} tally;

// `last` is the dof before the joint's on the way from the world. Returns the joint's last.
static int64_t check_joint(checker *c, tally *next, int body, int64_t last) {
  static const int dofs[] = {6, 3, 1, 1}, positions[] = {7, 4, 1, 1};
  int64_t joint = next->joint++;
  int type = c->mj->jnt_type[joint];
  EQUALS(jnt_bodyid, joint, body);
  EQUALS(jnt_qposadr, joint, next->qpos);
  EQUALS(jnt_dofadr, joint, next->dof);
  within(c, "nv", c->mj->nv, next->dof + dofs[type], INT32_MAX);
  next->qpos += positions[type];
  for (int k = 0; k < dofs[type]; k++, last = next->dof++) {
    if (last < 0) {
      within(c, "ntree", c->mj->ntree, next->tree + 1, INT32_MAX);
      EQUALS(tree_dofadr, next->tree, next->dof);
      next->tree++;
    }
    EQUALS(dof_bodyid, next->dof, body);
    EQUALS(dof_jntid, next->dof, joint);
    EQUALS(dof_parentid, next->dof, last);
    EQUALS(dof_treeid, next->dof, next->tree - 1);
  }
  return last;
}

// Joints, dofs, geoms and trees are numbered in the order of their bodies.
static void check_bodies(checker *c) {
  const mjModel *mj = c->mj;
  tally next = {0};
  for (int body = 0; body < mj->nbody; body++) {
    WITHIN(body_parentid, body, 0, body ? body - 1 : 0);
    int parent = mj->body_parentid[body], above = parent;
    EQUALS(body_rootid, body, parent ? mj->body_rootid[parent] : body);
    WITHIN(body_jntnum, body, 0, body ? mj->njnt - next.joint : 0);
    if (mj->body_jntnum[body]) EQUALS(body_jntadr, body, next.joint);
    while (above && !mj->body_dofnum[above]) above = mj->body_parentid[above];
    int64_t first = next.dof,
            last = above ? mj->body_dofadr[above] + mj->body_dofnum[above] - 1 : -1;
    for (int k = 0; k < mj->body_jntnum[body]; k++) last = check_joint(c, &next, body, last);
    EQUALS(body_dofnum, body, next.dof - first);
    if (next.dof > first) EQUALS(body_dofadr, body, first);
    EQUALS(body_treeid, body, last < 0 ? -1 : mj->dof_treeid[last]);
    if (mj->body_mocapid[body] != -1) {
      EQUALS(body_mocapid, body, next.mocap);
      next.mocap++;
    }
    WITHIN(body_geomnum, body, 0, mj->ngeom - next.geom);
    if (mj->body_geomnum[body]) EQUALS(body_geomadr, body, next.geom);
    for (int k = 0; k < mj->body_geomnum[body]; k++, next.geom++)
      EQUALS(geom_bodyid, next.geom, body);
  }
  TOTAL(njnt, next.joint);
  TOTAL(nq, next.qpos);
  TOTAL(nv, next.dof);
  TOTAL(ngeom, next.geom);
  TOTAL(ntree, next.tree);
  TOTAL(nmocap, next.mocap);
  for (int tree = 0; tree < mj->ntree; tree++) {
    int64_t end = tree + 1 < mj->ntree ? mj->tree_dofadr[tree + 1] : mj->nv;
    EQUALS(tree_dofnum, tree, end - mj->tree_dofadr[tree]);
  }
}

// A row holds its dof's ancestors and then the dof; a simple dof's holds the dof alone.
static void check_inertia(checker *c) {
  const mjModel *mj = c->mj;
  int64_t next = 0;
  for (int dof = 0; dof < mj->nv; dof++) {
    EQUALS(M_rowadr, dof, next);
    WITHIN(M_rownnz, dof, 1, mj->nC - next);
    next += mj->M_rownnz[dof];
    int column = dof;
    for (int64_t i = next - 1; i >= mj->M_rowadr[dof]; i--, column = mj->dof_parentid[column]) {
      WITHIN(M_colind, i, column < 0 ? 0 : column, column);
    }
  }
  TOTAL(nC, next);
}

// MuJoCo reads these when it makes the mjData that histories start from.
#define SPARSE(matrix, rows, entries)                                                 \
  for (int64_t row = 0, next = 0; row < (rows); next += mj->matrix##_rownnz[row++]) { \
    EQUALS(matrix##_rowadr, row, next);                                               \
    WITHIN(matrix##_rownnz, row, 0, (entries)-next);                                  \
  }                                                                                   \
  EACH(matrix##_colind, entries, 0, mj->nv - 1)

static void check_data_layout(checker *c) {
  const mjModel *mj = c->mj;
  within(c, "nbvhdynamic", mj->nbvhdynamic, 0, mj->nbvh);
  SPARSE(B, mj->nbody, mj->nB);
  SPARSE(D, mj->nv, mj->nD);
}

// A history has two words, and then a time and `width` values for each sample.
#define HISTORY(kind, i, width)                                            \
  if (mj->kind##_historyadr[i] == -1) {                                    \
    EQUALS(kind##_history, 2 * (i), 0);                                    \
  } else {                                                                 \
    WITHIN(kind##_historyadr, i, 0, mj->nhistory - 2);                     \
    WITHIN(kind##_history, 2 * (i), 1,                                     \
           (mj->nhistory - mj->kind##_historyadr[i] - 2) / (1 + (width))); \
  }

static void check_actuators_and_sensors(checker *c) {
  const mjModel *mj = c->mj;
  int64_t control = 0, output = 0, activation = 0, reading = 0, history = 0;
  for (ptrdiff_t u = 0; u < mj->nactuator; u++) {
    WITHIN(actuator_ctrlnum, u, 0, mj->nu - control);
    WITHIN(actuator_outnum, u, 1, mj->nout - output);
    WITHIN(actuator_actnum, u, 0, mj->na - activation);
    if (mj->actuator_ctrlnum[u]) EQUALS(actuator_ctrladr, u, control);
    if (mj->actuator_actnum[u]) EQUALS(actuator_actadr, u, activation);
    EQUALS(actuator_outadr, u, output);
    control += mj->actuator_ctrlnum[u];
    output += mj->actuator_outnum[u];
    activation += mj->actuator_actnum[u];
    HISTORY(actuator, u, 1)
    history += 2 + mj->actuator_history[2 * u] * (2LL + mj->actuator_ctrlnum[u]);
  }
  for (ptrdiff_t s = 0; s < mj->nsensor; s++) {
    EQUALS(sensor_adr, s, reading);
    WITHIN(sensor_dim, s, 0, mj->nsensordata - reading);
    reading += mj->sensor_dim[s];
    HISTORY(sensor, s, (int64_t)mj->sensor_dim[s])
    history += 2 + mj->sensor_history[2 * s] * (1LL + mj->sensor_dim[s]);
  }
  TOTAL(nu, control);
  TOTAL(nout, output);
  TOTAL(na, activation);
  TOTAL(nsensordata, reading);
  within(c, "nhistory", mj->nhistory, 0, history);
  within(c, "nJmom", mj->nJmom, 0, 2 * mj->nout * mj->nv);
  if (!mj->nplugin) TOTAL(npluginstate, 0);
}

// A graph is two counts, each vertex's first edge, each vertex's id, and then lists of neighbours
// that end in -1.
static void check_hull(checker *c, int mesh) {
  const mjModel *mj = c->mj;
  WITHIN(mesh_graphadr, mesh, 0, mj->nmeshgraph - 2);
  int64_t adr = mj->mesh_graphadr[mesh], room = mj->nmeshgraph - adr - 2;
  WITHIN(mesh_graph, adr, 1, room / 3);
  int64_t vertices = mj->mesh_graph[adr];
  WITHIN(mesh_graph, adr + 1, 0, (room - 3 * vertices) / 3);
  int64_t edges = vertices + 3 * (int64_t)mj->mesh_graph[adr + 1], first = adr + 2 + 2 * vertices;
  for (int64_t v = 0; v < vertices; v++) {
    WITHIN(mesh_graph, adr + 2 + v, 0, edges - 1);
    WITHIN(mesh_graph, adr + 2 + vertices + v, 0, mj->mesh_vertnum[mesh] - 1);
  }
  for (int64_t e = 0; e < edges; e++)
    WITHIN(mesh_graph, first + e, -1, e + 1 < edges ? vertices - 1 : -1);
  WITHIN(mesh_polyadr, mesh, 0, mj->nmeshpoly);
  WITHIN(mesh_polynum, mesh, 0, mj->nmeshpoly - mj->mesh_polyadr[mesh]);
  for (int k = 0; k < mj->mesh_polynum[mesh]; k++) {
    WITHIN(mesh_polyvertnum, mj->mesh_polyadr[mesh] + k, 1, INT32_MAX);
    LIST(mesh_polyvert, mesh_polyvertadr, mesh_polyvertnum, mj->mesh_polyadr[mesh] + k,
         mj->nmeshpolyvert, mj->mesh_vertnum[mesh] - 1);
  }
  for (int k = 0; k < mj->mesh_vertnum[mesh]; k++) {
    LIST(mesh_polymap, mesh_polymapadr, mesh_polymapnum, mj->mesh_vertadr[mesh] + k,
         mj->nmeshpolymap, mj->mesh_polynum[mesh] - 1);
  }
}

// Nodes are numbered depth first. Returns the number that follows the subtree.
static int check_subtree(checker *c, int mesh, int node, int depth, int *leaves) {
  const mjModel *mj = c->mj;
  ptrdiff_t adr = mj->mesh_bvhadr[mesh] + node;
  within(c, "bvh_depth", depth, 0, MOST_LEVELS);
  WITHIN(bvh_nodeid, adr, -1, *leaves < mj->mesh_facenum[mesh] ? mj->mesh_facenum[mesh] - 1 : -1);
  *leaves += mj->bvh_nodeid[adr] >= 0;
  int next = node + 1;
  for (int side = 0; side < 2; side++) {
    if (mj->bvh_child[2 * adr + side] == -1) continue;
    WITHIN(bvh_child, 2 * adr + side, next, next < mj->mesh_bvhnum[mesh] ? next : -1);
    next = check_subtree(c, mesh, next, depth + 1, leaves);
  }
  return next;
}

static void check_meshes(checker *c) {
  const mjModel *mj = c->mj;
  for (int mesh = 0; mesh < mj->nmesh; mesh++) {
    WITHIN(mesh_vertadr, mesh, 0, mj->nmeshvert);
    WITHIN(mesh_faceadr, mesh, 0, mj->nmeshface);
    for (ptrdiff_t i = 0; i < 3 * (ptrdiff_t)mj->mesh_facenum[mesh]; i++) {
      WITHIN(mesh_face, 3 * (ptrdiff_t)mj->mesh_faceadr[mesh] + i, 0, mj->mesh_vertnum[mesh] - 1);
    }
    if (mj->mesh_graphadr[mesh] != -1) check_hull(c, mesh);
    if (mj->mesh_bvhadr[mesh] == -1) continue;
    WITHIN(mesh_bvhnum, mesh, 1, mj->nbvh - mj->mesh_bvhadr[mesh]);
    int leaves = 0;
    (void)check_subtree(c, mesh, 0, 0, &leaves);
  }
}

bool ts_is_consistent(const mjModel *mj, ts_error *why) {
  checker c = {.mj = mj, .why = why};
  if (setjmp(c.stop)) return false;
  check_kinds(&c);
  check_bodies(&c);
  check_inertia(&c);
  check_data_layout(&c);
  check_actuators_and_sensors(&c);
  check_meshes(&c);
  return true;
}
