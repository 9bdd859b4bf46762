"""Which tasks run next, or why none does."""

from dataclasses import replace

from ...services.budget import Amount
from ...state.run import Update
from ...state.tasks import TasksState
from ..common.budget import affords, bound
from ..common.step import Step
from .forecast import execution, judgement
from .requests import Requests

STALLED_AFTER = 2  # waves in a row that only repeat earlier results
STEPS_TO_GO_ON = 7  # review, execute, store, create, prioritize, report


def ready(state: TasksState) -> list[int]:
    queued = set(state.queue)
    return [task_id for task_id in state.queue if queued.isdisjoint(state.task(task_id)["depends_on"])]


def ending(state: TasksState) -> str | None:
    if state.criteria and all(criterion["met"] for criterion in state.criteria):
        return "done"
    if state.stale_waves >= STALLED_AFTER:
        return "stalled"
    if not state.tasks_left:
        return "max_tasks"
    return None if state.queue else "exhausted"


def next_wave(state: TasksState, step: Step, steps_needed: int = STEPS_TO_GO_ON) -> Update:
    if reason := state.stop_reason or ending(state):
        return {"stop_reason": reason, "wave": []}
    if state.remaining_steps < steps_needed:
        return {"stop_reason": "step_limit", "wave": []}
    wave = ready(state)[: min(state.setup["parallel"], state.tasks_left)]
    ask = Requests(state, step)
    # Branches cannot lend to each other, so each needs a whole reservation of its own.
    each: Amount = bound(execution(ask, max((state.task(at)["title"] for at in wave), key=len)), step)
    while wave and not (
        step.account.left.covers(each * len(wave))
        and affords([replace(execution(ask), times=len(wave)), judgement(ask, len(wave))], state, step)
    ):
        wave.pop()
    if not wave and not state.waves and step.account.left.covers(each):
        wave = ready(state)[:1]
    return {"stop_reason": None if wave else "budget", "wave": wave}
