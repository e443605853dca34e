"""Time MuJoCo Warp, with its step captured in a CUDA graph."""

import gc
import statistics
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import mujoco
import mujoco_warp as mjw
import numpy as np
import warp as wp

from .controls import load
from .task import WARP_DETERMINISTIC, Job, Task, Timing
from .warp_compile import compile_modules

SAMPLE_EVERY = 10  # steps

wp.config.log_level = wp.LOG_WARNING


@wp.kernel  # type: ignore[untyped-decorator]
def draw_controls(
    seed: int,
    row: int,
    centres: wp.array2d[float],
    bounds: wp.array2d[float],  # reach, low and high
    ctrl: wp.array2d[float],
) -> None:
    world, i = wp.tid()
    noise = wp.randf(wp.rand_init(seed, world * ctrl.shape[1] + i), -1.0, 1.0)
    ctrl[world, i] = wp.clamp(centres[row, i] + bounds[0, i] * noise, bounds[1, i], bounds[2, i])


def count_troubled(data: mjw.Data) -> int:
    out_of_iterations = int(mjw.OverflowType.ITERATIONS | mjw.OverflowType.LS_ITERATIONS)
    overflowed = (data.overflow.numpy() & ~out_of_iterations) != 0
    return int(np.sum(overflowed | ~np.isfinite(data.qpos.numpy()).all(axis=1)))


def put_model(job: Job, model: mujoco.MjModel) -> mjw.Model:
    loaded = mjw.put_model(model)
    loaded.opt.warn_overflow = 0  # printing from its kernels would slow it
    if job.engine == WARP_DETERMINISTIC:
        loaded.opt.deterministic = int(mjw.DeterminismType.ALL)
    return loaded


def put_data(task: Task, model: mujoco.MjModel, start: mujoco.MjData) -> mjw.Data:
    return mjw.put_data(model, start, nworld=task.worlds, nconmax=task.nconmax, njmax=task.njmax)


def stepper(loaded: mjw.Model, data: mjw.Data) -> Callable[[], object]:
    """The call that takes a step. Capturing it for a GPU loads its kernels, and runs none."""
    if not wp.get_device().is_cuda:
        return lambda: mjw.step(loaded, data)
    with wp.ScopedCapture() as capture:
        mjw.step(loaded, data)
    return lambda: wp.capture_launch(capture.graph)


def kernel_loader(job: Job, backend: str) -> Callable[[], object]:
    """A call that loads the step's kernels. Some depend on the number of worlds."""
    wp.set_device(backend)
    model, start, _ = load(job.task)
    loaded, data = put_model(job, model), put_data(job.task, model, start)
    return partial(stepper, loaded, data) if backend == "cuda" else stepper(loaded, data)


def compile_kernels(job: Job, backend: str, claims: Path) -> None:
    compile_modules(kernel_loader(job, backend), claims)


def load_kernels(job: Job, backend: str) -> None:
    """Leaves nothing but the kernels on the device."""
    kernel_loader(job, backend)()
    gc.collect()
    wp.synchronize()


def measure(job: Job, backend: str) -> Timing:
    wp.set_device(backend)
    device, task = wp.get_device(), job.task
    model, start, controls = load(task)
    centres = wp.array(controls.centres, dtype=float)
    bounds = wp.array(np.stack([controls.reach, controls.low, controls.high]), dtype=float)
    free = device.free_memory if device.is_cuda else None
    loaded = put_model(job, model)
    counts: list[tuple[float, float]] = []

    def run(watched: bool) -> tuple[float, int, int | None]:
        data = put_data(task, model, start)
        take_step = stepper(loaded, data)
        wp.synchronize()
        began = time.perf_counter()
        for step in range(task.steps):
            inputs = [step // task.hold, step % len(controls.centres), centres, bounds, data.ctrl]
            wp.launch(draw_controls, data.ctrl.shape, inputs)
            take_step()
            if watched and step % SAMPLE_EVERY == 0:
                counts.append((data.nefc.numpy().mean(), data.solver_niter.numpy().mean()))
        wp.synchronize()
        seconds = time.perf_counter() - began
        return seconds, count_troubled(data), free and free - device.free_memory

    _, troubled, device_bytes = run(watched=True)
    speed = task.worlds * task.steps / statistics.median(run(watched=False)[0] for _ in range(3))
    rows, iterations = np.mean(counts, axis=0).tolist()
    name = device.name if device.is_cuda else "CPU"
    return Timing(version("mujoco-warp"), name, speed, rows, iterations, troubled, device_bytes)
