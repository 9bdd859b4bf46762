"""A file, flags and documents to one checked input. No engine is imported, so a refusal is quick."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...runs.store import Kind
from ...state.errors import InputError
from ...state.fields import folded
from ...state.inputs import PanelInput, Person, RunInput, TasksInput
from . import formats

MODELS: dict[Kind, type[RunInput]] = {"panel": PanelInput, "tasks": TasksInput}
SUBJECTS: dict[Kind, str] = {"panel": "topic", "tasks": "objective"}


@dataclass
class Request:
    kind: Kind
    input: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)  # from a BabyAGI file
    warnings: list[str] = field(default_factory=list)

    @property
    def subject(self) -> str:
        return self.input[SUBJECTS[self.kind]]


def gather(kind: Kind, file: Path | None, flags: Mapping[str, Any], humans: Sequence[str] = ()) -> Request:
    """Flags override the file."""
    request, model, subject = Request(kind), MODELS[kind], SUBJECTS[kind]
    data = formats.read(file, request.warnings.append) if file else {}
    if file and kind == "tasks" and formats.is_env_file(file):
        from .babyagi import translate

        data, request.settings = translate(data, str(file), request.warnings.append)
    try:
        data = model.respelled(data)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    flags = model.respelled({name: value for name, value in flags.items() if name in model.model_fields})
    given = model.parse(
        data | flags, lambda key: str(file) if file and key not in flags and (key or not flags) else ""
    )
    request.input = given.model_dump(exclude_unset=True, exclude={"messages"})
    if not request.input.get(subject):
        request.input[subject] = _last_human_message(given.messages)
    if not request.input[subject]:
        raise InputError(
            f'There is no {subject}. Give one: convener {kind} "{subject.upper()}", or use --file.'
        )
    if humans:
        request.input.setdefault(
            "propose_guests", not request.input.get("guests")
        )  # nobody comes to talk alone
        request.input["guests"] = _seated(request.input.get("guests", []), humans)
    model.parse(request.input)
    return request


def person(text: str) -> dict[str, str]:
    """`NAME[: ROLE[, AFFILIATION]]`"""
    name, _, position = re.sub("：", ":", text, count=1).partition(":")
    role, _, affiliation = position.partition(",")
    return {"name": name, "role": role, "affiliation": affiliation}


def _seated(guests: list[dict[str, Any]], humans: Sequence[str]) -> list[dict[str, Any]]:
    seats = {folded(guest["name"]): guest for guest in guests}
    for text in humans:
        new = Person.parse(person(text)).model_dump(exclude_unset=True)
        seats.setdefault(folded(text) if folded(text) in seats else folded(new["name"]), new)["human"] = True
    return list(seats.values())


def _last_human_message(messages: list[Any]) -> str:
    if not messages:
        return ""
    from langchain_core.messages import convert_to_messages

    try:
        return next((m.text for m in reversed(convert_to_messages(messages)) if m.type == "human"), "")
    except (ValueError, TypeError, NotImplementedError):
        raise InputError('messages: each should have a "role" and a "content".') from None
