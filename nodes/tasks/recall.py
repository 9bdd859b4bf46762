"""What a task is reminded of: its dependencies' results, and the nearest ones in Qdrant."""

from datetime import UTC, datetime
from typing import Any

from ...services.budget import OutOfBudget
from ...services.retrieval import PROBE
from ...services.text import clip
from ...state import limits
from ...state.records import Passage, Task
from ...state.tasks import TasksSetup, TasksState
from ..common.step import Step
from .calls import finding

RECALLED = 6_000  # bytes of one result


def open_memory(setup: TasksSetup, step: Step) -> None:
    """Before any chat call, refuse a memory that this run's embedder cannot read."""
    if setup.memory:
        step.memories.check(setup.memory, step.services.embedder.name, _probe(step))


def recall(state: TasksState, task: Task, step: Step) -> list[Passage]:
    setup, vector = state.setup, state.log[f"title:{task['id']}"]
    index, count = step.services.index, setup.context_size
    awaited = map(state.task, task["depends_on"])
    needed = [_stored(state, other) for other in awaited if other["status"] == "done"]
    hits = index.nearest(setup, "result", _own(state), vector, count + len(needed)) if count else []
    hits = [hit for hit in hits if hit[1]["source"].get("task") not in task["depends_on"]]
    if setup.memory:
        hits += step.memories.nearest(setup.memory, setup, vector, count)
    best = sorted(hits, key=lambda hit: hit[0], reverse=True)[:count]
    # What it depends on comes whole.
    nearest = [
        Passage(source=item["source"], text=clip(item["text"], RECALLED), vector="") for _, item in best
    ]
    # In the order of their ids, tasks that recall the same results share a prefix.
    return sorted(
        [*needed, *nearest], key=lambda item: (item["source"].get("run", "~"), item["source"].get("task"))
    )


def remember(state: TasksState, tasks: list[Task], step: Step) -> dict[str, str]:
    """Embed and store results. Returns their vectors, for the state to keep."""
    setup = state.setup
    try:
        vectors = step.embed(*map(finding, tasks))
        probe = _probe(step) if setup.memory and tasks else ""
    except OutOfBudget:
        step.warn("The last results were not put in memory, as the budget is spent. They are in the report.")
        return {}
    # Earlier results first: a resumed run then has the same index, and breaks ties in the same way.
    step.services.index.add(setup, "result", _own(state))
    entries: list[tuple[Passage, dict[str, Any]]] = []
    for task, vector in zip(tasks, vectors, strict=True):
        when = datetime.fromtimestamp(state.log[f"attempt:{task['id']}"]["ended"], UTC).isoformat()
        item = Passage(source={"task": task["id"]}, text=finding(task), vector=vector)
        entries.append((item, {"title": task["title"], "time": when, "sources": task["sources"]}))
        step.services.index.add(setup, "result", [item], **entries[-1][1])
    embedder = step.services.embedder.name
    if setup.memory and entries and not step.memories.add(setup.memory, setup, entries, embedder, probe):
        step.warn(
            f'The memory "{setup.memory}" is full at {limits.MEMORY_RESULTS:,} results, and takes no more. '
            "Name another, or clear it."
        )
    return {f"result:{task['id']}": vector for task, vector in zip(tasks, vectors, strict=True)}


def _own(state: TasksState) -> list[Passage]:
    return [item for task in state.done if (item := _stored(state, task))["vector"]]


def _stored(state: TasksState, task: Task) -> Passage:
    vector = state.log.get(f"result:{task['id']}", "")
    return Passage(source={"task": task["id"]}, text=finding(task), vector=vector)


def _probe(step: Step) -> str:
    return step.embed(PROBE)[0]
