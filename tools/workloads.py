"""Benchmark the reference workloads and tasks, and check their bits on the CPU."""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
WORLDS, STEPS, TASK_STEPS = 4096, 1000, 300
GROUPS = "workloads", "robots", "scenes"
SCENE_TASKS = {  # the other tasks are robots
    "aloha_clutter",
    "mjlab_g1_rough",
    "mjlab_go1_rough",
    "robocasa_kitchen",
    "robosuite_nut",
    "rope",
}
COLUMNS = (
    "steps_per_s",
    "mean_nefc",
    "mean_iterations",
    "flagged_worlds",
    "memory_bytes",
    "device_bytes",
    "startup_s",
    "hash",
)


@dataclass(frozen=True)
class Benchmark:
    """A workload or a task, as ../shared/bench/README.md defines it."""

    group: str
    scene: str
    steps: int
    amplitude: float
    hold: int
    nconmax: int  # this and the next are for MuJoCo Warp alone
    njmax: int
    worlds: int = WORLDS
    replay: str | None = None

    def flags(self) -> list[str]:
        """Its scene and controls, for the command."""
        replay = [f"--replay={self.replay}"] if self.replay else []
        return [self.scene, f"--amplitude={self.amplitude}", f"--hold={self.hold}", *replay]


def load_benchmarks() -> dict[str, Benchmark]:
    """Return the workloads, and then the tasks."""
    benchmarks = {}
    for listing, models, steps in ("workloads", "bench", STEPS), ("tasks", "tasks", TASK_STEPS):
        for name, entry in json.loads((SHARED / "bench" / f"{listing}.json").read_text()).items():
            folder = SHARED / "models" / models / entry.pop("model")
            if "replay" in entry:
                entry["replay"] = str(folder / entry["replay"])
            task_group = "scenes" if name in SCENE_TASKS else "robots"
            group = task_group if listing == "tasks" else "workloads"
            benchmarks[name] = Benchmark(group, str(folder / "scene.xml"), steps, **entry)
    return benchmarks


def load_workloads() -> dict[str, list[str]]:
    """Return each workload's scene and flags."""
    return {name: b.flags() for name, b in load_benchmarks().items() if b.group == "workloads"}


def call(tilestep: str, command: str, backend: str, flags: list[str]) -> dict[str, Any]:
    line = [tilestep, command, *flags, f"--backend={backend}", "--json", "--world-hashes"]
    done = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=False)
    if not done.stdout:
        raise SystemExit(done.returncode)
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilestep", help="the tilestep command")
    parser.add_argument(
        "names",
        nargs="*",
        help=f"workloads, tasks, or the groups {', '.join(GROUPS)} (default: workloads robots)",
    )
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--worlds", type=int, help=f"(default: {WORLDS}, or a task's)")
    parser.add_argument("--cpu", action="store_true", help="compare every world with the CPU's")
    parser.add_argument("--fast", action="store_true", help="time fast mode too")
    args = parser.parse_args()
    benchmarks, names = load_benchmarks(), set(args.names or ("workloads", "robots"))
    if unknown := names - {*benchmarks, *GROUPS}:
        parser.error(f"no workload, task or group is called {', '.join(sorted(unknown))}")
    holds = True
    for name, benchmark in benchmarks.items():
        if not names & {name, benchmark.group}:
            continue
        worlds = benchmark.worlds if args.worlds is None else args.worlds
        flags = [*benchmark.flags(), f"--worlds={worlds}", f"--steps={benchmark.steps}"]
        report = call(args.tilestep, "bench", args.backend, flags)
        row = {"workload": name} | {key: report[key] for key in COLUMNS if key in report}
        holds &= report["flagged_worlds"] == 0
        if args.fast:
            fast = call(args.tilestep, "bench", args.backend, [*flags, "--mode=fast"])
            row["fast_steps_per_s"] = fast["steps_per_s"]
            holds &= fast["flagged_worlds"] == 0
        if args.cpu:
            cpu = call(args.tilestep, "run", "cpu", flags)
            row["same_bits"] = cpu["world_hashes"] == report["world_hashes"]
            holds &= row["same_bits"]
        print(json.dumps(row), flush=True)
    return 0 if holds else 1


if __name__ == "__main__":
    raise SystemExit(main())
