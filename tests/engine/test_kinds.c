// Kinds of hard scene, each drawn at many sizes, places, mass ratios and orientations, and judged
// by its physical outcome. MuJoCo steps the same scene, as the witness that the outcome can be
// reached.
#include "tests/engine/variant.h"

#define DRAWS 6
#define STEPS 1500

#define FLOOR "<geom type='plane' size='1 1 1'/>"
#define SOFT "solref='$T0.02 1' solimp='0.9 0.95 $L0.001'"  // MuJoCo's default contact
#define GHOST "contype='0' conaffinity='0'"

static double log_uniform(uint64_t *seed, double low, double high) {
  return exp(uniform(seed, log(low), log(high)));
}

// A tower of equal, aligned cubes, each heavier or lighter than the one below.
static void box_stack(text *xml, uint64_t *seed) {
  double mass = 1, ratio = log_uniform(seed, 0.6, 1.3);
  put(xml, "<mujoco><option timestep='$T0.002' GRAVITY/><default><geom type='box' " SOFT
           " size='$L0.06 $L0.06 $L0.06'/></default><SCENE>" FLOOR);
  for (int i = 0; i < 5; i++, mass *= ratio) {
    put(xml,
        "<body pos='0 0 $L%g' user='0 0 %g 0.01 0.03'><freejoint/><geom mass='$M%g'/>"
        "</body>",
        0.064 + 0.124 * i, -0.004 * (i + 1), mass);
  }
  put(xml, "</SCENE></mujoco>");
}

// Every shape is dropped on a vertex or a seam of a flat terrace, and a ball rolls into a pit.
static void hfield_seams(text *xml, uint64_t *seed) {
  static const char *const shapes[] = {
      "size='$L0.04'",
      "type='capsule' size='$L0.04 $L0.1' zaxis='0 1 0'",
      "type='box' size='$L0.1 $L0.08 $L0.04'",
      "type='cylinder' size='$L0.08 $L0.04'",
      "type='ellipsoid' size='$L0.1 $L0.08 $L0.04'",
      "type='mesh' mesh='slab'",
  };
  int cells = 1 << (int)uniform(seed, 0, 3);  // to each 0.3 m
  int rows = 2 * cells + 1, columns = 8 * cells + 1;
  put(xml,
      "<mujoco><option timestep='$T0.002' GRAVITY/><default><geom condim='6' " SOFT
      " friction='1 $L0.01 $L0.01'/></default><asset>"
      "<mesh name='slab' scale='$L0.09 $L0.07 $L0.04' vertex='-1 -1 -1 1 -1 -1 1 1 -1 "
      "-1 1 -1 -1 -1 1 1 -1 1 1 1 1 -1 1 1'/>"
      "<hfield name='pit' nrow='3' ncol='3' size='$L0.4 $L0.4 $L0.15 $L0.1' "
      "elevation='1 1 1 1 0 1 1 1 1'/>"
      "<hfield name='terrace' nrow='%d' ncol='%d' size='$L1.2 $L0.3 $L0.2 $L0.1'/>"
      "</asset><SCENE><geom type='hfield' hfield='terrace'/>"
      "<geom type='hfield' hfield='pit' pos='0 $L1 0'/>"
      "<body pos='$L0.08 $L1.02 $L0.1' user='-0.08 -0.02 -0.0435 0.02 4'><freejoint/>"
      "<geom size='$L0.05'/></body>",
      rows, columns);
  for (int i = 0; i < 6; i++) {
    put(xml,
        "<body pos='$L%g 0 $L0.05' euler='0 0 %d' user='0 0 -0.01 0.006 0.15'>"
        "<freejoint/><geom %s density='%g'/></body>",
        0.3 * i - 0.9, 45 * (int)uniform(seed, 0, 2), shapes[i], log_uniform(seed, 10, 1e4));
  }
  put(xml, "</SCENE></mujoco>");
}

// Racks of four slats, each laid across the one below.
static void rack_pile(text *xml, uint64_t *seed) {
  double density = 500, ratio = log_uniform(seed, 0.6, 1.3), cross = uniform(seed, 80, 100);
  put(xml, "<mujoco><option timestep='$T0.002' GRAVITY/><default><geom type='box' " SOFT
           " size='$L0.25 $L0.025 $L0.015'/></default><SCENE>" FLOOR);
  for (int i = 0; i < 4; i++, density *= ratio) {
    put(xml, "<body pos='0 0 $L%g' euler='0 0 %g' user='0 0 %g 0.002 0.006'><freejoint/>",
        0.018 + 0.033 * i, i % 2 * cross, -0.003 * (i + 1));
    for (int slat = 0; slat < 4; slat++) {
      put(xml, "<geom pos='0 $L%g 0' density='%g'/>", 0.12 * slat - 0.18, density);
    }
    put(xml, "</body>");
  }
  put(xml, "</SCENE></mujoco>");
}

// A block with a tiny sprung flag lands on a light shim, with stiff elliptic contacts.
static void heavy_on_light(text *xml, uint64_t *seed) {
  put(xml,
      "<mujoco><option timestep='$T0.001' cone='elliptic' impratio='100' GRAVITY/>"
      "<default><geom type='box' solref='$T0.004 1' solimp='0.99 0.999 $L0.001'/>"
      "</default><SCENE>" FLOOR
      "<body pos='0 0 $L0.022' user='0 0 -0.002 0.002 0.004'><freejoint/>"
      "<geom size='$L0.2 $L0.2 $L0.02' mass='$M0.1'/></body>"
      "<body pos='$L0.01 $L0.005 $L0.145' user='0 0 -0.005 0.003 0.004'><freejoint/>"
      "<geom size='$L0.12 $L0.12 $L0.1' mass='$M%g'/><body pos='0 0 $L0.15'>"
      "<joint axis='0 1 0' stiffness='$Q0.0005' damping='$R0.00004' user='0.3664 0.005'/>"
      "<geom size='$L0.02 $L0.005 $L0.001' pos='$L0.02 0 0' mass='$M0.001' " GHOST
      "/></body></body></SCENE></mujoco>",
      log_uniform(seed, 10, 300));
}

// Two pads lift a block by friction. The wrist stops short by the block's weight over its gain.
static void pinch_grasp(text *xml, uint64_t *seed) {
  double mass = log_uniform(seed, 0.03, 0.5);
  put(xml,
      "<mujoco><option timestep='$T0.002' integrator='implicitfast' cone='elliptic' "
      "impratio='50' GRAVITY/><default><geom type='box' friction='0.8' "
      "solref='$T0.01 1' solimp='0.95 0.99 $L0.001'/></default><SCENE>"
      "<body gravcomp='1'><joint name='lift' type='slide'/>"
      "<geom size='$L0.05 $L0.02 $L0.01' mass='$M1' " GHOST "/>");
  for (int side = -1; side <= 1; side += 2) {
    put(xml,
        "<body pos='$L%g 0 0' gravcomp='1'><joint name='pad%d' type='slide' "
        "axis='%d 0 0' damping='$D20' armature='$M0.2'/>"
        "<geom size='$L0.005 $L0.015 $L0.015' mass='$M0.1'/></body>",
        0.0249 * side, side, -side);
  }
  put(xml,
      "</body><body user='0 0 %g 0.001 0.01'><freejoint/>"
      "<geom size='$L0.02 $L0.025 $L0.04' mass='$M%g'/></body></SCENE><actuator>"
      "<position joint='lift' kp='$K400' kv='$D120'/>"
      "<position joint='pad-1' kp='$K500'/><position joint='pad1' kp='$K500'/>"
      "</actuator><keyframe><key ctrl='$L0.1 $L0.03 $L0.03'/></keyframe></mujoco>",
      0.1 - mass * 9.81 / 400, mass);
}

// A parallelogram, closed three times over, balances a motor at 30 degrees. A block that is welded
// to two places settles between them.
static void redundant_loop(text *xml, uint64_t *seed) {
  double coupler = log_uniform(seed, 0.02, 2);
  put(xml,
      "<mujoco><option timestep='$T0.002' integrator='implicitfast' GRAVITY/><default>"
      "<joint axis='0 1 0' damping='$R%g'/><geom type='capsule' size='$L0.015' "
      "mass='$M0.5' " GHOST
      "/><equality solref='$T0.005 1' solimp='0.99 0.999 $L0.001'/></default><SCENE>"
      "<site name='near' pos='$L1 0 0'/><site name='far' pos='$L1.02 0 0'/>"
      "<body><joint name='crank' user='0.5236 0.003'/><geom fromto='0 0 0 0 0 $L-0.3'/>"
      "<body name='coupler' pos='0 0 $L-0.3'><joint user='-0.5236 0.003'/>"
      "<geom fromto='0 0 0 $L0.4 0 0' mass='$M%g'/><site name='a' pos='$L0.4 0 0'/></body></body>"
      "<body name='rocker' pos='$L0.4 0 0'><joint name='rocker' user='0.5236 0.003'/>"
      "<geom fromto='0 0 0 0 0 $L-0.3'/><site name='b' pos='0 0 $L-0.3'/></body>"
      "<body pos='$L1 0 0' user='0.01 0 0 0.001 0.004'><freejoint/>"
      "<geom type='box' size='$L0.04 $L0.04 $L0.04'/><site name='block'/></body></SCENE>"
      "<equality><connect body1='coupler' body2='rocker' anchor='$L0.4 0 0'/>"
      "<connect site1='a' site2='b'/><joint joint1='rocker' joint2='crank'/>"
      "<weld site1='block' site2='near'/><weld site1='block' site2='far'/></equality>"
      "<actuator><motor joint='crank'/></actuator><keyframe><key ctrl='$Q%g'/></keyframe></mujoco>",
      0.3 * (coupler + 0.4) /* about critical */, coupler, 0.5 * 9.81 * 0.3 * (0.5 + coupler));
}

// Very stiff servos bring a light arm to its targets, less a sag of a few milliradians.
static void stiff_servo_arm(text *xml, uint64_t *seed) {
  static const double lengths[] = {0.1, 0.35, 0.3, 0.05, 0.04};
  static const char *const axes[] = {"0 0 1", "0 1 0", "0 1 0", "1 0 0", "0 1 0"};
  double target[5], mass = 1.5, ratio = log_uniform(seed, 0.1, 0.7);
  put(xml,
      "<mujoco><option timestep='$T0.005' integrator='implicitfast' GRAVITY/><default>"
      "<joint armature='$I0.0001'/><geom type='capsule' size='$L0.02' " GHOST
      "/><position kp='$Q4000' kv='$R400'/></default><SCENE>");
  for (int i = 0; i < 5; i++, mass *= ratio) {
    target[i] = uniform(seed, -1.3, 1.3);
    put(xml,
        "<body pos='$L%g 0 0'><joint name='j%d' axis='%s' user='%g 0.004'/>"
        "<geom fromto='0 0 0 $L%g 0 0' mass='$M%g'/>",
        i ? lengths[i - 1] : 0, i, axes[i], target[i], lengths[i], mass);
  }
  put(xml, "</body></body></body></body></body></SCENE><actuator>");
  for (int i = 0; i < 5; i++) put(xml, "<position joint='j%d'/>", i);
  put(xml, "</actuator><keyframe><key ctrl='%g %g %g %g %g'/></keyframe></mujoco>", target[0],
      target[1], target[2], target[3], target[4]);
}

static const struct {
  const char *name;
  void (*write)(text *, uint64_t *);
  double speed;  // nominal m/s that count as rest
} kinds[] = {
    {"box_stack", box_stack, 0.02},
    {"hfield_seams", hfield_seams, 0.05},
    {"rack_pile", rack_pile, 0.005},
    {"heavy_on_light", heavy_on_light, 0.01},
    {"pinch_grasp", pinch_grasp, 0.005},
    {"redundant_loop", redundant_loop, 0.01},
    {"stiff_servo_arm", stiff_servo_arm, 0.005},
};

// Parts run from millimetres to metres. Odd draws stand up to 100 nominal metres from the origin,
// where float32 resolves a ten-thousandth of a part; draws from the third on are turned.
static void draw_frame(variant *v, uint64_t *seed, int draw) {
  v->size = draw % DRAWS == 0 ? 0.05 : draw % DRAWS == 1 ? 10 : log_uniform(seed, 0.05, 10);
  for (int i = 0; i < 3; i++) v->origin[i] = draw % 2 * v->size * uniform(seed, -60, 60);
  mju_unit4(v->quat);
  if (draw % DRAWS >= 2) random_quat(seed, v->quat);
}

static void take_our_steps(const mjModel *mj, mjData *d) {
  ts_model *model;
  ck_ok(ts_model_from_mujoco(mj, NULL, &model, &error));
  ts_batch *batch = cpu_batch(model, 1);
  ck_ok(ts_batch_step(batch, STEPS, NULL, &error));
  ck_assert_int_eq(integer(batch, "status", 0), 0);
  mju_f2n(d->qpos, floats(batch, "qpos", 0), (int)mj->nq);
  mju_f2n(d->qvel, floats(batch, "qvel", 0), mj->nv);
  ts_batch_free(batch);
  ts_model_free(model);
}

START_TEST(reaches_its_outcome) {
  static variant v;
  int kind = _i % COUNT(kinds);
  uint64_t seed = 1000 + (uint64_t)_i;
  v.text.length = 0;
  draw_frame(&v, &seed, _i / COUNT(kinds));
  kinds[kind].write(&v.text, &seed);
  mjModel *mj = variant_compile(&v);
  mjData *d = mj_makeData(mj);
  if (mj->nkey) mj_resetDataKeyframe(mj, d, 0);
  for (int step = 0; step < STEPS; step++) mj_step(mj, d);
  double witness = variant_miss(&v, mj, d, kinds[kind].speed);
  take_our_steps(mj, d);
  double ours = variant_miss(&v, mj, d, kinds[kind].speed);
  ck_assert_msg(witness <= 1, "MuJoCo misses %s by %g of what is allowed", kinds[kind].name,
                witness);
  ck_assert_msg(ours <= 1, "%s at size %g misses by %g of what is allowed (MuJoCo: %g)",
                kinds[kind].name, v.size, ours, witness);
  mj_deleteData(d);
  mj_deleteModel(mj);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("kinds");
  tcase_add_loop_test(tests, reaches_its_outcome, 0, DRAWS * COUNT(kinds));
  return run_tests(tests);
}
