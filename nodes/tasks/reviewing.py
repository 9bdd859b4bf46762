"""A person's look at the queue before a wave."""

import re
from typing import Annotated, Any

from pydantic import Field

from ...services.llm import ModelRetry, numbers
from ...state.fields import ONE_OR_MANY, Fields, Sentence
from ...state.tasks import TasksState, TasksUpdate
from ..common.node import node
from ..common.people import ask_person
from ..common.step import Step
from .board import Board
from .forecast import STEPS_TO_GO_ON, next_wave
from .forms import Proposal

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
    prompt = f"The next wave is {', '.join(map(str, state.wave))}. {PROMPT}"
    edits = ask_person("review", prompt, lambda answer: _edits(answer, state), queue=queue)
    board = Board(state, step)
    for task_id in dict.fromkeys(edits.drop):
        board.drop(task_id)
    board.admit([Proposal(title=title) for title in edits.add], trusted=True)
    board.reorder([*edits.order, *range(len(state.tasks) + 1, len(board.state.tasks) + 1)])
    board.state.stop_reason = "user" if edits.stop else None
    if edits.add or edits.drop or edits.order:
        board.announce()
    return board.update() | next_wave(board.state, step, STEPS_TO_GO_ON - 1)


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
