"""Timing jobs on their engines: each in a process of its own, and one at a time."""

import multiprocessing
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from workloads import call

from .task import OURS, OURS_ON_CPU, WARP, WARP_DETERMINISTIC, Job, Task, Timing

WARPS = WARP, WARP_DETERMINISTIC


def own_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def time_ours(tilestep: str, task: Task, backend: str) -> Timing:
    flags = [f"--{key}={getattr(task, key)}" for key in ("worlds", "steps", "amplitude", "hold")]
    flags += [f"--replay={task.replay}"] if task.replay else []
    try:
        report = call(tilestep, "bench", backend, [task.scene, *flags])
    except SystemExit as stop:
        raise RuntimeError(f"tilestep ended with status {stop.code}") from None
    return Timing(
        subprocess.check_output([tilestep, "--version"], text=True).split()[1],
        f"{report['threads']} cores" if backend == "cpu" else report["device"],
        report["steps_per_s"],
        report["mean_nefc"],
        report["mean_iterations"],
        report["flagged_worlds"],
        report.get("device_bytes"),
    )


# These three run in a peer's own process, and only there is the peer imported.


def compile_warp(job: Job, backend: str, claims: Path) -> None:
    from . import peer_warp

    peer_warp.compile_kernels(job, backend, claims)


def load_warp(job: Job, backend: str) -> None:
    from . import peer_warp

    peer_warp.load_kernels(job, backend)


def time_peer(job: Job, backend: str) -> Timing:
    if job.engine in WARPS:
        from . import peer_warp

        return peer_warp.measure(job, backend)
    from . import peer_mujoco

    return peer_mujoco.measure(job.task)


@dataclass(frozen=True)
class Runner:
    tilestep: str
    backend: str
    processes: int  # that compile or load at once

    def compile(self, jobs: list[Job]) -> None:
        """Fill the engines' kernel caches. What fails here is compiled when its job loads."""
        jobs = [j for j in jobs if j.engine in WARPS or (j.engine, self.backend) == (OURS, "cuda")]
        if not jobs:
            return
        print("compiling kernels, which can take minutes", file=sys.stderr)
        with tempfile.TemporaryDirectory() as claims, ThreadPoolExecutor(self.processes) as pool:
            jobs.sort(key=lambda job: job.engine == OURS)  # Warp's take longest
            futures = [pool.submit(self._compile_one, job, Path(claims)) for job in jobs]
        for job, future in zip(jobs, futures, strict=True):
            if failure := future.exception():
                print(f"{job} was not compiled ahead: {failure!r}", file=sys.stderr)

    def _compile_one(self, job: Job, claims: Path) -> None:
        if job.engine == OURS:
            time_ours(self.tilestep, replace(job.task, steps=1), self.backend)
            return
        with own_process() as process:
            process.submit(compile_warp, job, self.backend, claims).result()

    def timers(self, jobs: list[Job]) -> Iterator[tuple[Job, Callable[[], Timing]]]:
        """Each job in turn, with the call that times it. Nothing else works during that call.

        MuJoCo Warp takes longer to load than to time, so several of its jobs load together first.
        """
        while jobs:
            loading = [job for job in jobs if job.engine in WARPS][: self.processes]
            end = jobs.index(loading[-1]) + 1 if loading else len(jobs)
            with ExitStack() as stack:
                loaded = {job: stack.enter_context(own_process()) for job in loading}
                wait([own.submit(load_warp, job, self.backend) for job, own in loaded.items()])
                for job in jobs[:end]:
                    yield job, partial(self._time, job, loaded.get(job))
            jobs = jobs[end:]

    def _time(self, job: Job, process: ProcessPoolExecutor | None) -> Timing:
        if job.engine in (OURS, OURS_ON_CPU):
            return time_ours(self.tilestep, job.task, self.backend if job.engine == OURS else "cpu")
        with process or own_process() as peer:
            return peer.submit(time_peer, job, self.backend).result()
