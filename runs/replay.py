"""The events of a saved run, so that it is drawn as it was when it ran."""

from collections.abc import Iterator
from itertools import groupby

from ..state.events import Board, Event
from ..state.panel import PanelState
from ..state.records import Criterion, Task
from ..state.tasks import Progress, TasksState
from .saved import Saved


def replay(saved: Saved, *, with_ending: bool = True) -> Iterator[Event]:
    state = saved.state
    if not state.setup:
        return
    for table in state.extracted:
        yield {"event": "columns", "columns": table["columns"], "per": table["per"]}
        for document, rows in groupby(table["rows"], lambda row: row["document"]):
            yield {"event": "rows", "document": document, "rows": [*rows]}
    if isinstance(state, PanelState):
        yield from _panel(state, saved)
    elif isinstance(state, TasksState):
        yield from _tasks(state)
    for warning in state.warnings:
        yield {"event": "warning", "text": warning}
    yield {"event": "usage", "usage": saved.usage, "ceiling": state.setup.ceiling}
    if saved.ended and with_ending:
        yield {"event": "claims", "claims": state.claims}
        yield {"event": "closed", "stop_reason": state.stop_reason, "text": state.full_text}


def _panel(state: PanelState, saved: Saved) -> Iterator[Event]:
    director, guests = saved.result["director"], saved.result["guests"]
    yield {"event": "cast", "question": state.setup.question, "director": director, "guests": guests}
    found_after = {aside["after"]: aside["finding"] for aside in state.asides if "finding" in aside}
    for turn in state.transcript:
        yield {"event": "turn", "turn": turn}
        if turn["turn"] == 1:
            if "before" in state.minutes:
                yield {"event": "vote", "when": "before", "ballots": state.minutes["before"]}
            for opening in state.openings:
                yield {"event": "opening", "opening": opening}
            if state.points:
                yield {"event": "points", "points": state.points}
        if number := found_after.get(turn["turn"]):
            yield {"event": "finding", "finding": state.findings[number - 1]}
    if "after" in state.minutes and state.stop_reason:
        yield {"event": "vote", "when": "after", "ballots": state.minutes["after"]}


def _tasks(state: TasksState) -> Iterator[Event]:
    waves: dict[int, list[Task]] = {}
    for task in state.tasks:
        if attempt := state.log.get(f"attempt:{task['id']}"):
            waves.setdefault(attempt["wave"], []).append(task)
    known = 0
    for wave in range(max([state.waves, *waves]) + 1):
        for task in waves.get(wave, []):
            yield {"event": "started", "task": task["id"], "sources": task["sources"]}
            yield {"event": "result", "task": task}
        if progress := state.log.get(f"progress:{wave}"):
            yield _board(state, progress, known)
            known = progress["known"]


def _board(state: TasksState, progress: Progress, known: int) -> Board:
    """As it stood then, with the tasks that came after the first `known`."""
    new: list[Task] = [
        {**task, "status": "pending"} if task["status"] in ("done", "failed") else task
        for task in state.tasks[known : progress["known"]]
    ]
    criteria = [
        criterion if number in progress["met"] else Criterion(text=criterion["text"], met=False, evidence=[])
        for number, criterion in enumerate(state.criteria[: progress["criteria"]], 1)
    ]
    wave, queue, at_most = progress["wave"], progress["queue"], progress["at_most"]
    return Board(event="board", wave=wave, criteria=criteria, tasks=new, queue=queue, at_most=at_most)
