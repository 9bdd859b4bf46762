"""The loop's first step: take the input in, fix the deliverable and what "done" means, and queue the first tasks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...state import limits
from ...state.errors import InputError
from ...state.inputs import TasksInput
from ...state.records import Criterion, Earlier, Usage
from ...state.tasks import Deliverable, TasksSetup, TasksState, TasksUpdate
from ..common import funding
from ..common.intake import Arrival, lowered, new_documents, receive
from ..common.node import node
from ..common.step import Step
from .board import Board
from .forecast import forecast, next_wave
from .forms import Plan, Proposal
from .recall import open_memory
from .small import calls_for


@node
def plan(state: TasksState, step: Step, *, defaults: Mapping[str, Any]) -> TasksUpdate:
    """Start a run, or go on with one after a follow-up or under a higher cap."""
    arrival = receive(state, step, TasksInput, "objective", defaults)
    added = new_documents(arrival.input.documents, [] if arrival.afresh else state.texts, step)
    update = TasksUpdate(restart=arrival.afresh, library=added, answer="", claims=[], stale_waves=0)
    follow_up = arrival.follow_up
    if arrival.afresh:
        state = TasksState(setup=_setup(arrival, step), library=added, remaining_steps=state.remaining_steps)
    else:
        if added and not follow_up:
            follow_up = f"{state.goal} ({', '.join(dict.fromkeys(document['name'] for document in added))})"
        if follow_up and state.stop_reason and (answer := state.answer or state.log.get("report")):
            update["earlier"] = [Earlier(question=state.goal, answer=answer, vote=None)]
        state = replace(
            state, library=[*state.library, *added], earlier=[*state.earlier, *update.get("earlier", [])]
        )
        setup = continued(state, arrival.caps, follow_up, step).but(last_message=arrival.last_message)
        state = replace(state, setup=setup, stop_reason=None, stale_waves=0)
    ahead = forecast(state, step)
    state.setup = funding.funded(state.setup, ahead, state.used, step)
    step.account.budget.limit = funding.allowance(state)
    open_memory(state.setup, step)

    board = Board(state, step)
    if state.log.get("report"):
        board.note("report", "")
    if arrival.afresh or follow_up:
        with funding.leaving_room_for(ahead.least, step):
            _plan(board, arrival.input, step)
        if board.state.deliverable["words"]:  # a long piece raises the ceiling, and what is kept back
            board.state.setup = funding.funded_anew(board.state, forecast(board.state, step), step)
    board.announce()
    state = board.state
    step.account.budget.limit = funding.allowance(state) - step.spent
    update |= {"setup": state.setup, "criteria": state.criteria, "deliverable": state.deliverable}
    return update | board.update() | next_wave(state, step)


def estimate(given: TasksInput, step: Step) -> dict[str, Usage]:
    state = TasksState(setup=_setup(Arrival(given), step), library=new_documents(given.documents, [], step))
    return funding.estimate(state.setup, forecast(state, step), step)


def continued(state: TasksState, caps: Mapping[str, Any], follow_up: str, step: Step) -> TasksSetup:
    """The setup of a run that goes on, after a follow-up or under other caps."""
    setup = lowered(state.setup.but(**caps), caps, step)
    if follow_up:
        setup = setup.but(base=state.executed, follow_up=follow_up)
    elif state.stop_reason in ("done", "exhausted"):
        raise InputError(f"The run ended as {state.stop_reason}, and no cap held it back. Send a follow-up.")
    elif state.stop_reason and not replace(state, setup=setup).tasks_left:
        raise InputError(
            f"The run has executed {state.executed - setup.base} tasks. Give a max_tasks above that."
        )
    return funding.funded(setup, forecast(replace(state, setup=setup), step), state.used, step)


def _setup(arrival: Arrival[TasksInput], step: Step) -> TasksSetup:
    return lowered(TasksSetup.of(arrival.settings(step)), arrival.caps, step)


def _plan(board: Board, given: TasksInput, step: Step) -> None:
    """The user's criteria and first task, and from one call whatever they left open."""
    state, first = board.state, [Proposal(title=given.first_task)] if given.first_task else []
    state.deliverable, made = Deliverable(form="", words=None), Plan()
    if not (given.done_when and first):
        calls = calls_for("planner", state, step)
        call = calls.plan(given.done_when, not first, calls.passages(state.goal))
        stand_in = "" if first else "The objective itself is the first task. "
        made = step.try_call(call, f"{stand_in}The model gave no plan") or made
        state.deliverable = Deliverable(form=made.form, words=min(made.words, limits.ANSWER_WORDS) or None)
    if not (criteria := given.done_when or made.criteria[: limits.CRITERIA]):
        step.warn("The model gave no criteria, so the objective itself is the only one.")
    state.criteria = [
        *state.criteria,
        *(Criterion(text=text, met=False, evidence=[]) for text in criteria or [state.goal]),
    ]
    waiting = set(state.queue)
    board.admit(first or made.tasks or [Proposal(title=state.goal)])
    board.reorder([task_id for task_id in state.queue if task_id not in waiting])
