"""Whether an input and a state make sense. A server's API lets a caller write anything into them."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from difflib import get_close_matches
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from . import limits
from .errors import InputError, nonsense
from .inputs import PROPOSED_GUESTS
from .panel import PanelState
from .run import RunState
from .tasks import TasksState

CAPS = ("max_cost", "token_budget", "max_turns", "max_tasks")
CHECKED_ELSEWHERE = {"setup", "messages", "remaining_steps"}


def check_input(given: Any) -> None:
    # Other keys may be a parent graph's own, but a cap that is passed over costs money.
    for key in given if isinstance(given, Mapping) else ():
        if key not in CAPS and (close := get_close_matches(str(key).lower(), CAPS, 1, 0.85)):
            raise InputError(f'There is no field "{key}". Did you mean "{close[0]}"?')
    sent = given.get("messages") if isinstance(given, Mapping) else getattr(given, "messages", None)
    sent = sent if isinstance(sent, list) else [sent]
    if len(sent) > limits.MESSAGES or sum(map(_length, sent)) > limits.MESSAGE_TEXT:
        raise InputError.at(
            "messages",
            f"at most {limits.MESSAGES:,} messages and {limits.MESSAGE_TEXT:,} characters. "
            'Send the last ones alone, or give long texts as "documents".',
        )


def check_state(state: RunState) -> None:
    for each in fields(state):
        if each.name not in CHECKED_ELSEWHERE and not each.metadata and (value := getattr(state, each.name)):
            try:
                _adapter(type(state), each.name).validate_python(value, strict=True)
            except ValidationError as error:
                first = error.errors()[0]
                raise nonsense(".".join(map(str, (each.name, *first["loc"]))), first["msg"]) from None
    for place, problem in _problems(state):
        raise nonsense(place, problem)


def check_branch(state: RunState, payload: Any) -> None:
    """A `Send` names a task of the wave, or a guest who is to open."""
    expected = [{"task_id": at} for at in state.wave] if isinstance(state, TasksState) else []
    if isinstance(state, PanelState):
        expected += [{"name": name} for name in state.minutes.get("to_open", [])]
    if payload not in expected:
        raise InputError(f"The run has no branch {payload!r:.80}. Leave the routing to the graph.")


@cache
def _adapter(kind: type, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(kind)[name])


def _problems(state: RunState) -> Iterator[tuple[str, str]]:
    """What the types do not rule out."""
    if not all(_is_amount(count) for used in state.spent_on.values() for count in used.values()):
        yield "spent_on", "a count is below 0"
    if isinstance(state, TasksState):
        ids = range(1, len(state.tasks) + 1)
        if [task["id"] for task in state.tasks] != [*ids]:
            yield "tasks", "their ids should count from 1"
        needed = [other for task in state.tasks for other in task["depends_on"]]
        for name, named in (("wave", state.wave), ("queue", state.queue), ("tasks", needed)):
            yield from ((name, f"there is no task {at}") for at in named if at not in ids)
        if len(state.wave) > limits.PARALLEL:
            yield "wave", f"it holds over {limits.PARALLEL} tasks"
    if isinstance(state, PanelState):
        if len(state.names) > limits.GUESTS + PROPOSED_GUESTS:
            yield "setup.guests", f"there are over {limits.GUESTS}"
        if state.setup and not state.transcript:
            yield "transcript", "it lacks the question"
        if not {*state.minutes.get("to_open", [])} <= {*state.names}:
            yield "minutes.to_open", "it names somebody who is no guest"


def _length(message: Any) -> int:
    content = message.get("content") if isinstance(message, Mapping) else getattr(message, "content", message)
    return len(str(content))


def _is_amount(count: Any) -> bool:
    return count is None or (isinstance(count, int | float) and count >= 0)
