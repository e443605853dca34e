"""The table and the charts of a comparison."""

from pathlib import Path

from .engines import MUJOCO, OURS, OURS_ON_CPU, WARP
from .task import Result, describe

PAIRS = [(OURS, WARP), (OURS_ON_CPU, MUJOCO)]
COLOURS = {OURS: "#4c78a8", WARP: "#9d9d9d"}


def table(results: list[Result]) -> str:
    """Markdown: each engine beside its peer, with the geometric mean of the ratios."""
    lines = []
    for ours, peer in PAIRS:
        theirs = {result.task: result.timing for result in results if result.engine == peer}
        rows = [
            (r.task, r.timing, theirs[r.task])
            for r in results
            if r.engine == ours and r.task in theirs
        ]
        if not rows:
            continue
        lines += [
            f"{describe(ours, rows[0][1])}, against {describe(peer, rows[0][2])}.",
            "",
            "| Workload | Worlds | Steps/s | Peer's | Ratio | Rows | Iterations | MiB | Flagged |",
            "| --- " * 9 + "|",
        ]
        product = 1.0
        for task, a, b in rows:
            ratio = a.steps_per_s / b.steps_per_s
            product *= ratio
            memory = (
                f"{a.device_bytes >> 20} / {b.device_bytes >> 20}"
                if a.device_bytes and b.device_bytes
                else ""
            )
            lines.append(
                f"| {task.workload} | {task.worlds} | {a.steps_per_s:,.0f} | {b.steps_per_s:,.0f} "
                f"| {ratio:.1f} | {a.mean_nefc:.1f} / {b.mean_nefc:.1f} "
                f"| {a.mean_iterations:.1f} / {b.mean_iterations:.1f} | {memory} "
                f"| {a.troubled_worlds} / {b.troubled_worlds} |"
            )
        lines += ["", f"The ratios' geometric mean is {product ** (1 / len(rows)):.1f}.", ""]
    return "\n".join(lines)


def chart(results: list[Result], path: Path) -> None:
    """Bars for one batch size; for several, speed and memory against it."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    shown = [result for result in results if result.engine in COLOURS]
    workloads = list(dict.fromkeys(result.task.workload for result in shown))
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    if len({result.task.worlds for result in shown}) == 1:
        axes = figure.subplots()
        for shift, engine in zip((-0.2, 0.2), COLOURS, strict=True):
            if own := [result for result in shown if result.engine == engine]:
                places = [workloads.index(result.task.workload) + shift for result in own]
                speeds = [result.timing.steps_per_s / 1e6 for result in own]
                label = describe(engine, own[0].timing)
                axes.bar_label(
                    axes.bar(places, speeds, 0.4, color=COLOURS[engine], label=label),
                    fmt="%.3g",
                    fontsize=8,
                )
        axes.set_xticks(range(len(workloads)), [name.replace("_", "_\n") for name in workloads])
        axes.set_ylabel(f"Million steps/s, {shown[0].task.worlds} worlds")
    else:
        axes, memory = figure.subplots(1, 2)
        for index, workload in enumerate(workloads):
            for engine, line in zip(COLOURS, ("o-", "o--"), strict=True):
                own = [r for r in shown if (r.engine, r.task.workload) == (engine, workload)]
                worlds, style = [result.task.worlds for result in own], f"C{index % 10}{line}"
                axes.loglog(
                    worlds,
                    [r.timing.steps_per_s for r in own],
                    style,
                    label=f"{workload}, {engine}",
                )
                sizes = {r.task.worlds: r.timing.device_bytes or 0 for r in own}
                mib = {count: size / 2**20 for count, size in sizes.items() if size > 0}
                memory.loglog(list(mib), list(mib.values()), style)
        axes.set(xlabel="Worlds", ylabel="Steps/s")
        memory.set(xlabel="Worlds", ylabel="MiB of the GPU")
    axes.legend(fontsize=8)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, facecolor="white")
