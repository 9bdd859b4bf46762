"""The loop's first step: take the input in, fix what "done" means, and queue the first tasks."""

import typing
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...services.llm import Reply, Unreadable, as_list, as_text, fields_of
from ...services.text import clip, terms
from ...state.channels import replace as anew
from ...state.errors import InputError, NoReply
from ...state.inputs import TasksInput
from ...state.records import Criterion, Usage
from ...state.run import Update
from ...state.tasks import TasksSetup, TasksState
from ...state.usage import usage
from ..common import budget
from ..common.intake import Arrival, identity, lower_to_caps, receive
from ..common.passages import embed_documents, embedded_size, relevant
from ..common.step import Step
from .board import Board
from .forecast import PASSAGES, forecast
from .proposals import LONGEST_TITLE, Proposal, read_proposals
from .recall import open_memory
from .requests import MOST_CRITERIA, Requests
from .schedule import next_wave


def plan(state: TasksState, step: Step, *, defaults: Mapping[str, Any]) -> Update:
    """Start a run, or go on with one after a follow-up or under a higher cap."""
    arrival = receive(state, state.setup, step, TasksInput, "objective", defaults)
    given = arrival.input
    if arrival.afresh:
        state = TasksState(setup=_setup(arrival, step), remaining_steps=state.remaining_steps)
    else:
        setup = continued(state, arrival.caps, arrival.follow_up, step)
        state = replace(state, setup={**setup, "heard": arrival.heard}, stop_reason=None, stale_waves=0)
    budget.fund(
        state.setup, forecast(state, step, documents=embedded_size(given.documents)), state.used, step
    )
    step.account.budget.limit = budget.allowance(state.setup, state.used)
    open_memory(state.setup, step)
    passages = embed_documents(given.documents, step)
    board = Board(replace(state, passages=[*state.passages, *passages]), step)

    if arrival.afresh or arrival.follow_up:
        criteria, proposals = _first_steps(board.state, given, step)
        board.state.criteria = [
            *state.criteria,
            *(Criterion(text=text, met=False, evidence=[]) for text in criteria),
        ]
        waiting = set(board.state.queue)
        board.admit(proposals)
        board.reorder([task_id for task_id in board.state.queue if task_id not in waiting])
    board.announce()

    update = {"setup": state.setup, "passages": passages, "tasks": [], "log": {}} | board.update()
    if arrival.afresh:
        update |= {key: anew(update[key]) for key in ("setup", "passages", "tasks", "log")}
    counts = {"criteria": board.state.criteria, "waves": state.waves, "stale_waves": 0}
    return update | counts | next_wave(board.state, step)


def estimate(given: TasksInput, step: Step) -> dict[str, Usage]:
    state = TasksState(setup=_setup(Arrival(given, True, "", None, {}), step))
    return budget.estimate(state.setup, forecast(state, step, documents=embedded_size(given.documents)), step)


def continued(state: TasksState, caps: Mapping[str, Any], follow_up: str, step: Step) -> TasksSetup:
    """The setup of a run that goes on, after a follow-up or under other caps."""
    setup = typing.cast(TasksSetup, {**state.setup, **caps})
    lower_to_caps(setup, caps, step)
    if follow_up:
        setup["base"], setup["follow_up"] = state.executed, follow_up
    elif state.stop_reason in ("done", "exhausted"):
        raise InputError(f"The run ended as {state.stop_reason}, and no cap held it back. Send a follow-up.")
    elif state.stop_reason and not replace(state, setup=setup).tasks_left:
        executed = state.executed - setup["base"]
        raise InputError(f"The run has executed {executed} tasks. Give a max_tasks above that.")
    budget.fund(setup, forecast(replace(state, setup=setup), step), state.used, step)
    return setup


def _setup(arrival: Arrival[TasksInput], step: Step) -> TasksSetup:
    setup = arrival.input.model_dump(exclude={"documents", "messages", "first_task", "done_when"}) | identity(
        step
    )
    setup |= {"follow_up": "", "base": 0, "heard": arrival.heard, "ceiling": usage()}
    if setup["memory"] and step.user:  # one caller must not read another's memory by guessing its name
        setup["memory"] = f"{step.user!r}/{setup['memory']}"
    lower_to_caps(setup, arrival.caps, step)
    return typing.cast(TasksSetup, setup)


def _first_steps(state: TasksState, given: TasksInput, step: Step) -> tuple[list[str], list[Proposal]]:
    """The criteria and the first tasks: the user's, and from one call whatever they left open."""
    goal = state.goal
    first = [Proposal(given.first_task)] if given.first_task else []
    if given.done_when and first:
        return given.done_when, first

    def read(reply: Reply) -> tuple[list[str], list[Proposal]]:
        entries = as_list(reply.fields().get("criteria"))
        if reply.cut and "tasks" not in reply.fields():
            del entries[-1:]
        texts = [as_text(fields_of(entry).get("text", entry)) for entry in entries]
        criteria = (
            given.done_when
            or [clip(text, LONGEST_TITLE) for text in dict.fromkeys(texts) if terms(text)][:MOST_CRITERIA]
        )
        proposals = first or read_proposals(reply)
        if not proposals or (first and not criteria and not reply.fields() and not read_proposals(reply)):
            raise Unreadable("it held no task")
        if first and not criteria and not reply.fields():  # a plain list, when only criteria were asked for
            criteria = [proposal.title for proposal in read_proposals(reply)][:MOST_CRITERIA]
        return criteria, proposals

    try:
        passages = relevant(state.setup, state.passages, goal, PASSAGES, step)
        criteria, proposals = step.model.ask(
            Requests(state, step).plan(given.done_when, not first, passages), read
        )
    except NoReply as why:
        step.warn(
            f"The model gave no plan, as {why}."
            + ("" if first else " The objective itself is the first task.")
        )
        criteria, proposals = given.done_when, first or [Proposal(goal)]
    if not criteria:
        step.warn("The model gave no criteria, so the objective itself is the only one.")
    return criteria or [goal], proposals
