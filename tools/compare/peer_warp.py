"""Time MuJoCo Warp, with its step captured in a CUDA graph."""

import statistics
import time
from importlib.metadata import version

import mujoco_warp as mjw
import numpy as np
import warp as wp

from .controls import load
from .task import Task, Timing

SAMPLE_EVERY = 10  # steps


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


def measure(task: Task, backend: str) -> Timing:
    wp.set_device(backend)
    device = wp.get_device()
    model, start, controls = load(task)
    centres = wp.array(controls.centres, dtype=float)
    bounds = wp.array(np.stack([controls.reach, controls.low, controls.high]), dtype=float)
    free = device.free_memory if device.is_cuda else None
    loaded = mjw.put_model(model)
    loaded.opt.warn_overflow = 0  # printing from its kernels would slow it
    counts: list[tuple[float, float]] = []

    def run(watched: bool) -> tuple[float, int, int | None]:
        data = mjw.put_data(
            model, start, nworld=task.worlds, nconmax=task.nconmax, njmax=task.njmax
        )
        if device.is_cuda:
            with wp.ScopedCapture() as capture:
                mjw.step(loaded, data)
        wp.synchronize()
        began = time.perf_counter()
        for step in range(task.steps):
            inputs = [step // task.hold, step % len(controls.centres), centres, bounds, data.ctrl]
            wp.launch(draw_controls, data.ctrl.shape, inputs)
            if device.is_cuda:
                wp.capture_launch(capture.graph)
            else:
                mjw.step(loaded, data)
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
