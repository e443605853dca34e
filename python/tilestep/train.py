"""Trains a policy with rsl_rl's PPO, then scores it in tilestep and in MuJoCo."""

import argparse
import contextlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

from tilestep import Env, Sim, _fallback, rsl, shard
from tilestep.tasks import TASKS

Policy = Callable[[TensorDict], torch.Tensor]


def _configuration() -> dict[str, Any]:
    network = {"class_name": "MLPModel", "hidden_dims": [512, 256, 128], "obs_normalization": True}
    noise = {"class_name": "GaussianDistribution", "init_std": 0.6}
    return {
        "num_steps_per_env": 24,
        "save_interval": 200,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "actor": network | {"distribution_cfg": noise},
        "critic": network,
        "algorithm": {"class_name": "PPO", "entropy_coef": 0.002, "learning_rate": 5e-4},
    }


@torch.no_grad()
def score(policy: Policy, env: Env) -> dict[str, float]:
    """Means over one episode in each world: its return, its seconds and the task's measures."""
    alive = torch.ones(env.worlds, dtype=torch.bool, device=env.device)
    returns, steps = torch.zeros(2, env.worlds, device=env.device)
    sums: dict[str, torch.Tensor] = {}
    while alive.any():
        observed = TensorDict({"policy": env.observe()}, batch_size=[env.worlds])
        rewards, terminated, truncated = env.advance(policy(observed))
        returns += rewards.where(alive, 0)
        steps += alive
        for name, values in env.task.measures(env).items():
            sums[name] = sums.get(name, 0) + values.where(alive, 0)
        alive &= ~(terminated | truncated)
    results = {"return": returns, "seconds": steps * env.dt}
    results |= {name: total / steps for name, total in sums.items()}
    return {name: round(float(values.mean()), 4) for name, values in results.items()}


def _report(policy: Policy, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    """Both engines start from the same states, which training has not seen."""
    ours, theirs = (
        Env(options.task, options.episodes, device, seed=options.seed + 1, tensors=True)
        for device in ("cpu", "mujoco")
    )
    assert isinstance(ours.sim, Sim)
    with ours.sim.record(options.out / "episodes.tsr"):
        scores = {"tilestep": score(policy, ours)}
    return scores | {"mujoco": score(policy, theirs)}


def _at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return integer


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tilestep.train", description=__doc__)
    add = parser.add_argument
    add("task", choices=TASKS)
    add("--out", type=Path, required=True, help="a new folder for checkpoints, logs and scores")
    add("--worlds", type=_at_least(1), default=4096, help="over all ranks (default %(default)s)")
    add("--iterations", type=_at_least(0), default=1000, help="default %(default)s")
    add("--episodes", type=_at_least(1), default=16, help="to score (default %(default)s)")
    add("--seed", type=_at_least(0), default=0)
    add("--device", choices=("auto", "cpu", "cuda"), default="auto")
    add("--load", type=Path, help="a checkpoint to go on from")
    return parser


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
    if part.rank == 0 and options.out.exists() and any(options.out.iterdir()):
        raise ValueError(f"{options.out} is not empty")
    torch.manual_seed(options.seed + part.rank)
    env = rsl.VecEnv(
        options.task, part.worlds, device, seed=options.seed, first_world=part.first_world
    )
    runner = OnPolicyRunner(env, _configuration(), str(options.out), env.device)
    if options.load:
        runner.load(str(options.load), map_location=env.device)
    options.out.mkdir(parents=True, exist_ok=True)
    return runner


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options, start = parser.parse_args(arguments), time.monotonic()
    with contextlib.redirect_stdout(sys.stderr):
        try:
            runner = _set_up(options)
        except (ValueError, RuntimeError, OSError, MemoryError) as failure:
            parser.exit(2, f"tilestep.train: {failure}\n")
        runner.learn(options.iterations, init_at_random_ep_len=True)
    seconds = round(time.monotonic() - start, 1)
    if runner.is_distributed:
        torch.distributed.destroy_process_group()
    if runner.gpu_global_rank == 0:
        runner.logger.writer.close()
        scores = _report(runner.get_inference_policy("cpu"), options)
        report = json.dumps({"training_s": seconds, **scores})
        (options.out / "scores.json").write_text(report + "\n")
        print(report)


if __name__ == "__main__":
    main()
