"""What every engine is asked to step, and what it answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    workload: str
    scene: str
    worlds: int
    steps: int
    amplitude: float
    hold: int
    replay: str | None = None
    nconmax: int | None = None  # this and the next are for MuJoCo Warp alone
    njmax: int | None = None


@dataclass(frozen=True)
class Timing:
    version: str
    device: str
    steps_per_s: float
    mean_nefc: float
    mean_iterations: float
    troubled_worlds: int  # overflowed or not finite
    device_bytes: int | None = None  # the fall in a GPU's free memory


@dataclass(frozen=True)
class Result:
    engine: str
    task: Task
    timing: Timing


def describe(engine: str, timing: Timing) -> str:
    return f"{engine} {timing.version} on {timing.device}"
