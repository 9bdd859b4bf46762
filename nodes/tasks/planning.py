"""The loop's first step: take the input in, fix the deliverable and what "done" means, and queue the first tasks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...services.estimate import Forecast
from ...state import limits
from ...state.errors import InputError
from ...state.inputs import TasksInput
from ...state.internals import overwrite
from ...state.records import Criterion
from ...state.tasks import Deliverable, TasksSetup, TasksState, TasksUpdate
from ..common.intake import Received, lowered, receive
from ..common.node import node
from ..common.step import Step
from .board import Board
from .creation import judge
from .extracting import extraction, ordered
from .forecast import forecast
from .forms import Plan, Proposal
from .recall import open_memory
from .schedule import next_wave
from .small import calls_for

LONG_PIECE = 2_000  # words


@node
def plan(state: TasksState, step: Step, *, defaults: Mapping[str, Any]) -> TasksUpdate:
    """Start a run, or go on with one after a follow-up or under a higher cap."""
    received, steps = receive(state, step, TasksInput, "objective", defaults), state.remaining_steps
    if received.afresh:
        state, ahead = new_run(received, step)
        setup = step.fund(state.setup, ahead, afresh=True)
    else:
        state = replace(state, library=[*state.library, *received.documents])
        setup = continued(state, received.caps, received.follow_up, step)
        setup = setup.but(last_message=received.last_message)
    open_memory(setup, step)

    was_cut = state.stop_reason == "budget"
    board = Board(replace(state, setup=setup, stop_reason=None, stale_waves=0, remaining_steps=steps), step)
    state = board.state
    before = state.order
    if received.afresh or received.follow_up:
        _plan(board, received.input, step)
        if before and state.order and before["name"] != state.order["name"]:
            state.readings = {}
        is_large = state.order and extraction(state, step).is_large
        is_long = (state.deliverable["words"] or 0) > LONG_PIECE
        if (is_large or is_long) and not (setup.token_budget or setup.max_cost):
            state.setup = step.fund(setup, forecast(state, step))  # only now is it known what is asked for
    elif was_cut and state.criteria and not state.queue:
        # The cap may have come before the last wave's judgement.
        state.wave = [task["id"] for task in state.tasks if task["status"] == "done"][-setup.parallel :]
        judge(board, step)
    board.announce()
    update = TasksUpdate(restart=received.afresh, library=received.documents, omitted=received.omitted)
    update |= {"draft": None, "stale_waves": 0}
    update |= {"setup": state.setup, "criteria": state.criteria, "deliverable": state.deliverable}
    update |= {"is_direct": state.is_direct, "is_extracting": bool(state.order)}
    if state.order:  # each input reads what is new, and what failed
        update["order"] = {**state.order, "round": state.order["round"] + 1}
    if before and not state.readings:
        update["readings"] = overwrite({})
    return update | board.update() | next_wave(state, step)


def new_run(received: Received[TasksInput], step: Step) -> tuple[TasksState, Forecast]:
    """The state before any call, and the calls that lie ahead."""
    state = TasksState(setup=received.new_setup(TasksSetup, step), library=received.documents)
    return state, forecast(state, step, is_open=not (received.input.first_task or received.input.done_when))


def continued(state: TasksState, caps: Mapping[str, Any], follow_up: str, step: Step) -> TasksSetup:
    """The setup of a run that goes on, after a follow-up or under other caps."""
    setup = lowered(state.setup.but(**caps), caps, step)
    if follow_up:
        setup = setup.but(base=state.executed, follow_up=follow_up)
    elif state.stop_reason in ("done", "exhausted"):
        raise InputError(f"The run ended as {state.stop_reason}, and no cap held it back. Send a follow-up.")
    elif state.stop_reason not in (None, "budget") and not replace(state, setup=setup).tasks_left:
        problem = f"The run has executed {state.executed - setup.base} tasks. Give a max_tasks above that."
        raise InputError(problem, "max_tasks")
    return step.fund(setup, forecast(replace(state, setup=setup), step))


def _plan(board: Board, given: TasksInput, step: Step) -> None:
    """The user's criteria and first task, and from one call whatever they left open."""
    state, first = board.state, [Proposal(title=given.first_task)] if given.first_task else []
    state.deliverable, state.is_direct, made = Deliverable(form="", words=None), False, Plan()
    calls = calls_for("planner", state, step)
    if calls.may_extract or not (given.done_when and first):
        call = calls.plan(given.done_when, not first, calls.passages(state.goal))
        stand_in = "" if first else "The objective itself is the first task. "
        planned = step.try_call(call, f"{stand_in}The model gave no plan")
        made, state.is_direct = planned or made, bool(planned and not (first or planned.tasks))
        state.deliverable = Deliverable(form=made.form, words=min(made.words, limits.ANSWER_WORDS) or None)
    if made.extract.columns:
        state.order = ordered(state, made.extract, step)
    if state.is_direct:
        return
    if not (criteria := given.done_when or made.criteria[: limits.CRITERIA]):
        step.warn("The model gave no criteria, so the objective itself is the only one.")
    new = [Criterion(text=text, met=False, evidence=[]) for text in criteria or [state.goal]]
    state.criteria = [*state.criteria, *new]
    waiting = set(state.queue)
    board.admit(first or made.tasks or [Proposal(title=state.goal)])
    board.reorder([task_id for task_id in state.queue if task_id not in waiting])
