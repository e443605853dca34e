"""The command line. Results are saved as they come, so that --resume can finish a run."""

import argparse
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

from workloads import SHARED

from . import report
from .engines import MUJOCO, OURS, OURS_ON_CPU, WARP, time_ours, time_peer
from .task import Result, Task, Timing

ENGINES = {"tilestep": OURS, "warp": WARP, "tilestep-cpu": OURS_ON_CPU, "mujoco": MUJOCO}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="compare", description=sys.modules[__package__].__doc__)
    add = parser.add_argument
    add("tilestep", help="the tilestep command")
    add("scenes", nargs="*", help="reference workloads or model files (default: every workload)")
    add(
        "--out", type=Path, default=Path("comparison"), help="for results.json, table.md, chart.svg"
    )
    add("--resume", action="store_true", help="keep the results that are already there")
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    add("--worlds", nargs="+", type=positive, default=[4096], help="one batch size, or several")
    add("--cpu-worlds", type=positive, default=128, help="for MuJoCo and tilestep-cpu")
    add("--steps", type=positive, default=1000)
    add("--backend", choices=("cuda", "cpu"), default="cuda", help="of tilestep and warp")
    add("--amplitude", type=float, default=1.0, help="of a model file's random controls")
    add("--hold", type=positive, default=5, help="steps between their draws")
    add("--nconmax", type=positive, help="MuJoCo Warp's room for a model file's contacts")
    add("--njmax", type=positive, help="and for its rows")
    return parser


def find_tasks(parser: argparse.ArgumentParser, args: argparse.Namespace) -> list[Task]:
    listing = SHARED / "bench" / "workloads.json"
    workloads = json.loads(listing.read_text()) if listing.exists() else {}
    if not args.scenes and not workloads:
        parser.error(f"name a model file, since {listing} is missing")
    tasks = []
    for name in args.scenes or workloads:
        if name in workloads:
            load = dict(workloads[name])
            folder = SHARED / "models" / "bench" / load.pop("model")
            if "replay" in load:
                load["replay"] = str(folder / load["replay"])
            tasks.append(Task(name, str(folder / "scene.xml"), 1, args.steps, **load))
        elif Path(name).is_file():
            tasks.append(
                Task(
                    name,
                    name,
                    1,
                    args.steps,
                    args.amplitude,
                    args.hold,
                    None,
                    args.nconmax,
                    args.njmax,
                )
            )
        else:
            parser.error(f"{name} is neither a file nor a workload")
    return tasks


def measure(args: argparse.Namespace, engine: str, task: Task) -> Timing:
    if engine in (WARP, MUJOCO):
        return time_peer(engine, [task], args.backend)[0]
    return time_ours(args.tilestep, task, args.backend if engine == OURS else "cpu")


def main() -> int:
    parser = make_parser()
    args = parser.parse_args()
    tasks, saved = find_tasks(parser, args), args.out / "results.json"
    if saved.exists() and not args.resume:
        parser.error(f"{saved} exists: remove it, or give --resume or another --out")
    args.out.mkdir(parents=True, exist_ok=True)
    results = [
        Result(row["engine"], Task(**row["task"]), Timing(**row["timing"]))
        for row in (json.loads(saved.read_text()) if saved.exists() else [])
    ]
    wanted = [
        (engine, replace(task, worlds=worlds))
        for task in tasks
        for engine in map(ENGINES.__getitem__, args.engines)
        for worlds in (args.worlds if engine in (OURS, WARP) else [args.cpu_worlds])
    ]
    left = [job for job in wanted if job not in {(r.engine, r.task) for r in results}]
    if unseen := {task.scene: replace(task, steps=1) for engine, task in left if engine == WARP}:
        print("compiling MuJoCo Warp's kernels, which can take minutes", file=sys.stderr)
        time_peer(WARP, list(unseen.values()), args.backend)
    for engine, task in left:
        print(f"{engine}: {task.worlds} worlds of {task.workload}", file=sys.stderr)
        results.append(Result(engine, task, measure(args, engine, task)))
        draft = saved.with_suffix(".part")
        draft.write_text(json.dumps([asdict(result) for result in results], indent=1))
        draft.replace(saved)
    (args.out / "table.md").write_text(report.table(results))
    print(report.table(results))
    if any(result.engine in report.COLOURS for result in results):
        report.chart(results, args.out / "chart.svg")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
