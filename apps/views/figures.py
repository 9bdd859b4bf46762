"""Where things go in the drawings of a run."""

from collections import Counter
from graphlib import TopologicalSorter
from itertools import groupby, pairwise
from statistics import mean
from typing import Any

from rich.cells import cell_len, chop_cells

from ...state.records import Task
from ...state.tasks import Attempt, Progress, TasksState

LABELLED_UP_TO = 16  # tasks; a larger graph shows numbers alone
PLOT_WIDTH, PLOT_HEIGHT = 300, 110
LONGEST_PAUSE = 0.05  # of the working time; a run may have been resumed days later


def of_tasks(state: TasksState) -> dict[str, Any]:
    attempts: dict[int, Attempt] = {
        t["id"]: a for t in state.tasks if (a := state.log.get(f"attempt:{t['id']}"))
    }
    progress: list[Progress] = [
        p for wave in range(state.waves + 1) if (p := state.log.get(f"progress:{wave}"))
    ]
    return {
        "graph": _graph(state.tasks),
        "attempts": attempts,
        "waves": _waves(attempts),
        "plot": _plot(progress),
    }


def who_follows_whom(speakers: list[str], names: list[str]) -> list[tuple[int, int, int]]:
    """Two guests by their places in the cast, and how often the second spoke after the first."""
    return [
        (names.index(one), names.index(other), n) for (one, other), n in Counter(pairwise(speakers)).items()
    ]


def _graph(tasks: list[Task]) -> dict[str, Any]:
    before = {task["id"]: _edges_into(task) for task in tasks}
    sorter, layers = TopologicalSorter(before), []
    sorter.prepare()
    while layer := sorter.get_ready():
        layers.append(sorted(layer))
        sorter.done(*layer)
    labelled = len(tasks) <= LABELLED_UP_TO
    (width, height), (across, down) = ((150, 62), (162, 100)) if labelled else ((40, 26), (48, 50))
    widest = max(map(len, layers), default=1)
    x: dict[int, float] = {}
    y: dict[int, float] = {}
    for depth, layer in enumerate(layers):  # each task under the middle of those that lead to it
        layer.sort(key=lambda task: mean([x[other] for other in before.get(task, ())] or [0]))
        for place, task_id in enumerate(layer):
            x[task_id] = (place + (widest - len(layer) + 1) / 2) * across
            y[task_id] = depth * down + 4

    def curve(start: int, end: int) -> str:
        top, bottom = y[start] + height, y[end] - 2
        middle = (top + bottom) / 2
        return f"M{x[start]:g} {top:g}C{x[start]:g} {middle:g} {x[end]:g} {middle:g} {x[end]:g} {bottom:g}"

    return {
        "width": widest * across,
        "height": max(0, len(layers) - 1) * down + height + 8,
        "box": (width, height),
        "nodes": [
            {
                "task": t,
                "x": x[t["id"]] - width / 2,
                "y": y[t["id"]],
                "lines": _wrapped(t["title"]) * labelled,
            }
            for t in tasks
        ],
        "edges": [
            {"from": a, "to": b, "kind": kind, "path": curve(a, b)}
            for b in before
            for a, kind in before[b].items()
        ],
        "labelled": labelled,
    }


def _edges_into(task: Task) -> dict[int, str]:
    parent = {task["parent"]: "parent"} if task["parent"] else {}
    return parent | dict.fromkeys(task["depends_on"], "needs")


def _wrapped(title: str, cells: int = 19) -> list[str]:
    """Two lines, broken between words where there are any."""
    lines = [""]
    for word in title.split()[:40]:
        for piece in chop_cells(word, cells):
            if cell_len(f"{lines[-1]} {piece}".strip()) > cells:
                lines.append("")
            lines[-1] = f"{lines[-1]} {piece}".strip()
    return lines if len(lines) <= 2 else [lines[0], f"{lines[1]}…"]


def _waves(attempts: dict[int, Attempt]) -> list[dict[str, Any]]:
    """Each task as a bar, with its start and length in percent of the whole."""
    ordered = sorted(attempts.items(), key=lambda item: item[1]["wave"])
    groups = [(wave, dict(group)) for wave, group in groupby(ordered, lambda item: item[1]["wave"])]
    spans = [(min(a["started"] for a in g.values()), max(a["ended"] for a in g.values())) for _, g in groups]
    working = sum(end - start for start, end in spans) or 1
    pauses = [min(max(0, after[0] - before[1]), working * LONGEST_PAUSE) for before, after in pairwise(spans)]
    scale, clock, waves = 100 / (working + sum(pauses)), 0.0, []
    for (wave, group), (start, end), pause in zip(groups, spans, [*pauses, 0], strict=False):
        bars = [
            {
                "task": task,
                "left": (clock + a["started"] - start) * scale,
                "width": (a["ended"] - a["started"]) * scale,
            }
            for task, a in group.items()
        ]
        waves.append({"wave": wave, "seconds": end - start, "bars": bars})
        clock += end - start + pause
    return waves


def _plot(progress: list[Progress]) -> dict[str, Any] | None:
    if len(progress) < 2:
        return None
    series = {"open": [len(p["queue"]) for p in progress], "met": [len(p["met"]) for p in progress]}
    tops = {"open": max(1, *series["open"]), "met": max(1, progress[-1]["criteria"])}
    xs = [round(PLOT_WIDTH * at / (len(progress) - 1), 1) for at in range(len(progress))]
    points = {
        name: [
            (x, round(PLOT_HEIGHT * (1 - value / tops[name]), 1)) for x, value in zip(xs, values, strict=True)
        ]
        for name, values in series.items()
    }
    ticks = [(x, p["wave"]) for x, p in zip(xs, progress, strict=True)][:: len(progress) // 9 + 1]
    return {
        "series": series,
        "tops": tops,
        "points": points,
        "ticks": ticks,
        "width": PLOT_WIDTH,
        "height": PLOT_HEIGHT,
    }
