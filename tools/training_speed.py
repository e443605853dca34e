"""Measures accelerated training, and prints JSON. It needs the package installed, with [train].

iteration  An iteration of the humanoid in rsl_rl's loop and accelerated, and its physics alone.
running    The seconds from the command's start to a policy that averages 2 m/s over 10 s.
agreement  Captured and stock updates from one batch, one seed twice, and two ranks.
hands      The share of new episodes of dex_hand that succeed after a time of training.
"""

import argparse
import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from rsl_rl.runners import OnPolicyRunner

from tilestep import Env, Sim, rsl, shard, train
from tilestep.tasks import Array, HumanoidRun, Task

WARM_UP = 5  # iterations; the fourth captures
WANTED_DISTANCE = 20.0  # m in an episode of 10 s, so that a fall counts against the speed
SAVE_EVERY = 10  # iterations
Report = dict[str, Any]


def runner_for(
    options: argparse.Namespace, task: str | Task = "humanoid", log: str | None = None
) -> OnPolicyRunner:
    part = shard(options.worlds)
    torch.manual_seed(part.rank)
    env = rsl.VecEnv(task, part.worlds, options.device, first_world=part.first_world)
    assert isinstance(env.episodes.sim, Sim)
    env.episodes.sim.specialize()
    return OnPolicyRunner(env, train._configuration(env), log, env.device)


def weights(runner: OnPolicyRunner) -> torch.Tensor:
    parameters = *runner.alg.actor.parameters(), *runner.alg.critic.parameters()
    return torch.nn.utils.parameters_to_vector(parameters).detach().cpu()


class Timed(HumanoidRun):
    """Waits for the device before and after its physics."""

    def on_setup(self, env: Env) -> None:
        self.seconds: list[float] = []

    def now(self, env: Env) -> float:
        if env.device != "cpu":
            torch.cuda.synchronize()
        return time.perf_counter()

    def apply_actions(self, env: Env, actions: Array) -> None:
        super().apply_actions(env, actions)
        self.began = self.now(env)

    def on_step(self, env: Env) -> None:
        self.seconds.append(self.now(env) - self.began)


def milliseconds_an_iteration(runner: OnPolicyRunner, iterations: int) -> float:
    """The median from one log to the next, so that writing the logs counts."""
    ends, log = [], runner.logger.log

    def log_and_note(*arguments: object, **options: object) -> None:
        log(*arguments, **options)
        ends.append(time.perf_counter())

    runner.logger.log = log_and_note
    runner.learn(WARM_UP + iterations, init_at_random_ep_len=True)
    return 1000 * statistics.median(ends[i] - ends[i - 1] for i in range(WARM_UP, len(ends)))


def iteration(options: argparse.Namespace) -> Report:
    torch.backends.cuda.matmul.allow_tf32 = True  # as in the command
    times, captured = {}, True
    for name in "stock", "accelerated", "bfloat16":
        with tempfile.TemporaryDirectory() as folder:
            runner = runner_for(options, log=folder)
            if name != "stock":
                rsl.accelerate(runner, bfloat16=name == "bfloat16")
            times[name] = milliseconds_an_iteration(runner, options.iterations)
            runner.logger.writer.close()
        captured &= name == "stock" or all(graph.captured for graph in runner.learn.graphs)
    runner = runner_for(options, timed := Timed())
    runner.learn(WARM_UP + options.iterations, init_at_random_ep_len=True)
    steps = runner.cfg["num_steps_per_env"]
    times["physics"] = 1000 * steps * statistics.mean(timed.seconds[WARM_UP * steps :])
    return {
        "ms": times,
        "captured": captured,
        "times_as_fast": times["stock"] / times["accelerated"],
        "times_physics": times["accelerated"] / times["physics"],
    }


@contextlib.contextmanager
def checkpoints(
    options: argparse.Namespace, task: str, seed: int, seconds: float
) -> Iterator[list[tuple[float, Path]]]:
    """Run the command until Ctrl-C. It gives what that saved, with the seconds since its start."""
    with tempfile.TemporaryDirectory() as folder:
        out, log = Path(folder, "run"), Path(folder, "log")
        line = [sys.executable, "-m", "tilestep.train", task, f"--out={out}"]
        line += [f"--worlds={options.worlds}", f"--device={options.device[:4]}", f"--seed={seed}"]
        line += [f"--iterations={10**9}", f"--save-every={SAVE_EVERY}"]
        start = time.time()
        cache = {"TILESTEP_CACHE_DIR": str(Path(folder, "kernels"))}  # empty, as in a first run
        with (
            log.open("w") as said,
            subprocess.Popen(line, stderr=said, env=os.environ | cache) as command,
        ):
            while command.poll() is None:
                if time.time() - start > seconds and (out / "model_0.pt").exists():
                    command.send_signal(signal.SIGINT)
                    command.wait()
                time.sleep(0.1)
        if command.returncode != 128 + signal.SIGINT:
            raise RuntimeError(f"{' '.join(line)} failed:\n{log.read_text()[-2000:]}")
        yield sorted((path.stat().st_mtime - start, path) for path in out.glob("model_*.pt"))


def score(path: Path, task: str, episodes: int, device: str, seed: int) -> dict[str, float]:
    """On episodes that the training with that seed has not seen."""
    env = rsl.VecEnv(task, episodes, device, seed=seed + 1)
    runner = OnPolicyRunner(env, train._configuration(env), None, env.device)
    runner.load(str(path), map_location=env.device)
    return dict(train.score(runner.get_inference_policy(env.device), env.episodes))


def running(options: argparse.Namespace) -> Report:
    runs: list[Report] = []
    task = options.running_task
    for seed in range(options.seeds):
        with checkpoints(options, task, seed, options.running_seconds) as saved:
            passed = None
            for seconds, path in saved:
                scores = score(path, task, options.episodes, options.device, seed)
                if scores["speed"] * scores["seconds"] >= WANTED_DISTANCE:
                    passed = seconds
                    break
            both = {name: score(path, task, 16, name, seed) for name in ("cpu", "mujoco")}
        share = both["mujoco"]["return"] / both["cpu"]["return"]
        runs.append({"passed_s": passed, "checkpoint": path.name, **scores, "in_mujoco": share})
    median = statistics.median(run["passed_s"] or float("inf") for run in runs)
    return {"task": task, "median_s": None if median == float("inf") else median, "seeds": runs}


def trained(options: argparse.Namespace, iterations: int, *, accelerate: bool) -> OnPolicyRunner:
    runner = runner_for(options)
    if accelerate:
        rsl.accelerate(runner)
    runner.learn(iterations)
    return runner


def agreement(options: argparse.Namespace) -> Report:
    torch.backends.cuda.matmul.allow_tf32 = False
    start = weights(runner_for(options))
    stock, ours = (trained(options, 1, accelerate=wanted) for wanted in (False, True))
    difference = weights(ours) - weights(stock)
    twice = (weights(trained(options, WARM_UP + 1, accelerate=True)) for _ in range(2))
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    launch += ["--nproc-per-node=2", __file__, f"--worlds={options.worlds}"]
    said = subprocess.check_output([sys.executable, *launch, f"--device={options.device[:4]}"])
    return {
        "same_batch": torch.equal(stock.alg.storage.actions, ours.alg.storage.actions),
        "largest_difference": float(difference.abs().max()),
        "share_of_the_update": float(difference.norm() / (weights(stock) - start).norm()),
        "one_seed_twice_identical": torch.equal(*twice),
        "two_ranks": json.loads(said.splitlines()[-1]),
    }


def join_through_gloo(runner: OnPolicyRunner) -> None:
    """In the place of rsl_rl's set-up, which needs a GPU for each rank."""
    torch.distributed.init_process_group("gloo")
    rank, ranks = torch.distributed.get_rank(), torch.distributed.get_world_size()
    runner.is_distributed, runner.gpu_global_rank, runner.gpu_world_size = True, rank, ranks
    runner.cfg["multi_gpu"] = {"global_rank": rank, "local_rank": 0, "world_size": ranks}


def one_rank(options: argparse.Namespace) -> Report | None:
    part = shard(options.worlds)
    if options.device != "cpu" and torch.cuda.device_count() >= part.ranks:
        options.device = f"cuda:{part.local_rank}"
    else:
        OnPolicyRunner._configure_multi_gpu = join_through_gloo
    runner = trained(options, WARM_UP + 1, accelerate=True)
    shares = [None] * part.ranks
    torch.distributed.all_gather_object(shares, weights(runner))
    report = {"backend": torch.distributed.get_backend(), "identical": torch.equal(*shares)}
    torch.distributed.destroy_process_group()
    return None if part.rank else report


def hands(options: argparse.Namespace) -> Report:
    task = options.hands_task
    with checkpoints(options, task, 0, options.hands_seconds) as saved:
        in_time = [each for each in saved if each[0] <= options.hands_seconds] or saved[:1]
        seconds, path = in_time[-1]
        ours = score(path, task, options.episodes, options.device, 0)
        theirs = score(path, task, min(options.episodes, 16), "mujoco", 0)
    scores = {"tilestep": ours, "mujoco": theirs}
    return {"task": task, "trained_s": seconds, "checkpoint": path.name, **scores}


def main() -> None:
    parts = {part.__name__: part for part in (iteration, running, agreement, hands)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=parts, default=list(parts))
    add("--device", choices=("cuda", "cpu"), default="cuda")
    add("--worlds", type=int, default=4096)
    add("--iterations", type=int, default=30, help="to time")
    add("--episodes", type=int, default=256, help="to score")
    add("--running-task", choices=("humanoid", "humanoid_upright"), default="humanoid")
    add("--hands-task", choices=("dex_hand", "dex_hand_align"), default="dex_hand")
    add("--seeds", type=int, default=3)
    add("--running-seconds", type=float, default=45)
    add("--hands-seconds", type=float, default=300)
    options = parser.parse_args()
    options.device = "cuda:0" if options.device == "cuda" else "cpu"
    with contextlib.redirect_stdout(sys.stderr):
        if "RANK" in os.environ:
            report = one_rank(options)
        else:
            device = "cpu" if options.device == "cpu" else torch.cuda.get_device_name(0)
            report = {"device": device, "worlds": options.worlds, "torch": torch.__version__}
            for name in options.only:
                report[name] = parts[name](options)
                print(json.dumps({name: report[name]}))  # in case a later part fails
    if report:
        print(json.dumps(report))


if __name__ == "__main__":
    main()
