"""Which tasks are ready, what counts as evidence, and when the loop ends."""

import re

from ...state.records import Task
from ...state.tasks import TasksState, TasksUpdate
from ..common.step import Step

STEPS_TO_GO_ON = 7  # review, execute, store, create, prioritize, report
STALLED_AFTER = 2  # waves in a row that only repeat earlier results
PLANNING = re.compile(
    r"(?:task|to-?do|action) ?list|list (?:of|the) (?:\w+ )?(?:tasks|things to do)"
    r"|タスク(?:リスト|一覧)|やることリスト|(?:작업|할 ?일) ?목록",
    re.IGNORECASE,
)
ONLY_PLANS = re.compile(r"\W*+(?:to[- ]?do|things to do|tasks?(?: list)?|next steps)\W*:", re.IGNORECASE)


def next_wave(state: TasksState, step: Step, steps_needed: int = STEPS_TO_GO_ON) -> TasksUpdate:
    if reason := state.stop_reason or ending(state):
        return {"stop_reason": reason, "wave": []}
    if state.remaining_steps < steps_needed:
        return {"stop_reason": "step_limit", "wave": []}
    if not (left := int(min(state.tasks_left, step.left("max_tasks")))):
        return {"stop_reason": "max_tasks", "wave": []}
    return {"stop_reason": None, "wave": ready(state)[: min(state.setup.parallel, left)]}


def ready(state: TasksState) -> list[int]:
    """No task overtakes one that a person put first, unless that one cannot start without it."""
    found: list[int] = []
    for at, task_id in enumerate(state.queue):
        if not (awaited := waits_for(state, task_id)):
            found.append(task_id)
        elif task_id in state.ordered and found and {*awaited} <= {*state.queue[:at]}:
            break
    # Once the criteria are met, only what a person added is still to do.
    wanted = [task_id for task_id in found if task_id in state.added] if _is_met(state) else found
    return wanted or found


def waits_for(state: TasksState, task_id: int) -> list[int]:
    return [other for other in state.task(task_id)["depends_on"] if other in state.queue]


def is_evidence(task: Task, state: TasksState) -> bool:
    """A list of things to do is no evidence, unless such a list is what the user wants."""
    only_plans = PLANNING.search(task["title"]) or ONLY_PLANS.match(task["result"] or "")
    return task["status"] == "done" and (not only_plans or bool(PLANNING.search(state.setup.objective)))


def ending(state: TasksState) -> str | None:
    if state.tasks_left and any(task_id in state.queue for task_id in state.added):
        return None
    if state.is_direct or _is_met(state):
        return "done"
    if state.stale_waves >= STALLED_AFTER:
        return "stalled"
    if not state.tasks_left:
        return "max_tasks"
    return None if state.queue else "exhausted"


def _is_met(state: TasksState) -> bool:
    return bool(state.criteria) and all(criterion["met"] for criterion in state.criteria)
