"""Write a comparison's table.md and chart.svg beside its results.json."""

import argparse
from pathlib import Path
from statistics import geometric_mean

from .task import (
    MUJOCO,
    OURS,
    OURS_ON_CPU,
    WARP,
    WARP_DETERMINISTIC,
    Job,
    Results,
    Task,
    describe,
    read_results,
)

HEADINGS = {"robots": "Robot", "scenes": "Scene", "files": "Model", "large": "Large batch"}


def figure(x: float) -> str:
    """At least three significant digits."""
    return f"{x:,.0f}" if x >= 99.95 else f"{x:#.3g}"


def row(results: Results, task: Task, ours: str, peer: str) -> dict[str, str]:
    """A table's cells by heading. A pair of figures is tilestep's, then the peer's."""
    a, b = results[Job(ours, task)], results[Job(peer, task)]
    unit, scale = ("Million", 1e6) if ours == OURS else ("Thousand", 1e3)
    cells = {
        HEADINGS.get(task.group, "Workload"): task.workload,
        "Worlds": f"{task.worlds:,}",
        f"{unit} steps/s": f"{figure(a.steps_per_s / scale)} / {figure(b.steps_per_s / scale)}",
        "Ratio": f"{a.steps_per_s / b.steps_per_s:.1f}",
        "Its deterministic mode (ratio)": "",
        "MiB": "",
        "Mean rows": f"{a.mean_nefc:.1f} / {b.mean_nefc:.1f}",
        "Mean iterations": f"{a.mean_iterations:.1f} / {b.mean_iterations:.1f}",
        "Flagged worlds": "",
    }
    if peer == WARP and (c := results.get(Job(WARP_DETERMINISTIC, task))):
        speed, ratio = figure(c.steps_per_s / scale), a.steps_per_s / c.steps_per_s
        flagged = f", {c.troubled_worlds} flagged" if c.troubled_worlds else ""
        cells["Its deterministic mode (ratio)"] = f"{speed} ({ratio:.1f}){flagged}"
    if a.device_bytes and b.device_bytes:
        cells["MiB"] = f"{a.device_bytes >> 20} / {b.device_bytes >> 20}"
    if a.troubled_worlds or b.troubled_worlds:
        cells["Flagged worlds"] = f"{a.troubled_worlds} / {b.troubled_worlds}"
    return cells


def markdown(rows: list[dict[str, str]]) -> list[str]:
    """Leaves out the columns that are empty."""
    headings = [heading for heading in rows[0] if any(cells[heading] for cells in rows)]
    lines = [headings, ["---"] * len(headings), *([cells[h] for h in headings] for cells in rows)]
    return [f"| {' | '.join(line)} |" for line in lines]


def tables(results: Results) -> str:
    """Markdown: for each group, tilestep beside its peer, with the geometric mean of the ratios."""
    lines = []
    for ours, peer in (OURS, WARP), (OURS_ON_CPU, MUJOCO):
        tasks = [j.task for j in results if j.engine == ours and Job(peer, j.task) in results]
        if not tasks:
            continue
        a, b = (describe(engine, results[Job(engine, tasks[0])]) for engine in (ours, peer))
        lines += [f"{a}, against {b}. Each pair is tilestep's, then {peer}'s.", ""]
        for group in dict.fromkeys(task.group for task in tasks):
            own = [task for task in tasks if task.group == group]
            ratios = [
                results[Job(ours, task)].steps_per_s / results[Job(peer, task)].steps_per_s
                for task in own
            ]
            lines += markdown([row(results, task, ours, peer) for task in own])
            mean, least = geometric_mean(ratios), min(ratios)
            lines += [
                "",
                f"The ratios' geometric mean is {mean:.2f}, and the least is {least:.2f}.",
                "",
            ]
    return "\n".join(lines)


def write(results: Results, folder: Path) -> None:
    text = tables(results)
    (folder / "table.md").write_text(text)
    print(text)
    if any(job.engine in (OURS, WARP) for job in results):
        from . import chart  # only this needs matplotlib

        chart.save(results, folder / "chart.svg")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="compare.report", description=__doc__)
    parser.add_argument("results", type=Path, help="the results.json of a run, finished or not")
    path = parser.parse_args().results
    if not path.is_file():
        parser.error(f"there is no file {path}")
    write(read_results(path), path.parent)
