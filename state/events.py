"""What the graphs put on LangGraph's `custom` stream, and what they ask through `interrupt`."""

from collections.abc import Callable
from typing import Literal

from typing_extensions import TypedDict

from .records import Ballot, Criterion, Persona, Source, Task, Turn, Usage


class Notice(TypedDict):
    """A notice passes, as a retry does. A warning is also kept in the result."""

    event: Literal["notice", "warning"]
    text: str


class Working(TypedDict):
    """A download, a conversion or indexing."""

    event: Literal["working"]
    text: str
    done: int
    total: int


class Spent(TypedDict):
    """The run's usage so far, and the most that it may reach."""

    event: Literal["usage"]
    usage: Usage
    ceiling: Usage


class Draft(TypedDict):
    """A speech or a result as far as it has come. Each draft replaces the one before."""

    event: Literal["draft"]
    speaker: str | None
    task: int | None
    text: str


class Cast(TypedDict):
    event: Literal["cast"]
    question: str
    director: Persona
    guests: list[Persona]


class Spoke(TypedDict):
    event: Literal["turn"]
    turn: Turn


class Voted(TypedDict):
    event: Literal["vote"]
    when: Literal["before", "after"]
    ballots: dict[str, Ballot]


class Board(TypedDict):
    """After the plan and after each wave. `tasks` holds those that are new or changed."""

    event: Literal["board"]
    wave: int
    criteria: list[Criterion]
    tasks: list[Task]
    queue: list[int]
    at_most: int


class Started(TypedDict):
    event: Literal["started"]
    task: int
    sources: list[Source]


class Finished(TypedDict):
    event: Literal["result"]
    task: Task


class Closed(TypedDict):
    """`text` is the brief or the report."""

    event: Literal["closed"]
    stop_reason: str | None
    text: str


Event = Notice | Working | Spent | Draft | Cast | Spoke | Voted | Board | Started | Finished | Closed
Emit = Callable[[Event], None]


class Waiting(TypedDict):
    """What a run needs from a person. `problem` says what was wrong with their last answer."""

    kind: Literal["turn", "vote", "review"]
    prompt: str
    speaker: str | None
    options: list[str]
    queue: list[Task]
    problem: str | None
