"""Accelerated training against rsl_rl's loop: real graphs on a GPU, their stand-in on the CPU."""

import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("rsl_rl")

from conftest import python
from replay import replayed, stand_in  # noqa: F401
from runners import Scalars, runner_for, weights
from tasks_of_users import Hopper
from torch.testing import assert_close

from tilestep import Env, _collection, _graphs, rsl
from tilestep._tracing import Trace
from tilestep.tasks import TASKS, HumanoidRun

pytestmark = pytest.mark.filterwarnings("error:.*CUDA graph")


def accelerated(device, *arguments, **options):
    runner = runner_for(device, *arguments, **options)
    rsl.accelerate(runner)
    return runner


@pytest.mark.usefixtures("replayed")
def test_it_trains_logs_and_saves_as_rsl_rl_does(device):
    def train(make, folder):
        Path(folder).mkdir()
        runner, scalars = make(device, log=folder, worlds=60, schedule="fixed"), {}
        for iterations in 5, 1:
            runner.cfg["logger"] = {"class_name": Scalars}  # rsl_rl 5.4 uses it up
            runner.learn(iterations, init_at_random_ep_len=True)
            scalars |= runner.logger.writer.scalars
        timeless = {k: x for k, x in scalars.items() if "Perf" not in k[0] and "time" not in k[0]}
        return runner, timeless, sorted(path.name for path in Path(folder).glob("*.pt"))

    (stock, *expected), (ours, *results) = train(runner_for, "a"), train(accelerated, "b")
    assert all(graph.captured for graph in ours.learn.graphs)
    assert any("mean_episode_length" in tag for tag, _ in results[0])
    # Contacts magnify the updates' rounding over these 18 control steps.
    assert_close(results[0], expected[0], rtol=1e-3, atol=1e-4)
    assert_close(weights(ours), weights(stock), rtol=1e-3, atol=1e-4)
    assert results[1] == expected[1]


def uncaptured(function, device, _pool):
    """In the place of a capture. It keeps to the stream on which autograd met the weights."""
    call = _graphs._aside(device)(function)
    return call(), call


def test_replay_gives_the_bits_of_eager_calls_and_one_seed_one_policy(device, monkeypatch):
    def train(seed, iterations=7):
        runner = accelerated(device, Hopper(), seed=seed)
        runner.learn(iterations)
        return weights(runner), runner.env.episodes.sim.hash().tolist()

    with stand_in():
        first, again, other = train(1), train(1), train(2, 1)
    monkeypatch.setattr(_graphs, "capture", uncaptured)
    for same in again, train(1):
        assert torch.equal(first[0], same[0])
        assert first[1] == same[1]
    assert not torch.equal(first[0], other[0])


@pytest.mark.usefixtures("replayed")
@pytest.mark.parametrize("task", TASKS)
def test_an_iteration_reads_back_once(task, device):
    runner = accelerated(device, task, worlds=2)
    runner.learn(4)
    assert all(graph.captured for graph in runner.learn.graphs)
    with Trace() as trace:
        runner.learn(1)
    read_backs = [obstacle for obstacle in trace.obstacles if "host values" not in obstacle]
    assert len({obstacle.split(" at ")[1] for obstacle in read_backs}) == 1
    assert "tolist reads a value back to the host, at _learning.py" in read_backs[0]


class Counting(HumanoidRun):
    calls = 0

    def on_step(self, env):
        self.calls += 1


class Rebinding(HumanoidRun):
    total = 0

    def reward(self, env):
        self.total = self.total + super().reward(env)
        return self.total


class Masking(HumanoidRun):
    def start(self, env, fresh):
        env.data.qvel[fresh[:, 0]] += 0.1


@pytest.mark.usefixtures("replayed")
@pytest.mark.parametrize(
    ("task", "reason"),
    [
        (Counting, "the task's calls changes in Python"),
        (Rebinding, "another tensor or number at each call, at test_collection.py"),
        (Masking, "indexes by a mask.*at test_collection.py"),
    ],
)
def test_a_task_that_a_graph_would_freeze_is_named_and_runs_eagerly(task, reason, device):
    runner = accelerated(device, task(), worlds=2)
    with pytest.warns(RuntimeWarning, match=f"the collection runs without.*{reason}") as said:
        runner.learn(5)
    assert len(said) == 1
    assert [graph.captured for graph in runner.learn.graphs] == [False, True, True, True]


@pytest.mark.usefixtures("replayed")
def test_a_change_to_the_task_between_iterations_takes_effect(device):
    runner = accelerated(device, worlds=2)
    runner.learn(4)
    assert not runner.alg.storage.dones.all()
    runner.env.episodes.task.lowest_pelvis = 9.0
    runner.learn(1)
    assert runner.alg.storage.dones.all()


@dataclasses.dataclass(slots=True)
class Settings:
    lowest: float = 0.0


@pytest.mark.parametrize(
    "change",
    [
        "task.settings.lowest = 1.0",
        "task.Nested.lowest = 1.0",
        "task.space.inner[0].lowest = 1.0",
        "task.levels[1] = 1",
        "task.stage = 'hard'",
    ],
)
def test_a_change_is_seen_wherever_the_task_keeps_it(change):
    task = HumanoidRun()
    env = task.env = Env(task, 1, "cpu", tensors=True)
    task.settings, task.Nested = Settings(), type("Nested", (), {"lowest": 0.0})
    task.space = SimpleNamespace(inner=[Settings()], owner=task)
    task.levels, task.stage = np.zeros(2), "easy"
    before = _collection._python_state(env)
    env.advance(torch.zeros(1, 21))
    assert _collection._python_state(env) == before
    exec(change, {"task": task})
    assert _collection._python_state(env) != before


@pytest.mark.usefixtures("replayed")
def test_a_reward_that_is_not_finite_stops_it(device):
    runner = accelerated(device, Hopper(), worlds=2)
    runner.learn(4)
    runner.env.episodes.data.bonus[0] = float("nan")
    with pytest.raises(ValueError, match="the task gave rewards that are not finite"):
        runner.learn(1)


def test_two_ranks_agree_with_each_other_and_with_rsl_rl():
    launch = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    script = Path(__file__).with_name("training_ranks.py")
    first, second = json.loads(python(*launch, "--nproc-per-node=2", script).splitlines()[-1])
    assert first["captured"] and second["captured"]
    assert first["stopped"] == second["stopped"] <= 5  # by a Ctrl-C that only one rank got
    assert first["hashes"] != second["hashes"]
    assert (first["ours"], first["rate"]) == (second["ours"], second["rate"])
    assert first["ours"] == pytest.approx(first["stock"], rel=1e-3, abs=1e-4)


@pytest.mark.usefixtures("replayed")
def test_the_collection_may_be_left_to_rsl_rl_but_not_given_back(device):
    runner = runner_for(device)
    rsl.accelerate(runner, collection=False)
    runner.learn(4)
    assert runner.learn.__func__ is type(runner).learn
    assert {graph.captured for graph in runner.alg.update.graphs} == {True}
    rsl.accelerate(runner)
    with pytest.raises(ValueError, match="already accelerated"):
        rsl.accelerate(runner, collection=False)
