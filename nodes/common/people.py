"""Asking a person, through LangGraph's `interrupt`."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from langgraph.types import interrupt

from ...services.llm import ModelRetry, storable
from ...state import limits
from ...state.errors import InputError
from ...state.events import Waiting
from ...state.records import Task

T = TypeVar("T")


def ask_person(
    kind: Literal["turn", "vote", "review"],
    prompt: str,
    read: Callable[[Any], T],
    *,
    speaker: str | None = None,
    options: Sequence[str] = (),
    queue: Sequence[Task] = (),
) -> T:
    """An answer that cannot be read is asked for again. Raising would fail the run at every resume."""
    waiting = Waiting(
        kind=kind, prompt=prompt, speaker=speaker, options=[*options], queue=[*queue], problem=None
    )
    while True:
        answer = interrupt(waiting)
        try:
            if len(str(answer)) > limits.TEXT:
                raise ModelRetry(f"it is longer than {limits.TEXT:,} characters")
            return read(storable(answer).strip() if isinstance(answer, str) else answer)
        except (ModelRetry, InputError) as problem:
            waiting = Waiting(
                **{**waiting, "problem": f"That answer cannot be used: {str(problem).rstrip('.')}."}
            )
