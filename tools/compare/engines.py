"""Timing one task on one engine, always in a process of its own."""

import multiprocessing
import subprocess
from concurrent.futures import ProcessPoolExecutor

from workloads import call

from .task import Task, Timing

OURS, WARP, OURS_ON_CPU, MUJOCO = "tilestep", "MuJoCo Warp", "tilestep (CPU)", "MuJoCo"


def time_ours(tilestep: str, task: Task, backend: str) -> Timing:
    flags = [f"--{key}={getattr(task, key)}" for key in ("worlds", "steps", "amplitude", "hold")]
    flags += [f"--replay={task.replay}"] if task.replay else []
    report = call(tilestep, "bench", backend, [task.scene, *flags])
    return Timing(
        subprocess.check_output([tilestep, "--version"], text=True).split()[1],
        f"{report['threads']} cores" if backend == "cpu" else report["device"],
        report["steps_per_s"],
        report["mean_nefc"],
        report["mean_iterations"],
        report["flagged_worlds"],
        report.get("device_bytes"),
    )


def time_here(engine: str, task: Task, backend: str) -> Timing:
    if engine == WARP:
        from . import peer_warp

        return peer_warp.measure(task, backend)
    from . import peer_mujoco

    return peer_mujoco.measure(task)


def time_peer(engine: str, tasks: list[Task], backend: str) -> list[Timing]:
    """Several tasks run side by side, which suits only compiling."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(time_here, engine, task, backend) for task in tasks]
        return [future.result() for future in futures]
