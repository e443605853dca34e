// Ray casts against mj_ray, and what holds of them without MuJoCo.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/oracle.h"

enum { WORLDS = 3, RAYS = 4000 };

static const char scene[] =
    "<mujoco><compiler inertiagrouprange='-1 9'/>"
    "<asset><material name='clear' rgba='1 1 1 0'/><material name='solid'/>"
    "<hfield name='land' nrow='4' ncol='5' size='1 .7 .4 .1'"
    " elevation='3 1 4 1 5  9 2 6 5 3  5 8 9 7 9  0 0 3 8 4'/>"
    "<mesh name='ring' builtin='supertorus' params='12 .3 1 1' scale='.3 .4 .3'/>"
    "<mesh name='wedge' vertex='0 0 0  .5 0 0  0 .4 0  0 0 .3'/></asset>"
    "<default><geom contype='0' conaffinity='0'/></default><worldbody>"
    "<geom type='plane' size='1.5 0 1' pos='0 0 -1.2' euler='5 3 20'/>"
    "<geom type='hfield' hfield='land' pos='0 0 -.8' euler='10 -5 30' group='1'/>"
    "<body pos='1 1 0'><geom size='.2' group='9'/></body>"
    "<body mocap='true' pos='-1 1 0'><geom type='box' size='.1 .2 .3'/></body>"
    "<body pos='0 0 .5'><freejoint/><site pos='.1 0 .2' euler='20 30 40'/>"
    " <geom type='mesh' mesh='ring' group='2'/><geom size='.5' rgba='1 1 1 0'/>"
    " <geom size='.6' material='clear'/></body>"
    "<body pos='.8 0 .3'><freejoint/><geom type='capsule' size='.15 .25' group='-1'/></body>"
    "<body pos='-.8 0 .3'><freejoint/><geom type='cylinder' size='.25 .15' group='3'/></body>"
    "<body pos='0 .8 .3'><freejoint/><geom type='ellipsoid' size='.1 .25 .35'/></body>"
    "<body pos='0 -.8 .3'><freejoint/><geom type='mesh' mesh='wedge' material='solid'"
    " rgba='1 1 1 0'/></body></worldbody></mujoco>";

static float origin[WORLDS][RAYS][3], direction[WORLDS][RAYS][3], normal[WORLDS][RAYS][3];
static float distance[WORLDS][RAYS];
static int32_t geom[WORLDS][RAYS];

static ts_rays with_arrays(ts_rays rays) {
  rays.count = RAYS;
  rays.origin = &origin[0][0][0];
  rays.direction = &direction[0][0][0];
  rays.distance = &distance[0][0];
  rays.geom = &geom[0][0];
  rays.normal = &normal[0][0][0];
  return rays;
}

// A quarter of the rays lie along an axis or in a plane of two.
static void draw_rays(uint64_t *seed) {
  for (int i = 0; i < 3 * WORLDS * RAYS; i++) {
    bool flat = i / 3 % 4 == 0 && i % 3 != i / 12 % 3 && uniform(seed, 0, 1) < 0.7;
    origin[i / 3 / RAYS][i / 3 % RAYS][i % 3] = (float)uniform(seed, -1.3, 1.3);
    direction[i / 3 / RAYS][i / 3 % RAYS][i % 3] = flat ? 0 : (float)uniform(seed, -2, 2);
  }
}

static void place(const mjData *d, const ts_rays *rays, const float *given, bool point,
                  double *out) {
  double own[3], mat[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  bool site = rays->frame == TS_SITE_FRAME;
  ptrdiff_t id = rays->frame_id;
  mju_f2n(own, given, 3);
  if (rays->frame != TS_WORLD_FRAME) mju_copy(mat, (site ? d->site_xmat : d->xmat) + 9 * id, 9);
  if (rays->yaw_only) {
    double yaw = atan2(mat[3], mat[0]);
    mju_quat2Mat(mat, (double[]){cos(yaw / 2), 0, 0, sin(yaw / 2)});
  }
  mju_mulMatVec3(out, mat, own);
  if (point) mju_addTo3(out, (site ? d->site_xpos : d->xpos) + 3 * id);
}

// Counts the rays of one world that differ from MuJoCo's, and the hits on each type of geom.
// Poses are good to 1e-6, and a slanting ray magnifies that.
static int count_differences(const mjModel *mj, const mjData *d, const ts_rays *rays, int world,
                             int *hits) {
  mjtByte groups[mjNGROUP];
  for (int g = 0; g < mjNGROUP; g++) groups[g] = !(rays->skip_groups >> g & 1);
  int differences = 0, source = rays->per_world ? world : 0;
  for (int i = 0; i < RAYS; i++) {
    double from[3], along[3], expected_normal[3];
    int id;
    place(d, rays, origin[source][i], true, from);
    place(d, rays, direction[source][i], false, along);
    double expected = mj_ray(mj, d, from, along, groups, !rays->skip_static,
                             rays->skip_body ? rays->skip_body : -1, &id, expected_normal);
    if (rays->max_distance > 0 && expected >= (double)rays->max_distance) {
      expected = id = -1;
      mju_zero3(expected_normal);
    }
    if (id >= 0) hits[mj->geom_type[id]]++;
    differences += geom[world][i] != id ||
                   relative_error(&distance[world][i], &expected, 1, 1) > 1e-4 ||
                   relative_error(normal[world][i], expected_normal, 3, 1) > 1e-3;
  }
  return differences;
}

static const ts_rays casts[] = {
    {.per_world = 1},
    {.skip_groups = 1 << 5 | 1 << 2, .max_distance = 0.7f},
    {.skip_groups = 1},
    {.skip_static = 1, .skip_body = 4},
    {.frame = TS_BODY_FRAME, .frame_id = 3, .per_world = 1},
    {.frame = TS_SITE_FRAME},
    {.frame = TS_SITE_FRAME, .yaw_only = 1},
};

START_TEST(rays_agree_with_mujoco) {
  ts_model *model = model_from_xml(scene, NULL);
  const mjModel *mj = ts_model_mujoco(model);
  ts_batch *batch = cpu_batch(model, WORLDS);
  ts_rays rays = with_arrays(casts[_i]);
  uint64_t seed = (uint64_t)_i;
  mjData *data[WORLDS];
  for (int world = 0; world < WORLDS; world++) {
    mjData *d = data[world] = mj_makeData(mj);
    for (int adr = 3; adr < mj->nq; adr += 7) random_quat(&seed, d->qpos + adr);
    share_state(mj, d, batch, world);
    mj_forward(mj, d);
  }
  draw_rays(&seed);
  ck_ok(ts_batch_forward(batch, NULL, NULL, &error));
  ck_ok(ts_batch_rays(batch, &rays, NULL, &error));
  int differences = 0, hits[mjNGEOMTYPES] = {0};
  for (int world = 0; world < WORLDS; world++) {
    differences += count_differences(mj, data[world], &rays, world, hits);
    mj_deleteData(data[world]);
  }
  ck_assert_int_le(differences, 2);  // a ray may graze an edge
  for (int type = 0; _i == 0 && type <= mjGEOM_MESH; type++) ck_assert_int_gt(hits[type], 30);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

static ts_batch *placed_batch(const ts_model *model) {
  ts_batch *batch = cpu_batch(model, WORLDS);
  ck_ok(ts_batch_forward(batch, NULL, NULL, &error));
  return batch;
}

// From inside a closed mesh, at its vertices and at points of its edges.
START_TEST(no_ray_slips_between_faces) {
  ts_model *model = model_from_xml(
      "<mujoco><asset><mesh name='m' builtin='sphere' params='2'/></asset>"
      "<worldbody><geom type='mesh' mesh='m'/></worldbody></mujoco>",
      NULL);
  const mjModel *mj = ts_model_mujoco(model);
  ts_batch *batch = placed_batch(model);
  memset(origin, 0, sizeof origin);
  for (ptrdiff_t i = 0; i < RAYS; i++) {
    const int *corner = mj->mesh_face + 3 * (i % mj->nmeshface);
    ptrdiff_t round = i / mj->nmeshface;
    double a[3], b[3], aim[3];
    mju_f2n(a, mj->mesh_vert + 3 * (ptrdiff_t)corner[0], 3);
    mju_f2n(b, mj->mesh_vert + 3 * (ptrdiff_t)corner[1], 3);
    mju_addToScl3(a, b, (double)round / 4);
    mju_rotVecQuat(aim, a, mj->geom_quat);
    mju_n2f(direction[0][i], aim, 3);
  }
  ts_rays rays = with_arrays((ts_rays){0});
  ck_ok(ts_batch_rays(batch, &rays, NULL, &error));
  for (int i = 0; i < RAYS; i++) ck_assert_int_eq(geom[0][i], 0);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(senseless_rays_miss_and_masked_worlds_keep_their_results) {
  static const float senseless[] = {NAN, INFINITY, -INFINITY, 3e38f};
  ts_model *model = model_from_xml(scene, NULL);
  ts_batch *batch = placed_batch(model);
  uint64_t seed = 1;
  draw_rays(&seed);
  for (int i = 0; i < RAYS; i++) {
    (i % 8 < 3 ? origin : direction)[0][i][i % 3] = senseless[i % 4];
    distance[1][i] = 7;
  }
  memset(direction[0][0], 0, sizeof direction[0][0]);
  memset(origin[0][0], 0, sizeof origin[0][0]);
  ts_rays rays = with_arrays((ts_rays){.mask = (const uint8_t[WORLDS]){1, 0, 1}});
  ck_ok(ts_batch_rays(batch, &rays, NULL, &error));
  for (int i = 0; i < RAYS; i++) {
    ck_assert(distance[0][i] == -1 && geom[0][i] == -1 && normal[0][i][2] == 0);
    ck_assert(distance[1][i] == 7);
  }
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(bad_arguments_are_refused) {
  static const ts_rays bad[] = {
      {.frame = TS_BODY_FRAME, .frame_id = 8},
      {.frame = TS_SITE_FRAME, .frame_id = 1},
      {.frame = TS_SITE_FRAME, .frame_id = -1},
      {.frame = TS_SITE_FRAME + 1},
      {.skip_groups = 64},
      {.skip_body = 8},
      {.max_distance = -1},
      {.max_distance = NAN},
  };
  ts_model *model = model_from_xml(scene, NULL);
  ts_batch *batch = placed_batch(model);
  for (int i = 0; i < COUNT(bad); i++) {
    ts_rays rays = with_arrays(bad[i]);
    ck_assert_int_eq(ts_batch_rays(batch, &rays, NULL, NULL), TS_BAD_INPUT);
  }
  ck_assert_int_eq(ts_batch_rays(batch, &(ts_rays){.count = 1}, NULL, NULL), TS_BAD_INPUT);
  ck_assert_int_eq(ts_batch_rays(batch, &(ts_rays){.count = -1}, NULL, NULL), TS_BAD_INPUT);
  ck_assert_int_eq(ts_batch_rays(batch, NULL, NULL, NULL), TS_BAD_INPUT);
  ck_ok(ts_batch_rays(batch, &(ts_rays){0}, NULL, &error));
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("rays");
  tcase_add_loop_test(tests, rays_agree_with_mujoco, 0, COUNT(casts));
  tcase_add_test(tests, no_ray_slips_between_faces);
  tcase_add_test(tests, senseless_rays_miss_and_masked_worlds_keep_their_results);
  tcase_add_test(tests, bad_arguments_are_refused);
  return run_tests(tests);
}
