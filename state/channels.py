"""How updates fold into the state.

What is large or grows lives in a DeltaChannel: a checkpoint then holds each write once, and not the
whole value at every step. Stored writes are replayed through these reducers, so they are part of
the stored format, and must give the same result however the writes are batched.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from langchain_core.messages import convert_to_messages
from langgraph.channels import DeltaChannel
from langgraph.graph import add_messages

from .errors import MALFORMED, nonsense
from .internals import NEVER, DictChannel
from .records import Task


@cache  # LangGraph takes two channels for the same only if they have the same reducer
def checked(reducer: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A caller can write anything to a channel."""

    def fold(value: Any, writes: Any) -> Any:
        try:
            return reducer(value, writes)
        except (*MALFORMED, NotImplementedError) as error:
            raise nonsense(f"the update {writes!r:.60}", f"{type(error).__name__}: {error}") from error

    return fold


def delta(reducer: Callable[[Any, Sequence[Any]], Any]) -> DeltaChannel[Any]:
    return DeltaChannel(checked(reducer), snapshot_frequency=NEVER)


def settings() -> DeltaChannel[Any]:
    return DictChannel(checked(merge))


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


def by_name(items: list[Any], writes: Sequence[list[Any]]) -> list[Any]:
    return [*{item["name"]: item for item in append(items, writes)}.values()]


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
