"""Times the humanoid from PyTorch and from JAX against `tilestep bench`, and compares their bits.

Every figure is the median of three runs after an untimed one. It needs the package installed.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import numpy as np
import torch
from timing import median_seconds

import tilestep
import tilestep.jax

HOLD = 5  # as in the scene's JSON
SUBSTEPS = 4  # to a control step
RESET_SHARE = 0.02


def time_sim(sim: tilestep.Sim, turns: int, turn: Callable[[int], object]) -> float:
    def prepare() -> None:
        sim.reset()
        sim.wait()

    def run() -> None:
        for index in range(turns):
            turn(index)
        sim.wait()

    return median_seconds(run, prepare)


def from_command(sim: tilestep.Sim, steps: int) -> tuple[float, list[int]]:
    flags = [f"--worlds={sim.worlds}", f"--steps={steps}", f"--backend={sim.device[:4]}"]
    line = [sys.executable, "-m", "tilestep", "bench", "humanoid", "--json", "--world-hashes"]
    report = json.loads(subprocess.check_output(line + flags))
    hashes = [int(world["hash"], 16) for world in report["world_hashes"]]
    return sim.worlds * steps / report["steps_per_s"], hashes


def from_torch(sim: tilestep.Sim, steps: int, controls: torch.Tensor) -> tuple[float, list[int]]:
    ctrl = torch.from_dlpack(sim.ctrl)

    def turn(step: int) -> None:
        ctrl.copy_(controls[step // HOLD])
        sim.step()

    return time_sim(sim, steps, turn), sim.hash().tolist()


def from_jax(like: tilestep.Sim, steps: int, controls: torch.Tensor) -> tuple[float, list[int]]:
    sim = tilestep.jax.Sim("humanoid", like.worlds, like.device)
    sim.specialize()
    start = sim.initial_state()
    table = jax.device_put(controls.cpu().numpy(), start["qpos"].sharding)

    def rollout(state: Any, table: Any) -> Any:  # noqa: ANN401
        def advance(state: Any, step: Any) -> tuple[Any, None]:  # noqa: ANN401
            return sim.step(state | {"ctrl": table[step // HOLD]}), None

        return jax.lax.scan(advance, state, jax.numpy.arange(steps))[0]

    compiled, end = jax.jit(rollout), {}
    seconds = median_seconds(
        lambda: end.update(jax.block_until_ready(compiled(start, table))), lambda: None
    )
    return seconds, np.asarray(sim.hash(end)).view(np.uint64)[:, 0].tolist()


def from_vmap(like: tilestep.Sim, steps: int, controls: torch.Tensor) -> tuple[float, list[int]]:
    world = tilestep.jax.World("humanoid", like.device)
    start = world.initial_state()
    table = jax.device_put(controls.cpu().numpy(), start["qpos"].sharding)

    def rollout(table: Any) -> Any:  # noqa: ANN401
        def advance(state: Any, step: Any) -> tuple[Any, None]:  # noqa: ANN401
            return world.step(state | {"ctrl": table[step // HOLD]}), None

        return jax.lax.scan(advance, start, jax.numpy.arange(steps))[0]

    compiled, end = jax.jit(jax.vmap(rollout, in_axes=1)).lower(table).compile(), {}
    world.specialize()
    seconds = median_seconds(
        lambda: end.update(jax.block_until_ready(compiled(table))), lambda: None
    )
    return seconds, np.asarray(jax.vmap(world.hash)(end)).view(np.uint64)[:, 0].tolist()


def report_resets(sim: tilestep.Sim, controls: torch.Tensor) -> None:
    """Reset worlds do other work than fallen ones, so the resets are also timed alone."""
    ctrl, turns = torch.from_dlpack(sim.ctrl), len(controls)
    chance = np.random.default_rng(0).random((turns, sim.worlds))
    masks = torch.asarray(chance < RESET_SHARE, device=sim.device)

    def control(turn: int) -> None:
        ctrl.copy_(controls[turn])
        sim.step(SUBSTEPS)

    def both(turn: int) -> None:
        control(turn)
        sim.reset(masks[turn])

    plain, mixed = time_sim(sim, turns, control), time_sim(sim, turns, both)
    alone = time_sim(sim, turns, lambda turn: sim.reset(masks[turn]))
    print(f"resets add {mixed / plain - 1:.1%}, and alone take {alone / plain:.1%} of the steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=4096)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    options = parser.parse_args()
    sim, steps = tilestep.Sim("humanoid", options.worlds, options.device), options.steps
    sim.specialize()
    sim.set_noise(1, HOLD)
    rows = []
    for step in range(0, steps, HOLD):
        sim.draw_controls(step)
        rows.append(torch.from_dlpack(sim.ctrl).clone())
    controls = torch.stack(rows)

    best, expected = from_command(sim, steps)
    print(f"{sim!r}\ncommand {sim.worlds * steps / best:,.0f} steps/s")
    differ = False
    for name, measure in ("PyTorch", from_torch), ("JAX", from_jax), ("vmap", from_vmap):
        seconds, hashes = measure(sim, steps, controls)
        bits = "the same hashes" if hashes == expected else "OTHER HASHES"
        print(f"{name} {sim.worlds * steps / seconds:,.0f} steps/s, {best / seconds:.1%}, {bits}")
        differ |= hashes != expected
    report_resets(sim, controls)
    sys.exit(differ)


if __name__ == "__main__":
    main()
