"""The command line. Results are saved as they come, so that --resume can finish a run."""

import argparse
import os
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path

from workloads import GROUPS, SHARED, STEPS, WORLDS, Benchmark, load_benchmarks

from . import report
from .engines import Runner
from .task import (
    MUJOCO,
    OURS,
    OURS_ON_CPU,
    WARP,
    WARP_DETERMINISTIC,
    Job,
    Task,
    read_results,
    write_results,
)

ENGINES = {"tilestep": OURS, "warp": WARP, "tilestep-cpu": OURS_ON_CPU, "mujoco": MUJOCO}
LARGE, LARGE_WORLDS, LARGE_NAMES = "large", 65536, ("cartpole", "franka", "humanoid")
DEFAULT_GROUPS = ["robots", "workloads", LARGE]
DETERMINISTIC_NAMES = ["ant", "cartpole", "spot_joystick", "humanoid"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="compare", description=sys.modules[__package__].__doc__)
    add = parser.add_argument
    add("tilestep", help="the tilestep command")
    add(
        "scenes",
        nargs="*",
        help=f"model files, workloads, tasks, or the groups {', '.join(GROUPS)} and {LARGE}, which "
        f"is {', '.join(LARGE_NAMES)} in {LARGE_WORLDS} worlds "
        f"(default: {' '.join(DEFAULT_GROUPS)})",
    )
    add(
        "--out", type=Path, default=Path("comparison"), help="for results.json, table.md, chart.svg"
    )
    add("--resume", action="store_true", help="keep the results that are already there")
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    add(
        "--deterministic",
        nargs="*",
        metavar="SCENE",
        help="where to time MuJoCo Warp's deterministic mode too "
        f"(default: {' '.join(DETERMINISTIC_NAMES)})",
    )
    add("--worlds", nargs="+", type=positive, help=f"batch sizes (default: {WORLDS}, or a task's)")
    add("--cpu-worlds", type=positive, default=128, help="for MuJoCo and tilestep-cpu")
    add("--steps", type=positive, help=f"(default: {STEPS}, or a task's)")
    add("--backend", choices=("cuda", "cpu"), default="cuda", help="of tilestep and warp")
    add(
        "--processes",
        type=positive,
        default=len(os.sched_getaffinity(0)),
        help="that compile or load at once, each holding GPU memory (default: one a core)",
    )
    add("--amplitude", type=float, default=1.0, help="of a model file's random controls")
    add("--hold", type=positive, default=5, help="steps between their draws")
    add("--nconmax", type=positive, help="MuJoCo Warp's room for a model file's contacts")
    add("--njmax", type=positive, help="and for its rows")
    return parser


def find_tasks(parser: argparse.ArgumentParser, args: argparse.Namespace) -> list[Task]:
    if not args.scenes and not SHARED.is_dir():
        parser.error(f"name a model file, since {SHARED} is missing")
    benchmarks: dict[str, Benchmark] = load_benchmarks() if SHARED.is_dir() else {}
    known = {name: Task(name, **asdict(benchmark)) for name, benchmark in benchmarks.items()}
    tasks = []
    for name in args.scenes or DEFAULT_GROUPS:
        if name in known:
            tasks.append(known[name])
        elif known and name in GROUPS:
            tasks += [task for task in known.values() if task.group == name]
        elif known and name == LARGE:
            tasks += [replace(known[n], worlds=LARGE_WORLDS, group=LARGE) for n in LARGE_NAMES]
        elif Path(name).is_file():
            own = args.amplitude, args.hold, None, args.nconmax, args.njmax
            tasks.append(Task(name, name, WORLDS, STEPS, *own, group="files"))
        else:
            parser.error(f"{name} is neither a file nor a workload, task or group")
    if stray := set(args.deterministic or ()) - {task.workload for task in tasks}:
        parser.error(f"--deterministic names {', '.join(sorted(stray))}, which this run lacks")
    return [replace(task, steps=args.steps or task.steps) for task in tasks]


def list_jobs(args: argparse.Namespace, tasks: list[Task]) -> list[Job]:
    deterministic = DETERMINISTIC_NAMES if args.deterministic is None else args.deterministic
    jobs = []
    for task in tasks:
        large = task.group == LARGE
        engines = [ENGINES[engine] for engine in args.engines]
        if WARP in engines and task.workload in deterministic and not large:
            engines.append(WARP_DETERMINISTIC)
        for engine in engines:
            if engine in (OURS_ON_CPU, MUJOCO):
                sizes = [] if large else [args.cpu_worlds]
            else:
                sizes = args.worlds if args.worlds and not large else [task.worlds]
            jobs += [Job(engine, replace(task, worlds=worlds)) for worlds in sizes]
    return list(dict.fromkeys(jobs))


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    tasks, saved = find_tasks(parser, args), args.out / "results.json"
    if saved.exists() and not args.resume:
        parser.error(f"{saved} exists: remove it, or give --resume or another --out")
    args.out.mkdir(parents=True, exist_ok=True)
    results = read_results(saved) if saved.exists() else {}
    jobs = [job for job in list_jobs(args, tasks) if job not in results]
    runner, began = Runner(args.tilestep, args.backend, args.processes), time.monotonic()
    runner.compile(jobs)
    for job, timer in runner.timers(jobs):
        print(f"{time.monotonic() - began:4.0f} s: {job}", file=sys.stderr)
        try:
            results[job] = timer()
        except Exception as failure:  # a peer may raise anything, and the other jobs still count
            print(f"{job} failed: {failure!r}", file=sys.stderr)
        else:
            write_results(results, saved)
    report.write(results, args.out)
    return 0 if all(job in results for job in jobs) else 1


if __name__ == "__main__":
    raise SystemExit(main())
