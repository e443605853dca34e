"""Benchmark the reference workloads, and check their bits on the CPU."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
STEPS = 1000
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


def load_workloads() -> dict[str, list[str]]:
    """Return each workload's scene and flags."""
    workloads = {}
    for name, load in json.loads((SHARED / "bench" / "workloads.json").read_text()).items():
        folder = SHARED / "models" / "bench" / load["model"]
        flags = [f"--amplitude={load['amplitude']}", f"--hold={load['hold']}"]
        if "replay" in load:
            flags.append(f"--replay={folder / load['replay']}")
        workloads[name] = [str(folder / "scene.xml"), *flags]
    return workloads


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
    parser.add_argument("names", nargs="*", help="workloads (default: all)")
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--worlds", type=int, default=4096)
    parser.add_argument("--cpu", action="store_true", help="compare every world with the CPU's")
    parser.add_argument("--fast", action="store_true", help="time fast mode too")
    args = parser.parse_args()
    workloads = load_workloads()
    if unknown := set(args.names) - set(workloads):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}")
    holds = True
    for name in args.names or workloads:
        flags = [*workloads[name], f"--worlds={args.worlds}", f"--steps={STEPS}"]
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
