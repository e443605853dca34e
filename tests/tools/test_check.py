"""tilestep check."""

from pathlib import Path

import numpy as np


def rows(report, contacts):
    return {row["percentile"]: row for row in report["limits"] if row["contacts"] == contacts}


def test_the_humanoid_holds(tilestep):
    report = tilestep.json("check", "humanoid")
    assert report["holds"]
    for contacts in ("closed_form", "mujoco"):
        for percent, base in {50: 1e-4, 90: 1e-3, 99: 1e-2}.items():
            row = rows(report, contacts)[percent]
            assert row["states"] == 500
            assert 0 < row["error"] <= row["limit"]
            assert base <= row["limit"] < 20 * base
    stages = {row["field"]: row for row in report["stages"]}
    for field in ("xpos", "M", "qfrc_bias", "contact_pos", "qacc"):
        assert 0 < stages[field]["median"] < 1e-4  # float32 against float64


def test_a_solver_cut_short_fails(tilestep):
    """One iteration ends far from the optimum, in a place that depends on each engine's search."""
    cut = ("--set=iterations=1", "--set=ls_iterations=1", "--set=warmstart=disable")
    report = tilestep.json("check", "humanoid", *cut, status=1)
    assert not report["holds"]
    assert not rows(report, "mujoco")[99]["holds"]
    assert all(row["holds"] is not False for row in report["stages"])


def test_limits_rise_where_mujoco_is_sensitive(tilestep, cart):
    """A kilometre away, one rounding of a stiff spring's position is a large force."""
    spring = 'stiffness="1e4" springref="1000" damping="1"'
    text = cart.read_text().replace('damping="1"', spring).replace('qpos="0.5', 'qpos="1000')
    Path("far.xml").write_text(text)
    assert rows(tilestep.json("check", "far.xml"), "mujoco")[50]["limit"] > 1e-3


def test_rollout_flags(tilestep, cart):
    def errors(*flags):
        return tilestep.json("check", cart, "--worlds=2", "--steps=50", *flags)["stages"]

    assert errors() == errors("--amplitude=0.5", "--hold=10", "--kick=0.5")
    for flag in ("--kick=0", "--seed=1", "--first-world=1", "--hold=3"):
        assert errors(flag) != errors()


def test_states_can_be_loaded(tilestep):
    tilestep.json("run", "humanoid", "--worlds=40", "--steps=200", "--save=states")
    limits = rows(tilestep.json("check", "humanoid", "--load=states"), "mujoco")
    assert {percent: row["states"] for percent, row in limits.items()} == {50: 40, 90: 40}


def test_a_flagged_state_fails_and_mujoco_warns_on_stderr(tilestep, cart):
    Path("states").mkdir()
    np.save("states/qvel.npy", [[0, 0, 0]] * 9 + [[np.nan, 0, 0]])
    done = tilestep("check", cart, "--load=states")
    assert done.returncode == 1
    assert "MuJoCo warns" in done.stderr
    assert "(first: world 9) met NaN" in done.stderr
    assert done.stdout.startswith("scene ")


def test_too_little_room_for_contacts(tilestep):
    assert "add --set nconmax=" in tilestep.refusal("check", "humanoid", "--set=nconmax=1")


def test_rk4_takes_mujocos_contacts_in_an_euler_step(tilestep, cart):
    """The contacts that RK4 leaves are those of its last pass, and do not fit the other three."""
    flags = ("--worlds=2", "--steps=200", "--set=nconmax=7")
    report = tilestep.json("check", cart, "--set=integrator=RK4", *flags)
    assert rows(report, "closed_form")[90]["states"] == rows(report, "mujoco")[90]["states"] == 200
    assert 0 < rows(report, "mujoco")[90]["error"] < 1e-4
    assert "an Euler step" in tilestep("check", cart, "--set=integrator=RK4", *flags).stderr
    assert "an Euler step" not in tilestep("check", cart, *flags).stderr


def test_only_the_default_kick_is_dropped_where_mujoco_cannot_bear_it(tilestep, cart):
    """Some models lock a joint with a huge damper. Kicked, it overflows MuJoCo's acceleration."""
    Path("locked.xml").write_text(cart.read_text().replace('damping="1"', 'damping="1e14"'))
    flags = ("--worlds=2", "--steps=50")
    done = tilestep("check", "locked.xml", *flags)
    assert done.returncode == 0, done.stderr
    assert "2 of the rollouts ran away" in done.stderr
    unkicked = tilestep.json("check", "locked.xml", *flags, "--kick=0")
    assert tilestep.json("check", "locked.xml", *flags) == unkicked
    assert "runs away in MuJoCo" in tilestep.refusal("check", "locked.xml", *flags, "--kick=0.5")


def test_a_huge_inertia_does_not_loosen_the_solve_of_other_bodies(tilestep, scenes):
    wheel = '<body pos="9 0 1"><joint armature="1e9"/><geom type="sphere" size="0.1"/></body>'
    humanoid = f'<include file="{scenes / "humanoid/scene.xml"}"/>'
    Path("wheel.xml").write_text(f"<mujoco>{humanoid}<worldbody>{wheel}</worldbody></mujoco>")
    limits = rows(tilestep.json("check", "wheel.xml", "--worlds=1", "--steps=500"), "mujoco")
    assert limits[90]["error"] < 1e-4


def test_a_models_own_tolerance_does_not_cut_the_solves_short(tilestep, scenes):
    humanoid = f'<include file="{scenes / "humanoid/scene.xml"}"/>'
    Path("loose.xml").write_text(f'<mujoco>{humanoid}<option tolerance="10"/></mujoco>')
    flags = ("--worlds=1", "--steps=500")
    assert tilestep.json("check", "loose.xml", *flags)["holds"]
    assert not tilestep.json("check", "loose.xml", *flags, "--set=tolerance=10", status=1)["holds"]
