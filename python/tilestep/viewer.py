"""Shows one world in MuJoCo's viewer."""

import time
from collections.abc import Callable

import glfw
import mujoco.viewer

from tilestep.sim import Sim


def show(sim: Sim, world: int = 0, advance: Callable[[], object] | None = None) -> None:
    """Open a window, and return when it is closed.

    `advance` is called over and over to step the Sim, no faster than real time. Without it the
    world stands still. Nothing done in the window reaches the Sim.
    """
    if not isinstance(sim, Sim):
        raise TypeError(f"sim must be a tilestep.Sim, not {type(sim).__name__}")
    data = sim.to_mujoco(world)
    if not glfw.init():  # the viewer would end the process
        raise RuntimeError("there is no display; tilestep.video renders without one")
    with mujoco.viewer.launch_passive(data.model, data) as window:
        while window.is_running():
            start, before = time.monotonic(), data.time
            if advance:
                advance()
            with window.lock():
                sim.to_mujoco(world, data)
            window.sync()
            span = data.time - before
            time.sleep(max(0, start + (span if 0 < span < 1 else 1 / 60) - time.monotonic()))
