"""After a wave: what is met, what is still to do, and in which order."""

from ...state.errors import NoReply
from ...state.records import Criterion
from ...state.tasks import TasksState, TasksUpdate
from ..common.node import node
from ..common.step import Step
from .board import Board
from .forms import Judgement
from .schedule import ending, is_evidence, next_wave, ready
from .small import calls_for


@node
def create(state: TasksState, step: Step) -> TasksUpdate:
    """Say which criteria are met and by which tasks, and propose tasks for the others."""
    if state.stop_reason:
        return {}
    judge(board := Board(state, step), step)
    board.announce()
    return board.update() | {"criteria": board.state.criteria, "stop_reason": board.state.stop_reason}


def judge(board: Board, step: Step) -> None:
    state, judgement = board.state, Judgement()
    try:
        judgement = calls_for("planner", state, step).judge()
    except NoReply as why:
        step.warn(f"Wave {state.waves} was not judged and led to no new task, as {why}.")
    criteria = dict(enumerate(state.criteria, 1))
    met = judgement.met([number for number, criterion in criteria.items() if not criterion["met"]])
    state.criteria = [_judged(n, criterion, met.get(n), state, step) for n, criterion in criteria.items()]
    if not all(criterion["met"] for criterion in state.criteria):
        parent = next((at for at in reversed(state.wave) if state.task(at)["status"] == "done"), None)
        board.admit(judgement.tasks, parent=parent)
    state.stop_reason = "budget" if step.is_out_of_budget else ending(state)


@node
def prioritize(state: TasksState, step: Step) -> TasksUpdate:
    """Order the queue by ids alone, so that no task is rewritten or lost, and choose the next wave."""
    board = Board(state, step)
    order_matters = len(ready(state)) > min(state.setup.parallel, state.tasks_left)
    if state.setup.prioritize and order_matters and not state.stop_reason:
        call = calls_for("planner", state, step).prioritize()
        if ranking := step.try_call(call, f"The queue keeps its order after wave {state.waves}"):
            board.reorder(ranking.order)
    if board.state.queue != state.queue:
        board.announce()
    return board.update() | next_wave(board.state, step)


def _judged(
    number: int, criterion: Criterion, cited: list[int] | None, state: TasksState, step: Step
) -> Criterion:
    """`cited` is None unless the model calls it met."""
    if criterion["met"] or cited is None:
        return criterion
    evidence = [at for at in cited if 1 <= at <= len(state.tasks) and is_evidence(state.task(at), state)]
    if not evidence:
        step.warn(
            f"Criterion {number} was called met after wave {state.waves}, but no finished work shows it. It stays open."
        )
    return Criterion(text=criterion["text"], met=bool(evidence), evidence=evidence)
