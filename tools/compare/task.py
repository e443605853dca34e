"""What every engine is asked to step, what it answers, and the file that keeps the answers."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

OURS, OURS_ON_CPU, MUJOCO = "tilestep", "tilestep (CPU)", "MuJoCo"
WARP, WARP_DETERMINISTIC = "MuJoCo Warp", "MuJoCo Warp (deterministic)"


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
    group: str = "workloads"  # each has its own table and mean


@dataclass(frozen=True)
class Job:
    engine: str
    task: Task

    def __str__(self) -> str:
        return f"{self.engine} on {self.task.worlds} worlds of {self.task.workload}"


@dataclass(frozen=True)
class Timing:
    version: str
    device: str
    steps_per_s: float
    mean_nefc: float
    mean_iterations: float
    troubled_worlds: int  # overflowed or not finite
    device_bytes: int | None = None  # the fall in a GPU's free memory


Results = dict[Job, Timing]


def describe(engine: str, timing: Timing) -> str:
    return f"{engine} {timing.version} on {timing.device}"


def read_results(path: Path) -> Results:
    rows = json.loads(path.read_text())
    return {Job(row["engine"], Task(**row["task"])): Timing(**row["timing"]) for row in rows}


def write_results(results: Results, path: Path) -> None:
    """A run that is cut short leaves a whole file."""
    rows = [asdict(job) | {"timing": asdict(timing)} for job, timing in results.items()]
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(rows, indent=1))
    draft.replace(path)
