"""A comparison's chart: bars for each group, or curves where a scene has several batch sizes."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .task import OURS, WARP, Job, Results, Task, describe

COLOURS = {OURS: "#4c78a8", WARP: "#9d9d9d"}


def draw_group(axes: Axes, results: Results, tasks: list[Task]) -> None:
    """A pair of bars for each task, with the ratio after tilestep's figure."""
    for shift, engine in zip((-0.2, 0.2), COLOURS, strict=True):
        for place, task in enumerate(tasks):
            if not (timing := results.get(Job(engine, task))):
                continue
            speed, legend = timing.steps_per_s / 1e6, describe(engine, timing)
            label = f"{speed:.3g}"
            if engine == OURS and (peer := results.get(Job(WARP, task))):
                label += f" ({timing.steps_per_s / peer.steps_per_s:.1f}\N{MULTIPLICATION SIGN})"
            bar = axes.barh(place + shift, speed, 0.4, color=COLOURS[engine], label=legend)
            axes.bar_label(bar, [label], fontsize=8, padding=2)
    sizes = {task.worlds for task in tasks}
    axes.set_yticks(range(len(tasks)), [task.workload for task in tasks])
    axes.set_xlabel("Million steps/s" + (f", {min(sizes):,} worlds" if len(sizes) == 1 else ""))
    axes.set_title(tasks[0].group.capitalize(), fontsize=10)
    axes.margins(x=0.35, y=0.02)
    axes.invert_yaxis()


def bars(results: Results, groups: list[list[Task]]) -> Figure:
    height = 1.3 + 0.33 * max(map(len, groups))
    figure = Figure(figsize=(max(6, 4.8 * len(groups)), height), layout="constrained")
    legend: dict[str, object] = {}
    for axes, tasks in zip(figure.subplots(1, len(groups), squeeze=False)[0], groups, strict=True):
        draw_group(axes, results, tasks)
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2, fontsize=8)
    return figure


def curves(results: Results) -> Figure:
    """Speed and memory against the number of worlds."""
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    speed, memory = figure.subplots(1, 2)
    for index, name in enumerate(dict.fromkeys(job.task.workload for job in results)):
        for engine, line in zip(COLOURS, ("o-", "o--"), strict=True):
            jobs = [job for job in results if (job.engine, job.task.workload) == (engine, name)]
            jobs.sort(key=lambda job: job.task.worlds)
            worlds, style = [job.task.worlds for job in jobs], f"C{index % 10}{line}"
            speeds = [results[job].steps_per_s for job in jobs]
            speed.loglog(worlds, speeds, style, label=f"{name}, {engine}")
            sizes = {job.task.worlds: results[job].device_bytes or 0 for job in jobs}
            mib = {count: size / 2**20 for count, size in sizes.items() if size > 0}
            memory.loglog(list(mib), list(mib.values()), style)
    speed.set(xlabel="Worlds", ylabel="Steps/s")
    memory.set(xlabel="Worlds", ylabel="MiB of the GPU")
    speed.legend(fontsize=8)
    return figure


def save(results: Results, path: Path) -> None:
    results = {job: timing for job, timing in results.items() if job.engine in COLOURS}
    tasks = list(dict.fromkeys(job.task for job in results))
    if len({(task.group, task.workload) for task in tasks}) < len(tasks):
        figure = curves(results)
    else:
        groups = list(dict.fromkeys(task.group for task in tasks))
        shown = [group for group in groups if group != "large"] or groups  # the tables give those
        figure = bars(results, [[task for task in tasks if task.group == g] for g in shown])
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, facecolor="white")
