"""Errors, sorted by who can mend them. Each message is one line with the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self

# What Python raises on data of the wrong shape.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, AssertionError)


class InputError(ValueError):
    """The input or the settings are wrong. No model was called.

    `field` is the input field at fault, if there is one, and `problem` is the message without that name.
    """

    def __init__(self, message: str, field: str | None = None, problem: str | None = None) -> None:
        super().__init__(message)
        self.field, self.problem = field, problem or message

    @classmethod
    def at(cls, field: str, problem: str) -> Self:
        return cls(f"{field}: {problem}", field, problem)


class RunError(RuntimeError):
    """The run cannot go on for now. With a checkpointer it can be resumed, once `field` is raised if it names one."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Fatal(RunError):
    """No call can succeed until the user mends something."""


class NoReply(Exception):
    """There is no usable reply, and a step must do without. The message says why."""


def nonsense(place: str, problem: str) -> InputError:
    place, problem = (" ".join(text.split())[:120] for text in (place, problem))
    return InputError(f"The state makes no sense at {place}: {problem}. Start a new thread.")


def describe(error: Exception) -> str:
    if isinstance(error, InputError | RunError):
        return str(error)
    return f"Unexpected {type(error).__name__}: {error}. CONVENER_DEBUG=1 shows where."


def suggestion(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest known word, or else all of them."""
    known = list(known)
    if close := get_close_matches(word, known, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Use one of: {', '.join(known)}."
