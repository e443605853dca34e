"""Time MuJoCo itself, on every core."""

import copy
import os
import statistics
import time

import mujoco
import numpy as np
from mujoco import rollout

from .controls import load
from .task import Task, Timing

WATCHED_WORLDS = 4  # a rollout does not tell its rows, so these are stepped again one by one


def measure(task: Task) -> Timing:
    model, start, controls = load(task)
    step = np.arange(task.steps)
    shape = (task.worlds, step[-1] // task.hold + 1, model.nu)
    noise = np.random.default_rng(0).uniform(-1, 1, shape)[:, step // task.hold]
    centres = controls.centres[step % len(controls.centres)]
    ctrl = np.clip(centres + controls.reach * noise, controls.low, controls.high)

    counts, troubled = [], 0
    for own in ctrl[:WATCHED_WORLDS]:
        data = copy.copy(start)
        for data.ctrl in own:
            mujoco.mj_step(model, data)
            counts.append((data.nefc, data.solver_niter.max()))
        troubled += bool(data.warning.number.any())

    physics = mujoco.mjtState.mjSTATE_FULLPHYSICS
    state = np.zeros((1, mujoco.mj_stateSize(model, physics)))
    mujoco.mj_getState(model, start, state[0], physics)
    cores = len(os.sched_getaffinity(0))
    scratch, seconds = [copy.copy(start) for _ in range(cores)], []
    with rollout.Rollout(nthread=cores) as pool:
        for _ in range(4):
            began = time.perf_counter()
            pool.rollout(model, scratch, state, ctrl)
            seconds.append(time.perf_counter() - began)
    rows, iterations = np.mean(counts, axis=0).tolist()
    speed = task.worlds * task.steps / statistics.median(seconds[1:])
    return Timing(mujoco.mj_versionString(), f"{cores} cores", speed, rows, iterations, troubled)
