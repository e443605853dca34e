"""Runs mjlab's tasks on tilestep and on MuJoCo Warp, each in a new process, and compares them.

rewards:  the mean reward, from one seed, under random actions or a checkpoint's policy.
terms:    how far each observation and reward agrees, when every step starts from Warp's state.
images:   how far the first images of a task's cameras agree.
speed:    the time in physics and in rays for one PPO iteration's steps, waiting around each call.
start:    the time from empty caches to the end of the first iteration of `train`.
training: the time of a PPO iteration, also with tilestep's acceleration; then the reward that one
          task has after a longer training, from each of some seeds.

It needs mjlab and the package installed.
"""

import argparse
import collections
import concurrent.futures
import contextlib
import dataclasses
import io
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

ENGINES = ("tilestep", "warp")
ACCELERATED = "accelerated"  # a third engine, for training
TASKS = (
    "Mjlab-Velocity-Flat-Unitree-G1",
    "Mjlab-Velocity-Rough-Unitree-Go1",
    "Mjlab-Lift-Cube-Yam",
)
REWARD = "reward of the last 100 episodes"
STATE = "qpos", "qvel"
ITERATION = 24  # control steps
TIMED_ITERATIONS = 5
WARM_UP = 4  # iterations of a training, in which the graphs are captured

Figures = dict[str, Any]


def changed(options: argparse.Namespace, **changes: object) -> argparse.Namespace:
    return argparse.Namespace(**vars(options) | changes)


def make_env(task: str, engine: str, options: argparse.Namespace) -> Any:  # noqa: ANN401
    import mjlab.tasks.registry
    from mjlab.envs import ManagerBasedRlEnv

    if engine != "warp":
        import tilestep.mjlab

        tilestep.mjlab.install(accelerate=engine == ACCELERATED)
    cfg = mjlab.tasks.registry.load_env_cfg(task)
    cfg.scene.num_envs, cfg.seed = options.worlds, options.seed
    if "motion" in cfg.commands:
        cfg.commands["motion"].motion_file = options.motion_file
    return ManagerBasedRlEnv(cfg, options.device)


def make_step(task: str, env: Any, options: argparse.Namespace) -> Callable[[], Any]:  # noqa: ANN401
    """A function that acts once, and returns the rewards."""
    import torch
    from mjlab.rl import MjlabOnPolicyRunner, RslRlVecEnvWrapper
    from mjlab.tasks.registry import load_rl_cfg

    agent = load_rl_cfg(task)
    wrapped = RslRlVecEnvWrapper(env, clip_actions=agent.clip_actions)  # which resets it
    if options.checkpoint:
        runner = MjlabOnPolicyRunner(wrapped, dataclasses.asdict(agent), device=env.device)
        runner.load(options.checkpoint, load_cfg={"actor": True}, map_location=env.device)
        policy = runner.get_inference_policy(device=env.device)
        return lambda: wrapped.step(policy(wrapped.get_observations()).detach())[1]
    actions = torch.empty(env.action_space.shape, device=env.device)
    return lambda: wrapped.step(options.noise * actions.normal_())[1]


def rewards(task: str, engine: str, options: argparse.Namespace) -> Figures:
    import torch

    step, total = make_step(task, make_env(task, engine, options), options), 0.0
    for index in range(options.steps):
        torch.manual_seed(options.seed + index)  # or one more reset would shift all later draws
        total += step().mean().item()
    return {"mean reward": total / options.steps}


def terms(task: str, engine: str, options: argparse.Namespace) -> Figures:
    """Each is [steps, worlds, n]. A step starts from `options.states`, where those are given."""
    import torch

    env = make_env(task, engine, options)
    step, rows = make_step(task, env, options), collections.defaultdict(list)
    observations, rewards = env.observation_manager, env.reward_manager
    for index in range(options.steps):
        row = {}
        for name in STATE:
            field = getattr(env.sim.data, name)
            if options.states:
                field[:] = torch.as_tensor(options.states[name][index], device=env.device)
            row[name] = field[:].clone()
        torch.manual_seed(options.seed + index)
        step()
        for group, names in observations.active_terms.items():
            if observations.group_obs_concatenate[group] and env.obs_buf[group].ndim == 2:
                sizes = [size for (size,) in observations.group_obs_term_dim[group]]
                parts = zip(names, env.obs_buf[group].split(sizes, 1), strict=True)
                row |= {f"{group}'s {name}": values for name, values in parts}
        for name, values in zip(rewards.active_terms, rewards._step_reward.T, strict=True):
            row[f"reward {name}"] = values[:, None]
        for name, values in row.items():
            rows[name].append(values.cpu().numpy().copy())
    return {name: np.stack(values) for name, values in rows.items()}


def compare_terms(task: str, options: argparse.Namespace) -> None:
    theirs = in_a_process(task, "warp", changed(options, states=None))
    states = {name: theirs.pop(name) for name in STATE}
    ours = in_a_process(task, "tilestep", changed(options, states=states))
    for name, values in theirs.items():
        median, rare = np.percentile(np.abs(ours[name] - values).max(-1), (50, 99))
        errors = f"median error {median:.1e}, 99th percentile {rare:.1e}"
        print(f"{task}: {name}: RMS {np.sqrt(np.mean(values**2)):.3g}, {errors}")


def images(task: str, engine: str, options: argparse.Namespace) -> Figures:
    env = make_env(task, engine, options)
    env.reset()
    return {
        f"{sensor.cfg.name}, {kind}": getattr(sensor.data, kind).cpu().numpy().astype(float)
        for sensor in env.scene.sensor_context.camera_sensors
        for kind in sensor.cfg.data_types
    }


def agreement(name: str, ours: NDArray[Any], theirs: NDArray[Any]) -> str:
    if name.endswith("rgb"):
        return f"a mean difference of {np.abs(ours - theirs).mean():.1f} of 255"
    return f"{np.isclose(ours, theirs, 1e-4).all(-1).mean():.2%} of the pixels agree"


def speed(task: str, engine: str, options: argparse.Namespace) -> Figures:
    import torch

    env = make_env(task, engine, options)
    step, sim = make_step(task, env, options), env.sim
    seconds: dict[str, float] = collections.defaultdict(float)

    def now() -> float:
        if sim.wp_device.is_cuda:
            torch.cuda.synchronize(env.device)
        return time.perf_counter()

    def timed(part: str, function: Callable[..., object]) -> Callable[..., None]:
        def call(*arguments: object) -> None:
            start = now()
            function(*arguments)
            seconds[part] += now() - start

        return call

    for name in "step", "forward", "reset", "recompute_constants":
        setattr(sim, name, timed("physics", getattr(sim, name)))
    if context := env.scene.sensor_context:
        sim.sense = timed("sense", sim.sense)
        for name in "prepare", "finalize":  # mjlab's own PyTorch code, on either engine
            setattr(context, name, timed("around rays", getattr(context, name)))
    for _ in range(ITERATION):
        step()
    if engine == "tilestep":
        sim.engine.specialize()
    seconds.clear()
    for _ in range(ITERATION * TIMED_ITERATIONS):
        timed("step", step)()
    physics, rays = seconds["physics"], seconds["sense"] - seconds["around rays"]
    parts = {"physics": physics, "rays": rays, "physics and rays": physics + rays}
    parts["env.step"] = seconds["step"]
    return {
        f"{name}, ms": 1000 * total / TIMED_ITERATIONS for name, total in parts.items() if total
    }


def start(task: str, engine: str, options: argparse.Namespace) -> Figures:
    module = ["tilestep.mjlab", "train"] if engine == "tilestep" else ["mjlab.scripts.train"]
    with tempfile.TemporaryDirectory() as folder:
        names = "WARP_CACHE_PATH", "TILESTEP_CACHE_DIR", "CUDA_CACHE_PATH"
        caches = {name: os.path.join(folder, name) for name in names}
        gpus = "None" if options.device == "cpu" else f"[{options.device.partition(':')[2] or 0}]"
        flags = ["--env.scene.num-envs", str(options.worlds), "--agent.max-iterations", "1"]
        flags += ["--agent.logger", "tensorboard", "--log-root", folder, "--gpu-ids", gpus]
        began = time.perf_counter()
        line = [sys.executable, "-m", *module, task, *flags]
        subprocess.run(line, env=os.environ | caches, stdout=subprocess.DEVNULL, check=True)
        return {"first iteration, s": time.perf_counter() - began}


def training(task: str, engine: str, options: argparse.Namespace) -> Figures:
    """As mjlab's script trains, with its logs. Each iteration's end waits for the GPU."""
    import torch
    from mjlab.rl import MjlabOnPolicyRunner, RslRlVecEnvWrapper
    from mjlab.tasks.registry import load_rl_cfg
    from mjlab.utils.torch import configure_torch_backends

    configure_torch_backends()
    env, agent = make_env(task, engine, options), load_rl_cfg(task)
    if engine != "warp":
        env.sim.engine.specialize()
    agent.logger, agent.upload_model = "tensorboard", False
    wrapped, ends = RslRlVecEnvWrapper(env, clip_actions=agent.clip_actions), []
    with tempfile.TemporaryDirectory() as folder:
        runner = MjlabOnPolicyRunner(wrapped, dataclasses.asdict(agent), folder, env.device)
        log = runner.logger.log

        def timed_log(**figures: object) -> None:
            log(**figures)
            if env.sim.wp_device.is_cuda:
                torch.cuda.synchronize(env.device)
            ends.append(time.perf_counter())

        runner.logger.log, began = timed_log, time.perf_counter()
        runner.learn(options.iterations, init_at_random_ep_len=True)
        runner.logger.writer.close()  # whose thread writes to the folder
    if engine == ACCELERATED:
        import tilestep.mjlab

        print(tilestep.mjlab.report(env), file=sys.stderr)
    return {
        "iteration, ms": 1000 * np.diff(ends[WARM_UP - 1 :]).mean(),
        "all iterations, s": ends[-1] - began,
        REWARD: statistics.mean(runner.logger.rewbuffer or [np.nan]),
    }


def compare_trainings(options: argparse.Namespace) -> None:
    def figures_of(task: str, engines: tuple[str, ...], **changes: int) -> dict[str, Figures]:
        asked = changed(options, **changes)
        results = {engine: in_a_process(task, engine, asked) for engine in engines}
        figures = {name: {e: r[name] for e, r in results.items()} for name in results["warp"]}
        title = f"{task}, {asked.iterations} iterations, seed {asked.seed}"
        for name, values in figures.items():
            cells = ", ".join(f"{engine} {value:.6g}" for engine, value in values.items())
            print(f"{title}: {name}: {cells}", flush=True)
        return figures

    gains = collections.defaultdict(list)
    for task in options.tasks:
        ms = figures_of(task, (*ENGINES, ACCELERATED))["iteration, ms"]
        for engine in "tilestep", ACCELERATED:
            gains[engine].append(ms["warp"] / ms[engine])
        share = (ms["warp"] - ms["tilestep"]) / (ms["warp"] - ms[ACCELERATED])
        cells = ", ".join(f"warp / {engine} {values[-1]:.2f}" for engine, values in gains.items())
        print(f"{task}: {cells}; physics and rays are {share:.0%} of the time saved")
    for engine, values in gains.items():
        print(f"geometric mean: warp / {engine}: {statistics.geometric_mean(values):.2f}")
    if options.long_iterations:
        task, pair = options.long_task, (ACCELERATED, "warp")
        runs = [
            figures_of(task, pair, iterations=options.long_iterations, seed=options.seed + i)
            for i in range(options.long_seeds)
        ]
        ours, theirs = (statistics.mean(run[REWARD][engine] for run in runs) for engine in pair)
        difference = (ours - theirs) / abs(theirs)
        print(f"{task}: the mean accelerated reward differs from warp's by {difference:+.1%}")


MEASURES = {f.__name__: f for f in (rewards, terms, images, speed, start, training)}


def quietly(task: str, engine: str, options: argparse.Namespace) -> Figures:
    with contextlib.redirect_stdout(io.StringIO()):
        return MEASURES[options.measure](task, engine, options)


def in_a_process(task: str, engine: str, options: argparse.Namespace) -> Figures:
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(quietly, task, engine, options).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--engine", choices=ENGINES, help="run only this one")
    parser.add_argument("--worlds", type=int, default=4096)
    parser.add_argument(
        "--steps", type=int, default=60, help="control steps, for rewards and terms"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--noise", type=float, default=1, help="the actions' standard deviation")
    parser.add_argument("--checkpoint", help="act by this policy, and not at random")
    parser.add_argument("--motion-file", help="for the tracking tasks")
    parser.add_argument("--iterations", type=int, default=30, help="of each task, for training")
    parser.add_argument("--long-task", default="Mjlab-Velocity-Flat-Unitree-Go1")
    parser.add_argument("--long-iterations", type=int, default=300, help="or 0 to leave it out")
    parser.add_argument("--long-seeds", type=int, default=4)
    options = parser.parse_intermixed_args()
    if options.measure in ("terms", "images", "training") and options.engine:
        parser.error(f"{options.measure} needs both engines")
    if options.iterations <= WARM_UP or 0 < options.long_iterations <= WARM_UP:
        parser.error(f"a training needs more than the {WARM_UP} iterations that are not timed")
    if options.long_seeds < 1:
        parser.error("--long-seeds must be at least 1")
    if options.measure == "training":
        compare_trainings(options)
        return
    if options.measure == "terms":
        for task in options.tasks:
            compare_terms(task, options)
        return

    ratios = collections.defaultdict(list)
    for task in options.tasks:
        results = {}
        for engine in [options.engine] if options.engine else ENGINES:
            results[engine] = in_a_process(task, engine, options)
        for name in results[engine]:
            if options.measure == "images":
                print(f"{task}: {name}: {agreement(name, *(r[name] for r in results.values()))}")
                continue
            cells = [f"{engine} {figures[name]:.6g}" for engine, figures in results.items()]
            if not options.engine:
                ratios[name].append(results["warp"][name] / results["tilestep"][name])
                cells.append(f"warp / tilestep {ratios[name][-1]:.4f}")
            print(f"{task}: {name}: {', '.join(cells)}", flush=True)
    if options.measure == "speed":
        for name, values in ratios.items():
            print(f"geometric mean: {name}: {statistics.geometric_mean(values):.2f}")


if __name__ == "__main__":
    main()
