// Every stage of the step against MuJoCo, on a small scene for each feature.
#include "tests/oracle.h"

typedef struct {
  const char *path;
  bool constrained;  // so that a scene cannot pass by having no rows
  const char *settings[4];
} scene;

static const scene scenes[] = {
    {TEST_SCENE("joints"), false, {NULL}},
    {TEST_SCENE("joints"), false, {"gravity=disable"}},
    {TEST_SCENE("passive"), false, {NULL}},
    {TEST_SCENE("passive"), false, {"integrator=implicitfast"}},
    {TEST_SCENE("passive"), false, {"eulerdamp=disable"}},
    {TEST_SCENE("passive"), false, {"spring=disable"}},
    {TEST_SCENE("passive"), false, {"damper=disable"}},
    {TEST_SCENE("passive"), false, {"spring=disable", "damper=disable"}},
    {TEST_SCENE("passive"), false, {"gravity=disable"}},
    {TEST_SCENE("passive"), false, {"actuation=disable"}},
    {TEST_SCENE("actuators"), false, {NULL}},
    {TEST_SCENE("actuators"), false, {"integrator=Euler"}},
    {TEST_SCENE("actuators"), false, {"clampctrl=disable"}},
    {TEST_SCENE("actuators"), false, {"actuation=disable"}},
    {TEST_SCENE("actuators"), false, {"damper=disable"}},
    {TEST_SCENE("actuators"), false, {"actuatorgroupdisable=2"}},
    {TEST_SCENE("sites"), false, {NULL}},
    {TEST_SCENE("tumbling"), false, {NULL}},
    {TEST_SCENE("tumbling"), false, {"integrator=implicit"}},
    {TEST_SCENE("fluid"), false, {NULL}},
    {TEST_SCENE("fluid"), false, {"integrator=implicitfast"}},
    {TEST_SCENE("fluid"), false, {"integrator=Euler", "viscosity=0"}},
    {TEST_SCENE("fluid"), false, {"integrator=RK4", "density=0"}},
    // With no spring the slide flies out, until M is too ill-conditioned for float32.
    {TEST_SCENE("fluid"), false, {"spring=disable", "damper=disable", "timestep=.001"}},
    {TEST_SCENE("joints"), false, {"integrator=implicit"}},
    {TEST_SCENE("actuators"), false, {"integrator=implicit"}},
    {TEST_SCENE("passive"), false, {"integrator=RK4"}},
    {TEST_SCENE("contacts"), true, {"integrator=RK4"}},
    {TEST_SCENE("contacts"), true, {"noslip_iterations=2"}},
    {TEST_SCENE("contacts"), true, {"noslip_iterations=4", "cone=elliptic"}},
    {TEST_SCENE("limits"), true, {"noslip_iterations=3"}},
    {TEST_SCENE("surfaces"), true, {NULL}},
    {TEST_SCENE("surfaces"), true, {"diagexact=enable"}},
    {TEST_SCENE("contacts"), true, {"diagexact=enable", "cone=elliptic"}},
    {TEST_SCENE("equalities"), true, {"diagexact=enable"}},
    {TEST_SCENE("surfaces"), true, {"cone=elliptic"}},
    {TEST_SCENE("surfaces"), true, {"noslip_iterations=0", "integrator=implicitfast"}},
    {TEST_SCENE("contacts"), true, {"override=enable", "o_margin=.004", "o_solref=.03 .8"}},
    {TEST_SCENE("contacts"), true, {"override=enable", "o_friction=.5 .8 .02 .003 .006"}},
    {TEST_SCENE("tumbling"), false, {"integrator=Euler"}},
    {TEST_SCENE("tumbling"), false, {"spring=disable", "damper=disable"}},
    {TEST_SCENE("limits"), true, {NULL}},
    {TEST_SCENE("limits"), true, {"limit=disable"}},
    {TEST_SCENE("limits"), true, {"frictionloss=disable"}},
    {TEST_SCENE("limits"), true, {"refsafe=disable", "timestep=0.006"}},
    {TEST_SCENE("limits"), true, {"timestep=0.006"}},
    {TEST_SCENE("limits"), false, {"constraint=disable"}},
    {TEST_SCENE("equalities"), true, {NULL}},
    {TEST_SCENE("equalities"), true, {"cone=elliptic"}},
    {TEST_SCENE("equalities"), false, {"equality=disable"}},
    {TEST_SCENE("tendons"), true, {NULL}},
    {TEST_SCENE("tendons"), true, {"integrator=Euler"}},
    {TEST_SCENE("tendons"), true, {"spring=disable"}},
    {TEST_SCENE("tendons"), true, {"damper=disable"}},
    {TEST_SCENE("tendons"), true, {"limit=disable"}},
    {TEST_SCENE("tendons"), true, {"frictionloss=disable"}},
    {TEST_SCENE("tendons"), false, {"constraint=disable"}},
    {TEST_SCENE("wrapping"), true, {NULL}},
    {TEST_SCENE("tendon_armature"), false, {NULL}},
    {TEST_SCENE("tendon_armature"), false, {"integrator=implicitfast"}},
    {TEST_SCENE("contacts"), true, {NULL}},
    {TEST_SCENE("contacts"), true, {"integrator=implicitfast", "solver=CG"}},
    {TEST_SCENE("contacts"), true, {"warmstart=disable"}},
    {TEST_SCENE("contacts"), true, {"filterparent=disable"}},
    {TEST_SCENE("contacts"), true, {"cone=elliptic"}},
    {TEST_SCENE("contacts"), true, {"cone=elliptic", "impratio=50"}},
    {TEST_SCENE("contacts"), false, {"contact=disable"}},
    {TEST_SCENE("tiles"), true, {NULL}},
    {TEST_SCENE("tiles"), true, {"cone=elliptic"}},
    {TEST_SCENE("islands"), true, {NULL}},
    {TEST_SCENE("islands"), true, {"cone=elliptic", "integrator=Euler"}},
    {TEST_SCENE("islands"), true, {"diagexact=enable", "integrator=implicit"}},
    {TEST_SCENE("islands"), true, {"noslip_iterations=3", "noslip_tolerance=0"}},
    {TEST_SCENE("islands"), false, {"constraint=disable"}},
};

START_TEST(every_stage_agrees_with_mujoco) {
  ts_model *model = model_from_file(scenes[_i].path, scenes[_i].settings);
  double rows = expect_steps_like_mujoco(model, (uint64_t)_i);
  ck_assert_int_eq(rows > 0.5, scenes[_i].constrained);
  ts_model_free(model);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("stages");
  tcase_add_loop_test(tests, every_stage_agrees_with_mujoco, 0, COUNT(scenes));
  return run_tests(tests);
}
