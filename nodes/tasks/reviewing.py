"""A person's look at the queue before a wave."""

import re
from typing import Annotated, Any

from pydantic import Field

from ...services.llm import ModelRetry, numbers
from ...state import limits
from ...state.fields import ONE_OR_MANY, Fields, Sentence
from ...state.tasks import TasksState, TasksUpdate
from ..common.intake import lowered
from ..common.node import node
from ..common.people import ask_person
from ..common.step import Step
from .board import Board
from .forms import Proposal
from .schedule import STEPS_TO_GO_ON, next_wave, waits_for

PROMPT = (
    'Say "ok" to go on, or any of "add TITLE", "drop IDS", "order IDS" and "stop", with ";" between them.'
)
COMMAND = r"(?:add|drop|order|stop|ok|okay|yes|y|approve|go)\b"


class Edits(Fields):
    add: Annotated[list[Sentence], ONE_OR_MANY] = Field(default=[])
    drop: Annotated[list[int], ONE_OR_MANY] = Field(default=[])
    order: Annotated[list[int], ONE_OR_MANY] = Field(default=[])
    stop: bool = False


@node
def review(state: TasksState, step: Step) -> TasksUpdate:
    """Wait for a person to approve or edit the queue, or to call for the report."""
    queue = [state.task(task_id) for task_id in state.queue]
    waits = [_waiting(at, awaited) for at in state.queue if (awaited := waits_for(state, at))]
    prompt = " ".join([f"The next wave is {_listed(state.wave)}.", *waits, PROMPT])
    edits = ask_person("review", prompt, lambda answer: _edits(answer, state), queue=queue)
    board = Board(state, step)
    for task_id in dict.fromkeys(edits.drop):
        board.drop(task_id)
    board.admit([Proposal(title=title) for title in edits.add], trusted=True)
    new, state = range(len(state.tasks) + 1, len(board.state.tasks) + 1), board.state
    state.added = [at for at in (*state.added, *new) if at in state.queue]
    state.ordered = [at for at in dict.fromkeys([*edits.order, *state.ordered, *new]) if at in state.queue]
    board.reorder([])
    for at, task_id in enumerate(state.ordered):
        if later := [other for other in waits_for(state, task_id) if other not in state.queue[:at]]:
            step.warn(f"{_waiting(task_id, later)} So it runs later than you asked.")
    _make_room(state, step)
    state.stop_reason = "user" if edits.stop else None
    if edits.add or edits.drop or edits.order:
        board.announce()
    update = TasksUpdate(setup=state.setup, added=state.added, ordered=state.ordered)
    return update | board.update() | next_wave(state, step, STEPS_TO_GO_ON - 1)


def _make_room(state: TasksState, step: Step) -> None:
    """What a person adds runs, also where that passes the max_tasks that they gave."""
    needed = max((state.queue.index(task_id) + 1 for task_id in state.added), default=0)
    if (lacking := needed - state.tasks_left) > 0:
        raised = {"max_tasks": min(state.setup.max_tasks + lacking, limits.TASKS)}
        state.setup = lowered(state.setup.but(**raised), raised, step)


def _waiting(task_id: int, awaited: list[int]) -> str:
    return f"Task {task_id} waits for the result of task {_listed(awaited)}."


def _listed(ids: list[int]) -> str:
    return ", ".join(map(str, ids))


def _edits(answer: Any, state: TasksState) -> Edits:
    edits = Edits.parse(_commands(answer) if isinstance(answer, str) else {} if answer is True else answer)
    added = range(len(state.tasks) + 1, len(state.tasks) + 1 + len(edits.add))
    for task_id in (*edits.drop, *(at for at in edits.order if at not in added)):
        if task_id not in state.queue:
            raise ModelRetry(f"task {task_id} is not in the queue")
    return edits


def _commands(text: str) -> dict[str, Any]:
    edits: dict[str, Any] = {"add": [], "drop": [], "order": []}
    lines = re.split(rf"\n|;\s*(?={COMMAND}|$)", text, flags=re.IGNORECASE)  # a title may hold a semicolon
    for line in filter(None, map(str.strip, lines)):
        command = re.match(rf"({COMMAND})[\s:.]*(.*)", line, re.IGNORECASE)
        verb, rest = (command[1].lower(), command[2]) if command else ("", line)
        if verb == "add" and rest:
            edits["add"].append(rest)
        elif verb in ("drop", "order") and re.fullmatch(r"\d[\d\s,]*", rest):
            edits[verb] += numbers(rest)
        elif verb == "stop" and not rest:
            edits["stop"] = True
        elif rest or verb in ("add", "drop", "order"):
            raise ModelRetry(f'"{line}" is no command')
    return edits
