"""What an input means on its thread: a new run, a follow-up, or a higher cap."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from uuid import uuid4

from ...state.errors import InputError
from ...state.fields import is_blank
from ...state.inputs import Caps, RunInput
from ...state.run import RunState
from .step import Step

Input = TypeVar("Input", bound=RunInput)


@dataclass
class Arrival(Generic[Input]):
    input: Input
    afresh: bool
    follow_up: str
    heard: str | None
    caps: dict[str, Any]  # those that this input gives


def receive(
    state: RunState,
    setup: Mapping[str, Any],
    step: Step,
    model: type[Input],
    subject: str,
    defaults: Mapping[str, Any],
) -> Arrival[Input]:
    """`subject` is the field that a chat message stands in for."""
    given = {name: value for name, value in step.given.items() if not is_blank(value)}
    last = next((message for message in reversed(state.messages) if message.type == "human"), None)
    heard = last.id if last else None
    message = last.text.strip() if last and heard != setup.get("heard") else ""
    # A form may send the old topic again, beside a new message.
    afresh = not setup or (subject in given and not (message and given[subject] == setup[subject]))
    caps = given.keys() & Caps.model_fields.keys()
    if message and not (afresh and subject in given):
        given[subject] = message
    parsed = model.parse({**defaults, **given} if afresh else given)
    text = getattr(parsed, subject)
    if afresh and not text:
        raise InputError(f'There is no {subject}. Give "{subject}", or a human message in "messages".')
    if not (afresh or text or caps):
        raise InputError(
            f"This input adds nothing to the thread. Give a new {subject}, a message or a higher cap."
        )
    if afresh:  # it owes nothing to the thread's last run
        step.account.learned.clear()
        step.account.warnings.clear()
    return Arrival(
        parsed, afresh, "" if afresh else text, heard, {name: getattr(parsed, name) for name in caps}
    )


def identity(step: Step) -> dict[str, str]:
    key = uuid4().hex
    return {"key": key, "run": step.thread or key[:8]}


def within(caps: Caps, setup: Mapping[str, Any]) -> dict[str, Any]:
    """The changes that bring a setup within an operator's caps."""
    return {
        name: cap
        for name, cap in vars(caps).items()
        if cap is not None and name in setup and (setup[name] is None or setup[name] > cap)
    }


def lower_to_caps(setup: Any, asked: Mapping[str, Any], step: Step) -> None:
    for name, cap in within(step.services.caps, setup).items():
        if name in asked:
            step.warn(f"{name} was lowered from {setup[name]} to {cap}, the most that this service allows.")
        setup[name] = cap
