"""Episodes of the bundled tasks, in NumPy."""

import numpy as np
import pytest
from conftest import command, play

from tilestep import Env
from tilestep.tasks import TASKS


@pytest.mark.parametrize("task", TASKS)
def test_episodes_follow_the_seed_and_the_global_index(task):
    whole, part = Env(task, 3, "cpu", seed=5), Env(task, 1, "cpu", seed=5, first_world=2)
    assert len(set(whole.sim.hash())) == 3
    assert not set(whole.sim.hash()) & set(Env(task, 3, "cpu", seed=6).sim.hash())
    first = whole.sim.hash()
    for env in whole, part:
        play(env, 5)
        env.restart()
    assert whole.sim.hash()[2] == part.sim.hash()[0] != first[2]
    whole.seed(5)
    assert (whole.sim.hash() == first).all()


def test_draws_are_uniform_and_independent():
    env = Env("humanoid", 400, "cpu")
    first = env.draws.copy()
    env.restart(np.arange(400) > 0)
    assert (env.draws[0] == first[0]).all()
    counts, _ = np.histogram(first, 10, (-1, 1))
    assert counts.sum() == first.size
    assert counts == pytest.approx(first.size / 10, rel=0.1)
    correlations = np.corrcoef(np.hstack([first, env.draws]).T) - np.eye(96)
    assert abs(correlations).max() < 0.25  # 5 standard deviations


def test_a_fall_terminates_and_the_clock_truncates():
    env = Env("humanoid", 3, "cpu")
    env.data.qpos[0, 2] = 0.5
    env.steps[:2] = 499
    _, terminated, truncated = env.advance(np.zeros((3, 21)))
    assert (terminated.tolist(), truncated.tolist()) == ([1, 0, 0], [0, 1, 0])


def test_speed_forwards_is_paid_up_to_a_limit():
    env = Env("humanoid", 4, "cpu")
    env.data.qvel[:] = 0
    env.data.qvel[:, 0] = -1, 0, 2, 9
    assert env.task.reward(env) / env.dt == pytest.approx([1, 2, 4, 5.5])


def test_the_hammer_pays_most_at_its_goal():
    env = Env("dex_hand", 3, "cpu")
    half = env.observe()[:, -1] / 2 + (0, -0.05, 0.1)
    env.data.qpos[:, 3], env.data.qpos[:, 6] = np.cos(half), np.sin(half)
    rewards = env.task.reward(env) / env.dt
    assert rewards[0] == pytest.approx(4, abs=1e-4)
    assert rewards[2] < rewards[1] < 2
    assert env.task.measures(env)["misalignment"] == pytest.approx([0, 0.1, 0.2], abs=1e-3)


def test_a_wild_action_ends_its_own_episode_alone():
    env, actions = Env("humanoid", 2, "cpu"), np.zeros((2, 21))
    actions[0, 3], actions[1, 3] = np.nan, np.inf
    rewards, terminated, _ = env.advance(actions)
    assert (terminated.tolist(), rewards[0]) == ([True, False], 0)
    assert np.isfinite(env.observe()).all()
    env.restart(terminated)
    assert not env.advance(np.zeros((2, 21)))[1].any()


@pytest.mark.parametrize("task", TASKS)
def test_mujoco_gives_the_same_episodes(task):
    ours, theirs = (Env(task, 2, device, seed=1) for device in ("cpu", "mujoco"))
    np.testing.assert_allclose(ours.observe(), theirs.observe(), atol=1e-5)
    returns = [play(env, 3, size=0.1) for env in (ours, theirs)]
    np.testing.assert_allclose(*returns, rtol=0.02)
    np.testing.assert_allclose(ours.data.qpos, theirs.data.qpos, atol=0.02)


def test_episodes_with_falls_and_wild_worlds_replay():
    env = Env("humanoid", 2, "cpu")
    with env.sim.record("episodes.tsr"):
        env.restart(env.advance(np.full((2, 21), np.nan))[1])
        play(env, 60)
    assert env.steps.max() < 60
    assert command("replay", "episodes.tsr")["steps"] == 244
