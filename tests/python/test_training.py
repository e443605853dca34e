"""Episodes in PyTorch, on several ranks, and under rsl_rl's PPO."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from conftest import command, play, python
from tasks_of_users import Hopper

import tilestep
from tilestep.tasks import HandsTurn

torch = pytest.importorskip("torch")


def test_two_ranks_give_one_processs_hashes():
    launch = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    script = Path(__file__).with_name("ranks.py")
    shares = json.loads(python(*launch, "--nproc-per-node=2", script, 5, 80))
    env = tilestep.Env("humanoid", 5, "cpu")
    play(env, 80)
    assert env.steps.max() < 80  # every world has restarted
    assert shares == [env.sim.hash()[:2].tolist(), env.sim.hash()[2:].tolist()]


@pytest.mark.parametrize(("task", "steps"), [("humanoid", 80), ("dex_hand", 5)])
def test_tensors_give_numpys_episodes(task, steps, device):
    env, plain = tilestep.Env(task, 4, device, tensors=True), tilestep.Env(task, 4, "cpu")
    np.testing.assert_allclose(play(env, steps).cpu(), play(plain, steps), rtol=1e-4)
    assert (env.sim.hash() == plain.sim.hash()).all()
    np.testing.assert_array_equal(env.observe().cpu(), plain.observe())


def test_a_graph_can_hold_a_control_step_and_its_restarts(gpu):
    env, plain = tilestep.Env("humanoid", 8, gpu), tilestep.Env("humanoid", 8, "cpu")
    actions, graph = torch.zeros(8, 21, device=gpu), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        env.restart(env.advance(actions)[1])
    for _ in range(100):
        graph.replay()
        plain.restart(plain.advance(np.zeros((8, 21), np.float32))[1])
    assert plain.steps.max() < 100
    assert (env.sim.hash() == plain.sim.hash()).all()


@pytest.fixture
def train():
    pytest.importorskip("rsl_rl")
    from tilestep import train

    return train


def test_the_adapter_restarts_worlds_and_reports_time_outs(train, device):
    env = train.rsl.VecEnv("humanoid", 3, device)
    env.episode_length_buf = torch.tensor([0, 499, 0])
    env.episodes.data.qpos[0, 2] = 0.5
    observed, _, ended, extras = env.step(torch.zeros(3, 21, device=device))
    assert (ended.tolist(), extras["time_outs"].tolist()) == ([1, 1, 0], [0, 1, 0])
    assert env.episode_length_buf.tolist() == [0, 0, 1]
    assert extras["final_obs"]["policy"][0, 0] < 0.65 < observed["policy"][0, 0]


def test_one_seed_gives_one_policy(train, device, capsys):
    def weights(folder, seed):
        sizes = "--worlds=4", "--iterations=2", "--episodes=1"
        train.main(
            ["humanoid", f"--out={folder}", f"--seed={seed}", f"--device={device[:4]}", *sizes]
        )
        saved = torch.load(Path(folder, "model_1.pt"))["actor_state_dict"]
        return torch.cat([values.flatten() for values in saved.values()])

    first = weights("a", 1)
    scores = json.loads(capsys.readouterr().out)
    assert scores["mujoco"]["return"] == pytest.approx(scores["tilestep"]["return"], rel=0.05)
    assert command("replay", "a/episodes.tsr")["steps"] == round(
        scores["tilestep"]["seconds"] * 200
    )
    assert torch.equal(first, weights("b", 1))
    assert not torch.equal(first, weights("c", 2))
    with pytest.raises(SystemExit):
        weights("a", 1)
    assert "a is not empty" in capsys.readouterr().err


def test_a_users_task_is_trained_scored_in_mujoco_and_exported(train, capsys):
    reference = pytest.importorskip("onnx.reference")
    sizes = "--worlds=4", "--iterations=2", "--episodes=2", "--device=cpu"
    train.main(["tasks_of_users:Hopper", "--out=run", "--accelerate", "--onnx", *sizes])
    scores = json.loads(capsys.readouterr().out)
    assert scores["mujoco"]["return"] == pytest.approx(scores["tilestep"]["return"], rel=0.05)
    assert scores["tilestep"]["steps"] == pytest.approx(scores["tilestep"]["seconds"] * 50)

    env = train.rsl.VecEnv(Hopper(), 1, "cpu")
    observed = env.get_observations()
    runner = train.OnPolicyRunner(env, train._configuration(env))
    runner.load("run/model_1.pt")
    assert (runner.alg.actor.obs_dim, runner.alg.critic.obs_dim) == (2, 3)
    assert [layer.out_features for layer in list(runner.alg.actor.mlp)[::2]] == [16, 1]
    exported = reference.ReferenceEvaluator("run/policy.onnx")
    [actions] = exported.run(None, {"obs": observed["policy"].numpy()})
    np.testing.assert_allclose(actions, runner.get_inference_policy()(observed).detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("line", "on_a_gpu", "on_a_cpu"),
    [
        ("humanoid", "collection update", ""),
        ("humanoid --no-accelerate", "", ""),
        ("tasks_of_users:Hopper", "update", ""),
        ("tasks_of_users:Hopper --accelerate", "collection update", "collection update"),
    ],
)
def test_what_the_command_captures(line, on_a_gpu, on_a_cpu, train, device):
    words = [*line.split(), "--out=run", "--worlds=2", f"--device={device[:4]}"]
    runner = train._set_up(train._parser().parse_args(words))
    parts = {"collection": runner.learn, "update": runner.alg.update}
    captured = " ".join(name for name, part in parts.items() if hasattr(part, "graphs"))
    assert captured == (on_a_cpu if device == "cpu" else on_a_gpu)


def test_success_is_that_of_the_last_step_and_a_subclass_need_not_measure_it(train):
    class Unmeasured(HandsTurn):
        def measures(self, env):
            return {}

    def idle(task):
        env = tilestep.Env(task, 16, "cpu", tensors=True, episode_steps=2)
        return env, train.score(lambda _: torch.zeros(16, env.actions), env)

    env, scores = idle("dex_hand")
    near = (0.2 * env.draws[:, 2]).abs() < 0.05
    assert 0 < scores["success"] == near.float().mean() < 1
    assert list(idle(Unmeasured())[1]) == ["return", "seconds"]


class Interrupted(Hopper):
    """Presses Ctrl-C in the middle of the second iteration."""

    presses, steps = 1, 0

    def on_step(self, env):
        self.steps += 1
        for _ in range(self.presses * (self.steps == 30)):
            signal.raise_signal(signal.SIGINT)


@pytest.fixture
def handler():
    """Python's own for Ctrl-C, which a process that was started in the background lacks."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield signal.default_int_handler
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.filterwarnings("ignore:the collection runs without")
@pytest.mark.parametrize("flags", [[], ["--accelerate"]])
def test_ctrl_c_ends_the_iteration_and_saves_it(flags, train, handler, capsys, monkeypatch):
    line = ["test_training:Interrupted", "--worlds=2", "--iterations=5", "--device=cpu", *flags]
    with pytest.raises(SystemExit, match="130"):
        train.main([*line, "--out=run"])
    assert "go on with --load run/model_1.pt" in capsys.readouterr().err
    saved = torch.load("run/model_1.pt")
    assert (saved["iter"], saved["optimizer_state_dict"]["state"][0]["step"]) == (1, 40)

    monkeypatch.setattr(Interrupted, "presses", 2)
    with pytest.raises(KeyboardInterrupt):
        train.main([*line, "--out=twice"])
    assert not Path("twice/model_1.pt").exists()
    assert signal.getsignal(signal.SIGINT) is handler


class Loose(Hopper):
    """Gives other types than float32, and uses a method that MuJoCo's worlds lack."""

    episode_steps, final_measures = 3, ()

    def on_step(self, env):
        env.sim.hash()

    def observe(self, env):
        return env.data.qpos[:, 2:4].double()

    def reward(self, env):
        return np.ones(env.worlds, int)

    def measures(self, env):
        return {"early": env.steps < 2, "level": 0.5}


def test_a_loose_task_is_trained_and_scored_as_far_as_it_can_be(train, capsys):
    sizes = "--worlds=2", "--episodes=2", "--device=cpu"
    train.main(["test_training:Loose", "--out=run", "--iterations=1", *sizes])
    printed = capsys.readouterr()
    scores = json.loads(printed.out)
    assert scores["tilestep"] == {"return": 3, "seconds": 0.06, "early": 0.3333, "level": 0.5}
    assert scores["mujoco"] is None
    assert "cannot be scored in MuJoCo, which has no 'hash'" in printed.err

    load = "--load=run/model_0.pt", "--iterations=0", *sizes
    with pytest.raises(SystemExit, match="2"):
        train.main(["humanoid", "--out=other", *load])
    assert "does not load as a checkpoint of humanoid" in capsys.readouterr().err
    train.main(["test_training:Alike", "--out=alike", *load])
    assert "was trained on test_training:Loose" in capsys.readouterr().err


class Alike(Loose):
    pass


class Misspelt(Hopper):
    final_measures = ("step",)


class Column(Loose):
    def measures(self, env):
        return {"height": env.data.qpos[:, 2:3]}


class Shadowing(Loose):
    def measures(self, env):
        return {"return": env.steps}


class Raising(Hopper):
    def start(self, env, fresh):
        raise ValueError("from start")


@pytest.mark.parametrize("task", ["raising:Task", "test_training:Raising"])
def test_a_failure_in_the_users_code_keeps_its_traceback(task, train, monkeypatch):
    Path("raising.py").write_text("raise ValueError('from the module')")
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(ValueError, match="from"):
        train.main([task, "--out=run", "--device=cpu"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("human", "did you mean 'humanoid'"),
        ("no_such_module:Task", "No module named 'no_such_module'"),
        ("tilestep:Task", "abstract"),
        ("./robot.py:Walk", "is robot:Walk"),
        ("test_training:Misspelt", "final_measures names ['step']"),
        ("test_training:Column", "measure 'height' must have the shape [worlds]"),
        ("test_training:Shadowing", "['return'] have the names of other scores"),
        (f"humanoid --worlds=2 --load={os.devnull}", "does not load as a checkpoint"),
        ("humanoid --bfloat16", "--bfloat16 needs --accelerate"),
    ],
)
def test_the_command_names_what_is_wrong(line, cause, train, capsys):
    with pytest.raises(SystemExit, match="2"):
        train.main([*line.split(), "--out=run"])
    assert cause in capsys.readouterr().err
