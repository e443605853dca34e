"""Trains a policy with rsl_rl's PPO, then scores it in tilestep and in MuJoCo."""

import argparse
import contextlib
import copy
import functools
import json
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

from tilestep import Env, Sim, _contract, _fallback, rsl, shard, tasks

Policy = Callable[[TensorDict], torch.Tensor]
_SAVE_EVERY = 200  # iterations
_REFUSALS = ImportError, KeyError, MemoryError, OSError, RuntimeError, TypeError, ValueError


def _configuration(env: rsl.VecEnv, save_every: int = _SAVE_EVERY) -> dict[str, Any]:
    """The actor sees the group "policy", and the critic sees them all."""
    groups = sorted(env.get_observations().keys())
    if "policy" not in groups:
        raise ValueError(f"the task must observe a group named 'policy', and has only {groups}")
    network = {"class_name": "MLPModel", "hidden_dims": [512, 256, 128], "obs_normalization": True}
    noise = {"class_name": "GaussianDistribution", "init_std": 0.6}
    configuration = {
        "num_steps_per_env": 24,
        "save_interval": save_every,
        "obs_groups": {"actor": ["policy"], "critic": groups},
        "actor": copy.deepcopy(network) | {"distribution_cfg": noise},
        "critic": network,
        "algorithm": {"class_name": "PPO", "entropy_coef": 0.002, "learning_rate": 5e-4},
    }
    env.episodes._options.call(env.episodes.task, "configure_training", configuration)
    return configuration


@torch.no_grad()
def score(policy: Policy, env: Env) -> dict[str, float]:
    """Means over one episode in each world: its return, its seconds and the task's measures."""
    alive = torch.ones(env.worlds, dtype=torch.bool, device=env.device)
    returns, steps = torch.zeros(2, env.worlds, device=env.device)
    sums: dict[str, torch.Tensor] = {}
    finals: dict[str, torch.Tensor] = {}
    while alive.any():
        rewards, terminated, truncated = env.advance(policy(rsl.observations(env)))
        returns += rewards.where(alive, 0)
        steps += alive
        for name, values in env.task.measures(env).items():
            values = _contract.per_world(env, f"the task's measure {name!r}", values, shared=True)
            values = torch.as_tensor(values, device=env.device).float()
            if name in env._options.final_measures:
                finals[name] = torch.where(alive, values, finals.get(name, 0))
            else:
                sums[name] = sums.get(name, 0) + values.where(alive, 0)
        alive &= ~(terminated | truncated)
    # A subclass of a bundled task may replace its measures, and say nothing of the final ones.
    bundled = env.task.final_measures is tasks.HandsTurn.final_measures
    if not bundled and (unknown := set(env._options.final_measures) - set(finals)):
        raise KeyError(f"final_measures names {sorted(unknown)}, which `measures` does not give")
    results = {"return": returns, "seconds": steps * env.dt}
    if taken := results.keys() & (sums | finals):
        raise KeyError(f"the task's measures {sorted(taken)} have the names of other scores")
    results |= {name: total / steps for name, total in sums.items()} | finals
    return {name: round(float(values.mean()), 4) for name, values in results.items()}


def _rehearse(task: str) -> None:
    """Score one step, so that a fault in the task shows before the training and not after it."""
    env = Env(task, 2, "cpu", tensors=True, episode_steps=1)
    score(lambda _: torch.zeros(env.worlds, env.actions), env)


def _report(policy: Policy, options: argparse.Namespace) -> dict[str, dict[str, float] | None]:
    """Both engines start from the same states, which training has not seen."""
    on = functools.partial(Env, options.task, options.episodes, seed=options.seed + 1, tensors=True)
    ours, theirs = on("cpu"), None
    assert isinstance(ours.sim, Sim)
    with ours.sim.record(options.out / "episodes.tsr"):
        scores = score(policy, ours)
    try:
        theirs = score(policy, on("mujoco"))
    except AttributeError as failure:  # of a method or field that only a Sim has
        print(f"tilestep.train: the task cannot be scored in MuJoCo, which has no {failure.name!r}")
    return {"tilestep": scores, "mujoco": theirs}


def _at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return integer


def _is_the_tasks(failure: Exception) -> bool:
    """Whether it came through the user's code, where only a traceback tells the cause."""
    return any(
        frame.f_code.co_name == "<module>" or isinstance(frame.f_locals.get("self"), tasks.Task)
        for frame, _ in traceback.walk_tb(failure.__traceback__)
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tilestep.train", description=__doc__)
    add = parser.add_argument
    add("task", help=f"{', '.join(tasks.TASKS)}, or a Task of yours as module:Class")
    add("--out", type=Path, required=True, help="a new folder for checkpoints, logs and scores")
    add("--worlds", type=_at_least(1), default=4096, help="over all ranks (default %(default)s)")
    add("--iterations", type=_at_least(0), default=1000, help="to add (default %(default)s)")
    add("--episodes", type=_at_least(1), default=16, help="to score (default %(default)s)")
    add("--seed", type=_at_least(0), default=0)
    add("--device", choices=("auto", "cpu", "cuda"), default="auto")
    add("--load", type=Path, help="a checkpoint to go on from")
    add("--save-every", type=_at_least(1), default=_SAVE_EVERY, help="default %(default)s")
    add(
        "--accelerate",
        action=argparse.BooleanOptionalAction,
        help="replay collection and update as CUDA graphs. By default a GPU does so, but for the "
        "collection of a Task of yours",
    )
    add("--bfloat16", action="store_true", help="for the networks in an accelerated update")
    add("--onnx", action="store_true", help="export the final policy as policy.onnx")
    return parser


def _load(runner: OnPolicyRunner, path: Path, task: str) -> None:
    try:
        infos = runner.load(str(path), map_location=runner.device)
    except Exception as failure:  # unpickling can raise anything
        raise ValueError(f"{path} does not load as a checkpoint of {task}: {failure}") from None
    if isinstance(infos, dict) and infos.get("task", task) != task:
        print(f"tilestep.train: {path} was trained on {infos['task']}, not on {task}")


def _set_up(options: argparse.Namespace) -> OnPolicyRunner:
    part, device = shard(options.worlds), options.device
    if device == "cuda" or (device == "auto" and torch.cuda.is_available()):
        device = f"cuda:{part.local_rank}"
        torch.backends.cuda.matmul.allow_tf32 = True  # for the networks; the physics is not theirs
    elif part.ranks > 1:
        raise ValueError("rsl_rl needs a GPU for each rank")
    else:
        if device == "auto" and _fallback.gpu_is_present():
            _fallback.warn("this PyTorch cannot use the GPU", stacklevel=1)
        device = "cpu"
    accelerated = device != "cpu" if options.accelerate is None else options.accelerate
    if options.bfloat16 and not accelerated:
        raise ValueError("--bfloat16 needs --accelerate")
    if part.rank == 0 and options.out.exists() and any(options.out.iterdir()):
        raise ValueError(f"{options.out} is not empty")
    _rehearse(options.task)
    torch.manual_seed(options.seed + part.rank)
    env = rsl.VecEnv(
        options.task, part.worlds, device, seed=options.seed, first_world=part.first_world
    )
    assert isinstance(env.episodes.sim, Sim)
    env.episodes.sim.specialize(wait=False)  # the compiler works while the runner is made
    runner = OnPolicyRunner(
        env, _configuration(env, options.save_every), str(options.out), env.device
    )
    if options.load:
        _load(runner, options.load, options.task)
    runner.save = functools.partial(runner.save, infos={"task": options.task})
    if accelerated:
        # A replay runs none of a task's Python, and only its author knows whether that is safe.
        collection = bool(options.accelerate) or options.task in tasks.TASKS
        rsl.accelerate(runner, bfloat16=options.bfloat16, collection=collection)
        if not collection and part.rank == 0:
            print("tilestep.train: PPO's update is captured; --accelerate captures the task too")
    options.out.mkdir(parents=True, exist_ok=True)
    return runner


class _Stopped(KeyboardInterrupt):
    """Between two iterations, where weights and optimiser agree."""


@contextlib.contextmanager
def _stopping_between_iterations(runner: OnPolicyRunner) -> Iterator[None]:
    """Ctrl-C lets the iteration end, on every rank the same one. A second Ctrl-C does not."""
    log, asked = runner.logger.log, False

    def ask(*_: object) -> None:
        nonlocal asked
        asked = True
        signal.signal(signal.SIGINT, earlier)

    def log_and_stop(*arguments: Any, **options: Any) -> None:
        log(*arguments, **options)
        stop = asked
        if runner.is_distributed:
            votes = torch.tensor(int(stop), device=runner.device)
            torch.distributed.all_reduce(votes)
            stop = bool(votes)
        if stop:
            raise _Stopped

    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return
    earlier, runner.logger.log = signal.signal(signal.SIGINT, ask), log_and_stop
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
        runner.logger.log = log


def _learn(runner: OnPolicyRunner, options: argparse.Namespace) -> bool:
    """It returns whether training got to its end. If not, it has saved a checkpoint."""
    try:
        with _stopping_between_iterations(runner):
            runner.learn(options.iterations, init_at_random_ep_len=True)
    except _Stopped:
        if runner.gpu_global_rank == 0:
            path = options.out / f"model_{runner.current_learning_iteration}.pt"
            runner.save(str(path))
            print(f"tilestep.train: interrupted; go on with --load {path} and a new --out")
        return False
    return True


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options, start = parser.parse_args(arguments), time.monotonic()
    with contextlib.redirect_stdout(sys.stderr):
        try:
            runner = _set_up(options)
        except _REFUSALS as failure:
            if _is_the_tasks(failure):
                raise
            cause = failure.args[0] if isinstance(failure, KeyError) else failure
            parser.exit(2, f"tilestep.train: {cause}\n")
        finished = _learn(runner, options)
    seconds = round(time.monotonic() - start, 1)
    if runner.is_distributed:
        torch.distributed.destroy_process_group()
    if runner.gpu_global_rank == 0:
        runner.logger.writer.close()
    if not finished:
        sys.exit(128 + signal.SIGINT)
    if runner.gpu_global_rank == 0:
        with contextlib.redirect_stdout(sys.stderr):
            if options.onnx:
                runner.export_policy_to_onnx(str(options.out))
            scores = _report(runner.get_inference_policy("cpu"), options)
        report = json.dumps({"training_s": seconds, **scores})
        (options.out / "scores.json").write_text(report + "\n")
        print(report)


if __name__ == "__main__":
    main()
