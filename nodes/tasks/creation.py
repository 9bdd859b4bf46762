"""After a wave: what is met, what is still to do, and in which order."""

import re

from ...services.budget import OutOfBudget
from ...services.llm import Reply, Unreadable, numbers
from ...state.errors import NoReply
from ...state.records import Criterion
from ...state.run import Update
from ...state.tasks import TasksState
from ..common.step import Step
from .board import Board
from .judging import Verdicts, is_evidence, judge
from .requests import Requests
from .schedule import ending, next_wave, ready


def create(state: TasksState, step: Step) -> Update:
    """Say which criteria are met and by which tasks, and propose tasks for the others."""
    if state.stop_reason:
        return {}
    board, stop_reason = Board(state, step), None
    try:
        verdicts, proposals = judge(state, step)
    except NoReply as why:
        step.warn(f"Wave {state.waves} was not judged and led to no new task, as {why}.")
        verdicts, proposals, stop_reason = {}, [], "budget" if isinstance(why, OutOfBudget) else None
    board.state.criteria = [
        _judged(number, c, verdicts, state, step) for number, c in enumerate(state.criteria, 1)
    ]
    if ending(board.state) != "done":
        parent = next((at for at in reversed(state.wave) if state.task(at)["status"] == "done"), None)
        board.admit(proposals, parent=parent)
    board.state.stop_reason = stop_reason or ending(board.state)
    board.announce()
    return board.update() | {"criteria": board.state.criteria, "stop_reason": board.state.stop_reason}


def prioritize(state: TasksState, step: Step) -> Update:
    """Order the queue by ids alone, so that no task is rewritten or lost, and choose the next wave."""
    board = Board(state, step)
    order_matters = len(ready(state)) > min(state.setup["parallel"], state.tasks_left)
    if state.setup["prioritize"] and order_matters and not state.stop_reason:
        try:
            board.reorder(
                step.model.ask(Requests(state, step).prioritize(), lambda reply: _order(reply, state))
            )
        except NoReply as why:
            step.warn(f"The queue keeps its order after wave {state.waves}, as {why}.")
    if board.state.queue != state.queue:
        board.announce()
    return board.update() | next_wave(board.state, step)


def _judged(
    number: int, criterion: Criterion, verdicts: Verdicts, state: TasksState, step: Step
) -> Criterion:
    if criterion["met"] or number not in verdicts:
        return criterion
    evidence = [
        at for at in verdicts[number] if 1 <= at <= len(state.tasks) and is_evidence(state.task(at), state)
    ]
    if not evidence:
        step.warn(
            f"Criterion {number} was called met after wave {state.waves}, but no finished work shows it. It stays open."
        )
    return Criterion(text=criterion["text"], met=bool(evidence), evidence=evidence)


def _order(reply: Reply, state: TasksState) -> list[int]:
    # In a ranked list of titles, only the number that opens a line is an id.
    lines = re.findall(
        r"^\W*(?:\d+[.)]\s+(?=task\b))?(?:task )?#?(\d+)", reply.text, re.IGNORECASE | re.MULTILINE
    )
    order = numbers(reply.fields().get("order", lines if len(lines) > 1 else reply.text))
    if not set(order) & set(state.queue):
        raise Unreadable("it held no number of a waiting task")
    return order
