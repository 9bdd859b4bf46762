"""How updates fold into the state.

What is large or grows lives in a DeltaChannel: a checkpoint then holds each write once, and not the
whole value at every step. Stored writes are replayed through these reducers, so they are part of
the stored format, and must give the same result however the writes are batched.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from langchain_core.messages import convert_to_messages
from langgraph.channels import DeltaChannel, EphemeralValue
from langgraph.graph import add_messages

from . import limits
from .errors import MALFORMED, InputError, nonsense
from .records import Task, Usage
from .usage import total


@cache  # LangGraph takes two channels for the same only if they have the same reducer
def checked(reducer: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A caller can write anything to a channel."""

    def fold(value: Any, writes: Any) -> Any:
        try:
            return reducer(value, writes)
        except (*MALFORMED, NotImplementedError) as error:
            raise nonsense(f"the update {writes!r:.60}", f"{type(error).__name__}: {error}") from error

    return fold


def delta(reducer: Callable[[Any, Sequence[Any]], Any], snapshot_every: int = 10**9) -> DeltaChannel[Any]:
    return DeltaChannel(checked(reducer), snapshot_frequency=snapshot_every)


class _Settings(DeltaChannel[Any]):
    """It holds a plain dict, whatever type the state reads that into."""

    def __init__(self, reducer: Any, typ: Any = None, **options: Any) -> None:
        super().__init__(reducer, dict, **options)


def settings() -> DeltaChannel[Any]:
    return _Settings(checked(merge), snapshot_frequency=10**9)


class Input(EphemeralValue[Any]):
    """A graph's `START` channel. What it refuses is never stored, and so leaves the thread as it was."""

    def update(self, values: Sequence[Any]) -> bool:
        for given in values:
            sent = given.get("messages") if isinstance(given, Mapping) else getattr(given, "messages", None)
            sent = sent if isinstance(sent, list) else [sent]
            if len(sent) > limits.MESSAGES or sum(map(_length, sent)) > limits.MESSAGE_TEXT:
                raise InputError(
                    f"messages: at most {limits.MESSAGES:,} messages and {limits.MESSAGE_TEXT:,} characters. "
                    'Send the last ones alone, or give long texts as "documents".'
                )
        return super().update(values)


def _length(message: Any) -> int:
    content = message.get("content") if isinstance(message, Mapping) else getattr(message, "content", message)
    return len(str(content))


def overwrite(value: Any) -> Any:
    """A write that goes past the reducer: LangGraph's `Overwrite`, as plain JSON."""
    return {"__overwrite__": value}


def append(items: list[Any], writes: Sequence[list[Any]]) -> list[Any]:
    return items + [item for write in writes for item in write]


def append_new(items: list[str], writes: Sequence[list[str]]) -> list[str]:
    return list(dict.fromkeys(append(items, writes)))


def latest(value: Any, writes: Sequence[Any]) -> Any:
    return writes[-1] if writes else value


def merge(values: dict[str, Any], writes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return values | {key: value for write in writes for key, value in write.items()}


def upsert(tasks: list[Task], writes: Sequence[list[Task]]) -> list[Task]:
    """A task's id is its place in the list, counted from 1."""
    tasks = list(tasks)
    for task in append([], writes):
        tasks[task["id"] - 1 : task["id"]] = [task]
    return tasks


def add_up(spent: dict[str, Usage], writes: Sequence[dict[str, Usage]]) -> dict[str, Usage]:
    spent = dict(spent)
    for write in writes:
        for step, used in write.items():
            spent[step] = total([spent[step], used]) if step in spent else used
    return spent


def chat(messages: Any, writes: Sequence[Any]) -> Any:
    """LangGraph's `add_messages`, with ids that come out the same at every replay."""
    for write in writes:
        new = convert_to_messages(write if isinstance(write, list) else [write] if write else [])
        named = [
            m if m.id else m.model_copy(update={"id": f"message-{at}"})
            for at, m in enumerate(new, len(messages))
        ]
        messages = add_messages(messages, [*named])
    return messages
