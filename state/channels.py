"""How updates fold into the state.

What is large or grows lives in a DeltaChannel: a checkpoint then holds each write once, and not the
whole value at every step. Stored writes are replayed through these reducers, so they are part of
the stored format, and must give the same result however the writes are batched.
"""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import convert_to_messages
from langgraph.channels import DeltaChannel
from langgraph.graph import add_messages

from .records import Task, Usage
from .usage import total


def delta(reducer: Callable[[Any, Sequence[Any]], Any], snapshot_every: int = 10**9) -> DeltaChannel[Any]:
    return DeltaChannel(reducer, snapshot_frequency=snapshot_every)


class _Settings(DeltaChannel[Any]):
    """It holds a plain dict, whatever type the state reads that into."""

    def __init__(self, reducer: Any, typ: Any = None, **options: Any) -> None:
        super().__init__(reducer, dict, **options)


def settings() -> DeltaChannel[Any]:
    return _Settings(merge, snapshot_frequency=10**9)


def overwrite(value: Any) -> Any:
    """A write that goes past the reducer: LangGraph's `Overwrite`, as plain JSON."""
    return {"__overwrite__": value}


def append(items: list[Any], writes: Sequence[list[Any]]) -> list[Any]:
    return items + [item for write in writes for item in write]


def append_new(items: list[str], writes: Sequence[list[str]]) -> list[str]:
    return list(dict.fromkeys(append(items, writes)))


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
