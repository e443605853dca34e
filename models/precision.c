// Whether float32 is enough for a model, judged at qpos0. Each test estimates an error that
// rounding would cause, and compares it with how far a step may differ from MuJoCo's.
#include <float.h>
#include <stdio.h>

#include "models/doubles.h"
#include "models/mixing.h"
#include "models/model.h"
#include "models/mujoco_enums.h"
#include "solver/jam.h"

#define ROUNDING (0.5 * (double)FLT_EPSILON)
#define EARTH_GRAVITY 9.81  // m/s^2: the scale of accelerations, even in a model without gravity

// The float64 Hessian is stored whole, and is not split into islands.
#define MOST_AUTOMATIC_DOFS 1024

#define INERTIA_LIMIT 4e-4  // see weigh_inertia

#define NEAR_THE_LIMIT 0.8

// A solve magnifies the rounding of J by about the square root of what it does to that of M. So
// iterative refinement is needed only where M's error is this many times its limit.
#define REFINED_SHARE 30

typedef struct {
  double share;  // the estimated error over its limit
  int body;
  const char *trouble;
} strain;

static void offer(strain *worst, double share, int body, const char *trouble) {
  if (share > worst->share) *worst = (strain){share, body, trouble};
}

// Each body's pose at qpos0, with free bodies where a keyframe puts them.
static ts_pose *rest_poses(ts_builder *b) {
  const ts_tables *m = b->m;
  ts_pose *poses = ts_scratch(b, (size_t)m->nbody, sizeof *poses);
  for (int body = 0; body < m->nbody; body++) {
    ts_pose own = ts_pose_of(m->body_pos[body], m->body_quat[body]);
    int joint = m->body_jntadr[body];
    if (m->opt.starts_at_key && m->body_jntnum[body] && m->jnt_type[joint] == TS_JOINT_FREE)
      own.pos = ts_load3(m->start_qpos + m->jnt_qposadr[joint]);
    poses[body] = body ? ts_compose(poses[m->body_parentid[body]], own) : own;
  }
  return poses;
}

// With M scaled to a unit diagonal, the trace of its inverse is about the factor by which a solve
// magnifies the rounding of its entries. The limit for the worst case is 4e-4 of qacc, and a
// typical step then loses a quarter of that.
static void weigh_inertia(const ts_builder *b, strain *worst) {
  const ts_compiled *mj = b->mj;
  for (int tree = 0; tree < mj->ntree; tree++) {
    int first = mj->tree_dofadr[tree], weakest = first;
    double trace = 0, most = 0;
    for (int dof = first; dof < first + mj->tree_dofnum[tree]; dof++) {
      double own = mj->dof_simplenum[dof] ? 1 : mj->dof_M0[dof] * mj->dof_invweight0[dof];
      if (own > most) most = own, weakest = dof;
      trace += own;
    }
    offer(worst, ROUNDING * trace / INERTIA_LIMIT, mj->dof_bodyid[weakest],
          "is light for what it carries (armature would help)");
  }
}

// Rounding moves a part's centre of mass off its joint's axis, and gravity then turns it. On an
// idle joint (no limit, spring, damper or friction) that accumulates, so the limit is 0.002
// rad/s^2; on any other it is 0.02.
static void weigh_small_parts(ts_builder *b, const ts_pose *poses, strain *worst) {
  const ts_compiled *mj = b->mj;
  double *carried = ts_scratch(b, (size_t)mj->nbody, sizeof *carried);
  for (int body = (int)mj->nbody - 1; body > 0; body--)
    carried[mj->body_parentid[body]] += carried[body] += mj->body_mass[body];
  for (int dof = 0; dof < mj->nv; dof++) {
    int body = mj->dof_bodyid[dof], type = mj->jnt_type[mj->dof_jntid[dof]];
    if (type == mjJNT_FREE || type == mjJNT_SLIDE) continue;
    ts_vec3 pos = poses[body].pos;
    float far = ts_max(ts_norm(pos), ts_norm(ts_sub(pos, poses[mj->body_rootid[body]].pos)));
    double torque = carried[body] * EARTH_GRAVITY * ROUNDING * (double)far;
    int joint = mj->dof_jntid[dof];
    bool idle = !mj->jnt_limited[joint] && mj->jnt_stiffness[joint] == 0 &&
                mj->dof_damping[dof] == 0 && mj->dof_frictionloss[dof] == 0;
    offer(worst, torque * mj->dof_invweight0[dof] / (idle ? 2e-3 : 0.02), body,
          "is small for its distance from the origin or from its tree's root");
  }
}

// 1/s^2
static double spring_of(const ts_tables *m, ts_solref ref) {
  double period = (double)(ts_max(ref.timeconst, m->opt.least_timeconst) * ref.dampratio);
  return period > 0 && ref.timeconst > 0 ? 1 / (period * period) : fabs((double)ref.timeconst);
}

// A connect's spring acts on the rounding of its anchors, and a short link turns that into a large
// angular acceleration. The limit is 0.01 rad/s^2.
static void weigh_linkages(const ts_builder *b, const ts_pose *poses, strain *worst) {
  const ts_tables *m = b->m;
  for (const ts_source *source = m->source; source < m->source + m->nsource; source++) {
    int eq = source->id;
    if (source->kind != TS_SOURCE_EQUALITY || m->eq_type[eq] != TS_EQ_CONNECT) continue;
    for (int side = 0; side < 2; side++) {
      int body = side ? m->eq_obj2id[eq] : m->eq_obj1id[eq];
      if (m->eq_objtype[eq] == TS_EQ_BY_SITE) body = m->site_bodyid[body];
      const double *weight = b->mj->body_invweight0 + 2 * (ptrdiff_t)body;
      if (!(weight[0] > 0)) continue;
      double push = spring_of(m, m->eq_solref[eq]) * ROUNDING * (double)ts_norm(poses[body].pos);
      offer(worst, push * sqrt(weight[1] / weight[0]) / 0.01, body,
            "is a short link in a stiff loop");
    }
  }
}

// How many times its bodies' inertia a contact's rows add to H, at their stiffest.
static double stiffness_ratio(const ts_builder *b, ts_solimp imp, int dim, double friction) {
  double impedance = fmin(fmax((double)ts_max(imp.dmin, imp.dmax), 1e-4), 0.9999);
  double ratio = impedance / (1 - impedance), square = friction * friction;
  if (dim == 1 || b->mj->opt.cone == mjCONE_ELLIPTIC) return ratio;
  return ratio * b->mj->opt.impratio / (2 * square * (1 + square));
}

// A pyramid's rows stiffen as friction falls, until their rounding hides the inertia beside them:
// the limit is 3e-4 of that inertia. The limit on a position's rounding is a tenth of a resting
// body's penetration depth.
static void weigh_contact(const ts_builder *b, const ts_pose *poses, ts_pair pair, strain *worst) {
  const ts_tables *m = b->m;
  ts_solref ref;
  ts_solimp imp;
  ts_pair_softness(m, 0, pair, &ref, &imp);
  int dim = ts_pair_dim(m, pair), body = m->geom_bodyid[pair.geom2];
  if (ts_last_dof(b->mj, body) < 0) body = m->geom_bodyid[pair.geom1];
  double ratio = stiffness_ratio(b, imp, dim, (double)ts_pair_friction(m, 0, pair, 0));
  if (dim > 1 && b->mj->opt.cone == mjCONE_PYRAMIDAL)
    offer(worst, ROUNDING * ratio / 3e-4, body,
          "has very low friction for a pyramid (cone=elliptic or condim 1 would help)");
  double depth = EARTH_GRAVITY / (spring_of(m, ref) * ratio);
  offer(worst, ROUNDING * (double)ts_norm(poses[body].pos) / (0.1 * depth), body,
        "has contacts that are stiff for its distance from the origin");
}

// No mix of two geoms' parameters is stiffer than the stiffer one's own, so a model whose geoms all
// pass against themselves, as far out as any body is, is spared the walk over its pairs.
static void weigh_contacts(ts_builder *b, const ts_pose *poses, strain *worst) {
  const ts_tables *m = b->m;
  ts_pose *farthest = ts_scratch(b, (size_t)m->nbody, sizeof *farthest), most = poses[0];
  for (int dof = 0; dof < m->nv; dof++) {
    if (ts_norm(poses[m->dof_bodyid[dof]].pos) > ts_norm(most.pos))
      most = poses[m->dof_bodyid[dof]];
  }
  for (int body = 0; body < m->nbody; body++) farthest[body] = most;
  strain bound = {0};
  for (int g = 0; g < m->ngeom; g++)
    weigh_contact(b, farthest, (ts_pair){(uint16_t)g, (uint16_t)g, -1, 0}, &bound);
  if (bound.share < 0.1 && !m->npair && !m->noverride) return;
  for (ts_pair_walk walk = {0}; ts_next_pair(b, &walk);) weigh_contact(b, poses, walk.pair, worst);
}

// A step checks for what qpos0 cannot show. No pivot there is smaller than its diagonal entry over
// the trace of weigh_inertia, so twice that flags only a pose that is worse than the one judged.
static void set_step_limits(ts_builder *b, strain inertia) {
  ts_options *opt = &b->m->opt;
  float trace = (float)(inertia.share * INERTIA_LIMIT / ROUNDING);
  opt->most_cancellation = ts_clamp(2 * trace, TS_MOST_MAGNIFICATION, TS_MOST_CANCELLATION);
  for (int dof = 0; dof < b->mj->nv; dof++)
    opt->least_jam += ts_jam_limit((float)b->mj->dof_M0[dof], 0);
}

static void warn(ts_builder *b, strain worst, const char *consequence) {
  char line[256], name[80];
  const char *own = ts_object_name(b->mj, mjOBJ_BODY, worst.body);
  (void)snprintf(name, sizeof name, "%d", worst.body);
  if (own && *own) (void)snprintf(name, sizeof name, "'%.60s'", own);
  (void)snprintf(line, sizeof line, "body %s %s, so %s", name, worst.trouble, consequence);
  ts_note(b, line);
}

void ts_choose_precision(ts_builder *b) {
  ts_tables *m = b->m;
  if (m->nv == 0) return;
  const ts_pose *poses = rest_poses(b);
  strain worst = {0};
  weigh_inertia(b, &worst);
  set_step_limits(b, worst);
  bool refines = worst.share > REFINED_SHARE;
  weigh_small_parts(b, poses, &worst);
  weigh_linkages(b, poses, &worst);
  weigh_contacts(b, poses, &worst);
  int asked = b->model->precision;
  bool automatic = asked == TS_PRECISION_AUTO && m->nv <= MOST_AUTOMATIC_DOFS;
  m->opt.float64 = asked == TS_PRECISION_DOUBLE || (automatic && worst.share > 1);
  m->opt.refines = m->opt.float64 && refines;
  m->opt.lacks_float64 = !m->opt.float64 && worst.share > 1;
  ts_name_feature(b, m->opt.float64, "float64", TS_FEATURE_RARE);
  if (m->opt.lacks_float64) {
    warn(b, worst, "float32 may step it wrongly; set precision=double");
  } else if (asked == TS_PRECISION_AUTO && m->opt.float64) {
    warn(b, worst,
         "the model is stepped in float64, which is slower; precision=double hides this note");
  } else if (asked == TS_PRECISION_AUTO && worst.share > NEAR_THE_LIMIT) {
    warn(b, worst, "float32 is near its limit; if it goes wrong, set precision=double");
  }
}
