"""Which tasks are ready, what counts as evidence, and when the loop ends."""

import re

from ...state.records import Task
from ...state.tasks import TasksState

STALLED_AFTER = 2  # waves in a row that only repeat earlier results
PLANNING = re.compile(
    r"(?:task|to-?do|action) ?list|list (?:of|the) (?:\w+ )?(?:tasks|things to do)"
    r"|タスク(?:リスト|一覧)|やることリスト|(?:작업|할 ?일) ?목록",
    re.IGNORECASE,
)
ONLY_PLANS = re.compile(r"\W*+(?:to[- ]?do|things to do|tasks?(?: list)?|next steps)\W*:", re.IGNORECASE)


def ready(state: TasksState) -> list[int]:
    queued = set(state.queue)
    return [task_id for task_id in state.queue if queued.isdisjoint(state.task(task_id)["depends_on"])]


def is_evidence(task: Task, state: TasksState) -> bool:
    """A list of things to do is no evidence, unless such a list is what the user wants."""
    only_plans = PLANNING.search(task["title"]) or ONLY_PLANS.match(task["result"] or "")
    return task["status"] == "done" and (not only_plans or bool(PLANNING.search(state.setup.objective)))


def ending(state: TasksState) -> str | None:
    if state.criteria and all(criterion["met"] for criterion in state.criteria):
        return "done"
    if state.stale_waves >= STALLED_AFTER:
        return "stalled"
    if not state.tasks_left:
        return "max_tasks"
    return None if state.queue else "exhausted"
