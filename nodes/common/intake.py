"""What an input means on its thread: a new run, a follow-up, or a higher cap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic, TypeVar, cast
from uuid import uuid4

from langchain_core.messages import AnyMessage

from ...services.llm import storable
from ...services.text import clip
from ...state.errors import InputError
from ...state.fields import is_blank
from ...state.inputs import Caps, Document, RunInput, check_sizes
from ...state.records import DocumentText, LeftOut
from ...state.run import RunState, Setup
from .step import Step

Input = TypeVar("Input", bound=RunInput)
S = TypeVar("S", bound=Setup)

CONVERSATION = 20  # messages before the question that are kept as its context
MESSAGE_BYTES = 6_000


@dataclass
class Received(Generic[Input]):
    input: Input
    afresh: bool = True
    follow_up: str = ""
    last_message: str | None = None
    caps: dict[str, Any] = field(default_factory=dict)  # those that this input gives
    documents: list[DocumentText] = field(default_factory=list)  # those that are new to the run
    conversation: list[str] = field(default_factory=list)

    @property
    def omitted(self) -> list[LeftOut]:
        return [LeftOut(name=each.name, why=each.why) for each in self.input.left_out]

    def new_setup(self, kind: type[S], step: Step, **more: Any) -> S:
        key = uuid4().hex
        own = {"key": key, "run": step.thread or key[:8], "last_message": self.last_message}
        given = self.input.model_dump(exclude={"documents", "left_out", "messages"})
        return lowered(kind.of(given | own | {"conversation": self.conversation} | more), self.caps, step)


def receive(
    state: RunState, step: Step, model: type[Input], subject: str, defaults: Mapping[str, Any]
) -> Received[Input]:
    """`subject` is the field that a chat message stands in for."""
    setup, given = state.setup, {name: getattr(state, name, None) for name in model.model_fields}
    given = {name: value for name, value in given.items() if not is_blank(value) and name != "messages"}
    *before, last = _new_messages(state) or [None]
    message = last.text.strip() if last else ""
    # A form may send the old topic again, beside a new message.
    afresh = not setup or (subject in given and not (message and given[subject] == getattr(setup, subject)))
    caps = given.keys() & Caps.model_fields.keys()
    if message and not (afresh and subject in given):
        given[subject] = message
    elif last and message != given[subject]:
        before.append(last)
    parsed = model.parse({**defaults, **given} if afresh else given)
    text = getattr(parsed, subject) or (afresh and parsed.implied_subject)
    if afresh and not text:
        raise InputError(
            f'There is no {subject}. Give "{subject}", or a human message in "messages".', subject
        )
    if not (afresh or text or caps or parsed.documents or parsed.has_changes):
        raise InputError(
            f"This input adds nothing to the thread. Give a new {subject}, a message or a higher cap."
        )
    # Earlier warnings go with the thread's last run, or stay with the answer that they came with.
    settled = state.warnings if afresh else state.latest.get("warnings", []) if state.latest else []
    step.account.warnings[:] = [warning for warning in state.warnings if warning not in settled]
    added = new_documents(parsed.documents, [] if afresh else state.library, step)
    follow_up = "" if afresh else text or ""
    if added and not (afresh or follow_up):
        follow_up = f"{state.goal} ({', '.join(dict.fromkeys(document['name'] for document in added))})"
    if follow_up and step.services.caps != Caps():
        step.account.meter.renew("new question", step.id)
    return Received(
        parsed, afresh, follow_up, last.id if last else setup.last_message,
        {name: getattr(parsed, name) for name in caps}, added, [] if setup else _conversation(before),
    )  # fmt: skip


def within_caps(setup: S, caps: Caps) -> S:
    """A setup, lowered to an operator's caps."""
    lower = {
        name: cap
        for name, cap in vars(caps).items()
        if cap is not None and name in type(setup).model_fields and (getattr(setup, name) or cap + 1) > cap
    }
    return setup.but(**lower) if lower else setup


def lowered(setup: S, asked: Mapping[str, Any], step: Step) -> S:
    """The same, with a warning where the user asked for more."""
    capped = within_caps(setup, step.services.caps)
    for name in asked:
        if (before := getattr(setup, name)) != (cap := getattr(capped, name)):
            step.warn(f"{name} was lowered from {before} to {cap}, the most that this service allows.")
    return capped


def new_documents(
    documents: Sequence[Document], known: Sequence[DocumentText], step: Step
) -> list[DocumentText]:
    """One that the run has already is left out. Another under a name that is taken gets a number."""
    old: dict[str, list[str]] = {}
    given: dict[str, list[Document]] = {}
    for entry in known:
        old.setdefault(entry["name"], []).append(entry["text"])
    for document in documents:
        given.setdefault(document.name, []).extend([document] * bool(document.text.strip()))
    added: list[DocumentText] = []
    for name, parts in given.items():
        if not parts:
            step.warn(f"The document {name} holds no text.")
        elif (texts := [storable(part.text) for part in parts]) != old.get(name):
            free = next(n for n in (f"{name} ({at})" if at > 1 else name for at in count(1)) if n not in old)
            if free != name:
                step.warn(f"The run has another document called {name}. The new one is {free}.")
            added += [
                cast(DocumentText, part.model_dump(exclude_defaults=True) | {"name": free, "text": text})
                for part, text in zip(parts, texts, strict=True)
            ]
    check_sizes([*known, *added])
    return added


def _new_messages(state: RunState) -> list[Any]:
    """Those after the last one that was taken in, up to the newest from a person."""
    ids = [message.id for message in state.messages]
    new = state.messages[ids.index(state.setup.last_message) + 1 if state.setup.last_message in ids else 0 :]
    return new[: max((at + 1 for at, message in enumerate(new) if message.type == "human"), default=0)]


def _conversation(messages: Sequence[AnyMessage]) -> list[str]:
    speakers = {"human": "User", "ai": "Assistant"}
    said = [f"{speakers[m.type]}: {m.text}" for m in messages if m.type in speakers and m.text.strip()]
    return [clip(storable(line), MESSAGE_BYTES) for line in said[-CONVERSATION:]]
