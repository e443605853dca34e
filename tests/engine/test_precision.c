// Right or flagged. Seeded scenes of each kind that is beyond float32 follow MuJoCo with default
// settings, and a solve that rounding spoils says so.
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/batch.h"
#include "models/model.h"
#include "solver/problem64.h"
#include "tests/oracle.h"

#define DRAWS 6

typedef struct {
  char text[1 << 15];
  uint64_t seed;
} draft;

__attribute__((format(printf, 2, 3))) static void add(draft *d, const char *format, ...) {
  size_t used = strlen(d->text);
  va_list values;
  va_start(values, format);
  (void)vsnprintf(d->text + used, sizeof d->text - used, format, values);
  va_end(values);
}

static double draw(draft *d, double low, double high) { return uniform(&d->seed, low, high); }
static double draw_log(draft *d, double low, double high) {
  return exp(draw(d, log(low), log(high)));
}

// Opens the world and a frame on its floor, turned at random and from `near` to 100 m out. Its
// place is exact in float32, so that both engines start alike.
static void open_frame(draft *d, const char *options, double near) {
  double x = round(draw_log(d, near, 100)), y = round(draw(d, -1, 1) * x);
  add(d, "<mujoco><option %s/><worldbody><geom type='plane' size='0 0 1' friction='0'/>", options);
  add(d, "<frame pos='%g %g 0' euler='0 0 %g'>", x, y, draw(d, 0, 360));
}

static void close_frame(draft *d, const char *rest) {
  add(d, "</frame></worldbody>%s</mujoco>", rest);
}

static void puck(draft *d) {
  double size = draw_log(d, 0.02, 0.3), friction = fmax(draw_log(d, 1e-4, 0.02) - 5e-4, 0);
  open_frame(d, "", 0.1);
  add(d, "<body pos='0 0 %g'><freejoint/><geom type='box' size='%g %g %g' friction='%g'", size / 2,
      size, size, size / 2, friction);
  add(d, " mass='%g'/></body>", draw_log(d, 0.01, 100));
  close_frame(d, "<keyframe><key qvel='1 .3 0 0 0 1'/></keyframe>");
}

static void slick_stack(draft *d) {
  double size = draw_log(d, 0.1, 0.4), friction = draw_log(d, 1e-4, 3e-3);
  open_frame(d, "", 0.1);
  for (int top = 0; top < 2; top++) {
    double own = top ? size / 2 : size;
    add(d, "<body pos='0 0 %g'><freejoint/><geom type='box' size='%g %g %g' friction='%g'",
        own + 2 * size * top, own, own, own, friction);
    add(d, " mass='%g'/></body>", draw_log(d, 0.1, 10));
  }
  close_frame(d, "<keyframe><key qvel='0 0 0 0 0 0 .03 0 0 0 0 .3'/></keyframe>");
}

static void chain(draft *d) {
  bool balls = draw(d, 0, 1) < 0.4;
  int links = (int)draw(d, 50, 101) / (balls ? 3 : 1);
  double length = draw_log(d, 0.01, 0.05), lean = draw(d, 0.03, 0.1) * length;
  open_frame(d, "", 0.1);
  for (int i = 0; i < links; i++) {
    add(d, "<body pos='%g 0 %g'><joint type='%s' axis='0 1 0' damping='.001'/>", i ? lean : 0,
        i ? -length : 6, balls ? "ball" : "hinge");
    add(d, "<geom type='capsule' fromto='0 0 0 %g 0 %g' size='%g' contype='0' conaffinity='0'/>",
        lean, -length, length / 5);
  }
  for (int i = 0; i < links; i++) add(d, "</body>");
  close_frame(d, "");
}

static void placeholder(draft *d) {
  double load = draw_log(d, 1, 200), light = load / draw_log(d, 1e5, 1e9), tilt = draw(d, -1, 1);
  open_frame(d, "", 0.1);
  add(d, "<body pos='0 0 1'><inertial pos='0 0 0' mass='%g' diaginertia='1e-9 1e-9 1e-9'/>", light);
  for (int inner = 0; inner < 2; inner++) {
    add(d, "%s<joint type='slide' axis='%g 0 1' stiffness='%g' damping='%g'/>",
        inner ? "<body>" : "", tilt, load * draw(d, 50, 100), load * draw(d, 3, 8));
  }
  add(d, "<geom size='.1' mass='%g'/></body></body>", load);
  close_frame(d, "");
}

static void idle_roller(draft *d) {
  double reach = draw(d, 1, 4), radius = draw_log(d, 0.002, 0.01);
  open_frame(d, "", 0.1);
  add(d, "<body pos='0 0 2'><joint axis='0 1 0' damping='100' stiffness='2000'/>");
  add(d, "<geom size='.2' mass='50'/><geom type='capsule' fromto='0 0 0 %g .1 .4' size='.02'/>",
      reach);
  add(d, "<body pos='%g .1 .4' zaxis='%g 1 0' gravcomp='%g'><joint/>", reach, draw(d, -1, 1),
      fmax(draw(d, -1, 1), 0));
  add(d, "<geom type='cylinder' size='%g .003'/></body></body>", radius);
  close_frame(d, "");
}

// Two light fingers hold a cube in the air, by contacts under a micrometre deep.
static void fine_grip(draft *d) {
  double size = draw_log(d, 0.01, 0.04), mass = draw_log(d, 0.02, 0.2);
  open_frame(d, "impratio='100' integrator='implicitfast'", 5);
  for (int side = -1; side <= 1; side += 2) {
    add(d, "<body pos='%g 0 1'><joint type='slide' axis='%d 0 0' stiffness='%g' springref='.1'",
        side * (size + 0.0039), -side, 300 * mass);
    add(d, " damping='1'/><geom type='box' size='.004 %g %g' mass='.004' priority='1'", size / 2,
        size / 2);
    add(d, " solref='.004 1' solimp='.95 .99 .001'/></body>");
  }
  add(d, "<body pos='0 0 1'><freejoint/><geom type='box' size='%g %g %g' mass='%g'/></body>", size,
      size, size, mass);
  close_frame(d, "");
}

static void (*const kinds[])(draft *) = {puck,        slick_stack, chain,
                                         placeholder, idle_roller, fine_grip};

static ts_model *drawn(int kind, int seed, const char *setting) {
  draft d = {"", (uint64_t)(100 * kind + seed)};
  kinds[kind](&d);
  return model_from_xml(d.text, SETTINGS(setting));
}

// Overrules the loader, so that every float64 step takes the dual solve, or none does.
static void choose_solve(ts_model *model, bool dual) {
  ts_tables *m = &model->tables;
  if (!m->opt.float64 || m->opt.tendon_armature || m->opt.unsymmetric) return;
  int rows = m->most_dual_rows = dual ? m->njmax + m->nconmax : 0;
  m->plan.overflow_words += ts_dual_matrix_words(m->nv, rows) + ts_dual_column_words(m->nv, rows);
}

START_TEST(each_kind_follows_mujoco) {
  int kind = _i / 2 / DRAWS;
  ts_model *model = drawn(kind, _i / 2 % DRAWS, NULL);
  choose_solve(model, _i % 2);
  const mjModel *mj = ts_model_mujoco(model);
  ts_batch *batch = cpu_batch(model, 1);
  mjData *d = mj_makeData(mj);
  if (mj->nkey) mj_resetDataKeyframe(mj, d, 0);
  // Rigid contacts rock at random, in MuJoCo too, so only the sliding can be compared closely.
  bool slick = kind < 2;
  int steps = mj->nv > 20 ? 100 : 500;
  for (int step = 0; step < steps; step++) mj_step(mj, d);
  ck_ok(ts_batch_step(batch, steps, NULL, &error));
  ck_assert_int_eq(integer(batch, "status", 0), 0);
  for (int i = 0; i < mj->nq; i++)
    ck_assert_double_eq_tol(floats(batch, "qpos", 0)[i], d->qpos[i], slick ? 0.02 : 1e-3);
  for (int i = 0; i < (slick ? 2 : mj->nv); i++)
    ck_assert_double_eq_tol(floats(batch, "qvel", 0)[i], d->qvel[i], 5e-3);
  mj_deleteData(d);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

static const struct {
  const char *path, *settings[3];
  bool dual;
} stepped[] = {
    {TEST_SCENE("joints"), {NULL}, false},
    {TEST_SCENE("joints"), {"integrator=implicit"}, false},
    {TEST_SCENE("limits"), {"integrator=RK4"}, false},
    {TEST_SCENE("passive"), {"integrator=implicitfast"}, false},
    {TEST_SCENE("contacts"), {NULL}, false},
    {TEST_SCENE("contacts"), {"cone=elliptic"}, false},
    {TEST_SCENE("equalities"), {"diagexact=enable"}, false},
    {TEST_SCENE("tendon_armature"), {NULL}, false},
    {TEST_SCENE("islands"), {"noslip_iterations=3", "noslip_tolerance=0"}, false},
    {TEST_SCENE("limits"), {"integrator=RK4"}, true},
    {TEST_SCENE("passive"), {"integrator=implicitfast"}, true},
    {TEST_SCENE("contacts"), {"cone=elliptic"}, true},
    {TEST_SCENE("equalities"), {"diagexact=enable"}, true},
    {TEST_SCENE("tendons"), {"integrator=implicitfast"}, true},  // whose damping forbids it
    {TEST_SCENE("cable"), {NULL}, true},
};

START_TEST(float64_takes_mujocos_steps) {
  ts_model *model = model_from_file(
      stepped[_i].path,
      SETTINGS("precision=double", stepped[_i].settings[0], stepped[_i].settings[1]));
  choose_solve(model, stepped[_i].dual);
  expect_steps_like_mujoco(model, 1);
  ts_model_free(model);
}
END_TEST

// One batch has room for a single row in every other step, and so takes the primal solve there.
START_TEST(a_world_may_change_solves_between_steps) {
  ts_model *model = model_from_file(TEST_SCENE("cable"), SETTINGS(_i ? "cone=elliptic" : NULL));
  int most = model->tables.most_dual_rows;
  ts_batch *dual = cpu_batch(model, 1), *mixed = cpu_batch(model, 1);
  for (int step = 0; step < 130; step++) {
    mixed->tables.most_dual_rows = step % 2 ? most : 1;
    ck_ok(ts_batch_step(dual, 1, NULL, &error));
    ck_ok(ts_batch_step(mixed, 1, NULL, &error));
    ck_assert_int_lt(integer(dual, "nefc", 0), most);
  }
  ck_assert_int_gt(integer(dual, "ncon", 0), 2);
  // They differ by float64's rounding, which now and then moves the last bit of a float.
  for (int i = 0; i < model->tables.nq; i++)
    ck_assert_double_eq_tol(floats(mixed, "qpos", 0)[i], floats(dual, "qpos", 0)[i], 1e-5);
  ts_batch_free(dual);
  ts_batch_free(mixed);
  ts_model_free(model);
}
END_TEST

// Static geoms and distance sensors stay about the world's origin, while collision leaves it.
START_TEST(the_collision_origin_changes_no_field) {
  const char *xml =
      "<mujoco><worldbody><replicate count='70' offset='.2 0 0'>"
      "<geom type='box' size='.1 .1 .1'/></replicate><geom name='post' size='.1' pos='9 1 0'/>"
      "<body pos='9 0 .149'><freejoint/><geom name='ball' size='.05'/></body></worldbody>"
      "<sensor><distance geom1='post' geom2='ball' cutoff='5'/></sensor></mujoco>";
  ts_model *model = model_from_xml(xml, SETTINGS("precision=double"));
  ts_batch *batch = cpu_batch(model, 1);
  ck_ok(ts_batch_step(batch, 2, NULL, &error));
  ck_assert_int_eq(integer(batch, "ncon", 0), 1);
  ck_assert_double_eq_tol(*floats(batch, "contact_pos", 0), 9, 1e-5);
  ck_assert_double_eq_tol(*floats(batch, "sensordata", 0), hypot(1, 0.149) - 0.15, 1e-4);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

// A body drifts at 3 mm/s a kilometre out, and a wheel creeps on after 50,000 radians.
START_TEST(double_precision_keeps_small_increments) {
  ts_model *model = model_from_xml(
      "<mujoco><option gravity='0 0 0' timestep='.001'/><worldbody><body><freejoint/><geom "
      "size='.1'/>"
      "</body><body pos='0 1 0'><joint/><geom size='.1'/></body></worldbody><keyframe>"
      "<key qpos='1000 0 0 1 0 0 0 50000' qvel='.003 0 0 0 0 0 .5'/></keyframe></mujoco>",
      SETTINGS("precision=double", _i ? "integrator=RK4" : NULL));
  ts_batch *batch = cpu_batch(model, 1);
  float *qpos = floats(batch, "qpos", 0);
  ck_ok(ts_batch_step(batch, 2000, NULL, &error));
  ck_assert_double_eq_tol((double)qpos[0] + (double)*floats(batch, "qpos_low", 0), 1000.006, 1e-8);
  ck_assert_double_eq(qpos[7], 50001);
  qpos[0] = 0.0f;  // which leaves its low part behind
  ck_ok(ts_batch_step(batch, 1, NULL, &error));
  ck_assert_double_eq_tol(qpos[0], 3e-6, 1e-10);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

static int status_after(ts_model *model, int steps) {
  ts_batch *batch = cpu_batch(model, 1);
  ck_ok(ts_batch_step(batch, steps, NULL, &error));
  int status = integer(batch, "status", 0);
  ts_batch_free(batch);
  ts_model_free(model);
  return status;
}

START_TEST(float32_warns_and_flags) {
  ts_model *model = drawn(_i, 1, "precision=single");
  ck_assert_ptr_nonnull(strstr(ts_model_notes(model), "body "));
  ck_assert_ptr_nonnull(strstr(ts_model_notes(model), "set precision=double"));
  ck_assert(status_after(model, 50) & TS_FLAG_SOLVE_FAILED);
}
END_TEST

// Its own pos takes it far out, or a keyframe does, or neither.
START_TEST(a_free_body_is_judged_where_it_starts) {
  draft d = {"", 0};
  add(&d, "<mujoco><worldbody><geom type='plane' size='0 0 1'/><body pos='%d 0 .1'>",
      _i ? 0 : 5000);
  add(&d, "<freejoint/><geom size='.1'/></body></worldbody>%s</mujoco>",
      _i == 1 ? "<keyframe><key qpos='5000 0 .1 1 0 0 0'/></keyframe>" : "");
  ts_model *model = model_from_xml(d.text, NULL);
  ck_assert_int_eq(strstr(ts_model_notes(model), "stepped in float64") != NULL, _i < 2);
  ts_model_free(model);
}
END_TEST

START_TEST(islands_flag_a_lost_pivot) {
  ts_model *model = model_from_xml(
      "<mujoco><worldbody><replicate count='20' offset='1 0 0'><body><freejoint/><geom size='.1'/>"
      "</body></replicate><body pos='0 2 0'><joint type='slide'/><geom size='.001'/>"
      "<body><joint type='slide'/><geom size='.2'/></body></body></worldbody></mujoco>",
      SETTINGS("precision=single"));
  ck_assert_int_gt(ts_model_size(model, "ndof_node"), 0);
  ck_assert_int_eq(status_after(model, 1), TS_FLAG_SOLVE_FAILED);
}
END_TEST

// A free base carries a load on a slide. M's condition grows with the square of its reach.
START_TEST(a_pose_that_the_loader_did_not_judge_is_flagged) {
  bool far = _i > 0, wide = _i == 2;
  ts_model *model = model_from_xml(
      "<mujoco><worldbody><body><freejoint/><geom size='.05'/><body><joint armature='.001'/>"
      "<geom size='.01'/><body><joint type='slide' axis='1 0 0'/><geom size='.05' contype='0' "
      "conaffinity='0'/></body></body></body></worldbody></mujoco>",
      SETTINGS(wide ? "precision=double" : NULL));
  ck_assert_ptr_null(strstr(ts_model_notes(model), "float"));
  ts_batch *batch = cpu_batch(model, 1);
  floats(batch, "qpos", 0)[8] = far ? 10.0f : 1.0f;
  ck_ok(ts_batch_step(batch, 1, NULL, &error));
  ck_assert_int_eq(integer(batch, "status", 0), far && !wide ? TS_FLAG_SOLVE_FAILED : 0);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

// Two walls squeeze a ball of 4 kg, alone or beside enough trees to be solved by islands. If it can
// only slide along the walls, their forces move nothing, however large they are.
START_TEST(a_jam_is_flagged) {
  static const struct {
    const char *joint, *solref;
    int status;
  } squeezes[] = {{"<freejoint/>", "-1e3 -100", 0},
                  {"<freejoint/>", "-1e7 -100", TS_FLAG_SOLVE_FAILED},
                  {"<joint type='slide'/>", "-1e7 -100", 0}};
  int squeeze = _i / 3, solve = _i % 3;
  draft d = {"", 0};
  add(&d, "<mujoco><default><geom condim='1' solref='%s'/></default><worldbody>",
      squeezes[squeeze].solref);
  for (int side = -1; side <= 1; side += 2)
    add(&d, "<geom type='plane' size='0 0 1' pos='%g 0 0' zaxis='%d 0 0'/>", -0.09 * side, side);
  add(&d, "<body>%s<geom size='.1'/></body>", squeezes[squeeze].joint);
  for (int i = 1; i <= (solve == 2 ? 20 : 0); i++)
    add(&d, "<body pos='0 %d 0'><freejoint/><geom size='.01'/></body>", i);
  add(&d, "</worldbody></mujoco>");
  ts_model *model =
      model_from_xml(d.text, SETTINGS(solve == 1 ? "precision=double" : "precision=single"));
  ck_assert_int_eq(ts_model_size(model, "ndof_node") > 0, solve == 2);
  ck_assert_int_eq(status_after(model, 1), squeezes[squeeze].status);
}
END_TEST

// With no friction, a pyramid's D is over 1e13, and magnifies the rounding of a float64 step.
START_TEST(forces_without_friction_match_the_motion) {
  ts_model *model = model_from_xml(
      "<mujoco><option impratio='100' tolerance='1e-12'/><default><geom friction='0' "
      "solimp='.99 .99 .001'/></default><worldbody><geom type='plane' size='0 0 1' euler='10 20 "
      "0'/>"
      "<body pos='0 0 .09'><freejoint/><geom size='.1'/></body></worldbody></mujoco>",
      NULL);
  const mjModel *mj = ts_model_mujoco(model);
  enum { WORLDS = 32 };
  double weight = 9.81 * mj->body_mass[1];
  ts_batch *batch = cpu_batch(model, WORLDS);
  uint64_t seed = 1;
  for (int world = 0; world < WORLDS; world++)
    for (int i = 0; i < 6; i++) floats(batch, "qvel", world)[i] = (float)uniform(&seed, -2, 2);
  ck_ok(ts_batch_forward(batch, NULL, NULL, &error));
  mjData *d = mj_makeData(mj);
  for (int world = 0; world < WORLDS; world++) {
    for (int i = 0; i < 6; i++) d->qvel[i] = (double)floats(batch, "qvel", world)[i];
    mj_forward(mj, d);
    ck_assert_int_eq(integer(batch, "status", world), 0);
    // MuJoCo's own forces carry that rounding, so they are taken from its motion.
    for (int i = 0; i < 3; i++) {
      double force = mj->body_mass[1] * (d->qacc[i] - d->qacc_smooth[i]);
      ck_assert_double_eq_tol(floats(batch, "qfrc_constraint", world)[i], force, 1e-3 * weight);
    }
  }
  mj_deleteData(d);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(running_out_of_iterations_is_no_failure) {
  ts_model *model =
      model_from_file(TEST_SCENE("contacts"),
                      SETTINGS("iterations=1", _i ? "precision=double" : "precision=single"));
  ck_assert_int_eq(status_after(model, 100), 0);
}
END_TEST

#define BALL_ON_FLOOR                                                            \
  "<mujoco><worldbody><geom type='plane' size='0 0 1'/><body pos='0 0 .099'>"    \
  "<joint name='j' type='slide'/><geom size='.1'/></body></worldbody><actuator>" \
  "<motor joint='j'/></actuator></mujoco>"

START_TEST(a_world_whose_friction_is_varied_to_zero_is_flagged) {
  ts_model *model = model_from_xml(BALL_ON_FLOOR, NULL);
  ts_batch *batch = cpu_batch(model, 2);
  ts_field friction;
  ck_ok(ts_batch_vary(batch, "geom_friction", &friction, NULL, &error));
  memset(friction.data, 0, friction.bytes / 2);
  ck_ok(ts_batch_step(batch, 1, NULL, &error));
  ck_assert_int_eq(integer(batch, "status", 0), TS_FLAG_SOLVE_FAILED);
  ck_assert_int_eq(integer(batch, "status", 1), 0);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

// The loader leaves room for any step, so the test takes it away.
START_TEST(a_solve_that_fits_nowhere_is_flagged) {
  ts_model *model = model_from_xml(BALL_ON_FLOOR, SETTINGS(_i ? "precision=double" : NULL));
  model->tables.plan.overflow_words = 4;
  ts_batch_options options = {.worlds = 1, .backend = TS_CPU, .force_slab = 1};
  ts_batch *batch;
  ck_ok(ts_batch_create(model, &options, &batch, &error));
  ck_ok(ts_batch_step(batch, 1, NULL, &error));
  ck_assert_int_eq(integer(batch, "status", 0), TS_FLAG_SOLVE_FAILED | TS_FLAG_NOT_FINITE);
  ck_assert(*floats(batch, "qvel", 0) == 0);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(a_bad_value_stops_a_world_until_its_reset) {
  ts_model *model = model_from_xml(BALL_ON_FLOOR, NULL);
  ts_batch *batch = cpu_batch(model, 1);
  double *time = field(batch, "time", 0);
  if (_i) *time = NAN;
  if (!_i) *floats(batch, "ctrl", 0) = NAN;
  ck_ok(ts_batch_step(batch, 1, NULL, &error));
  *time = *floats(batch, "ctrl", 0) = 0;
  ck_ok(ts_batch_step(batch, 5, NULL, &error));
  ck_assert_int_eq(integer(batch, "status", 0), TS_FLAG_NOT_FINITE);
  ck_assert(*time == 0 && *floats(batch, "qvel", 0) == 0);
  ck_ok(ts_batch_reset(batch, NULL, NULL, &error));
  ck_ok(ts_batch_step(batch, 1, NULL, &error));
  ck_assert(*time > 0 && integer(batch, "status", 0) == 0);
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

START_TEST(the_humanoid_stays_sound_on_ice) {
  mjModel *mj = mj_loadXML(TS_SOURCE_DIR "/scenes/humanoid/scene.xml", NULL, NULL, 0);
  for (ptrdiff_t g = 0; g < mj->ngeom; g++)
    mj->geom_friction[3 * g] = (double[]){0, 0.01, 0.03}[_i % 3];
  ts_model *model;
  ck_ok(ts_model_from_mujoco(mj, NULL, &model, &error));
  choose_solve(model, _i / 3);
  ts_batch *batch = cpu_batch(model, 8);
  ck_ok(ts_batch_set_noise(batch, &(ts_noise){.amplitude = 1, .hold = 10}, NULL, &error));
  for (int step = 0; step < 400; step += 10) {
    ck_ok(ts_batch_draw_controls(batch, step, NULL, &error));
    ck_ok(ts_batch_step(batch, 10, NULL, &error));
  }
  for (int world = 0; world < 8; world++) ck_assert_int_eq(integer(batch, "status", world), 0);
  ts_batch_free(batch);
  ts_model_free(model);
  mj_deleteModel(mj);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("precision");
  tcase_add_loop_test(tests, each_kind_follows_mujoco, 0, 2 * DRAWS * COUNT(kinds));
  tcase_add_loop_test(tests, float64_takes_mujocos_steps, 0, COUNT(stepped));
  tcase_add_loop_test(tests, a_world_may_change_solves_between_steps, 0, 2);
  tcase_add_test(tests, the_collision_origin_changes_no_field);
  tcase_add_loop_test(tests, double_precision_keeps_small_increments, 0, 2);
  tcase_add_loop_test(tests, float32_warns_and_flags, 0, 4);
  tcase_add_loop_test(tests, a_free_body_is_judged_where_it_starts, 0, 3);
  tcase_add_test(tests, islands_flag_a_lost_pivot);
  tcase_add_loop_test(tests, a_pose_that_the_loader_did_not_judge_is_flagged, 0, 3);
  tcase_add_loop_test(tests, a_jam_is_flagged, 0, 9);
  tcase_add_test(tests, forces_without_friction_match_the_motion);
  tcase_add_loop_test(tests, running_out_of_iterations_is_no_failure, 0, 2);
  tcase_add_test(tests, a_world_whose_friction_is_varied_to_zero_is_flagged);
  tcase_add_loop_test(tests, a_solve_that_fits_nowhere_is_flagged, 0, 2);
  tcase_add_loop_test(tests, a_bad_value_stops_a_world_until_its_reset, 0, 2);
  tcase_add_loop_test(tests, the_humanoid_stays_sound_on_ice, 0, 6);
  return run_tests(tests);
}
