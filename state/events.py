"""What the graphs put on LangGraph's `custom` stream, and what they ask through `interrupt`."""

from collections.abc import Callable
from typing import Literal

from typing_extensions import TypedDict

from .records import Ballot, Claim, Criterion, Finding, Opening, Persona, Point, Source, Task, Turn, Usage
from .table import Column, Per, Row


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


class Opened(TypedDict):
    event: Literal["opening"]
    opening: Opening


class Points(TypedDict):
    """The whole list, each time that it changes."""

    event: Literal["points"]
    points: list[Point]


class Researching(TypedDict):
    """The director has ordered research. `step` is None at its start, and then each event of the task graph."""

    event: Literal["research"]
    question: str
    step: "Board | Started | Finished | None"


class Found(TypedDict):
    event: Literal["finding"]
    finding: Finding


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


class Columns(TypedDict):
    """An extraction begins, or goes on."""

    event: Literal["columns"]
    columns: list[Column]
    per: Per


class Rows(TypedDict):
    """All the rows of one document. They replace any that it had."""

    event: Literal["rows"]
    document: str
    rows: list[Row]


class Progress(TypedDict):
    """Of an extraction, in documents. `usage` is the whole run's."""

    event: Literal["progress"]
    done: int
    total: int
    usage: Usage
    seconds_left: float | None


class Writing(TypedDict):
    """The answer as far as it has come."""

    event: Literal["writing"]
    text: str


class Checked(TypedDict):
    event: Literal["claims"]
    claims: list[Claim]


class Closed(TypedDict):
    """`text` is the brief or the report."""

    event: Literal["closed"]
    stop_reason: str | None
    text: str


Event = (
    Notice | Working | Spent | Draft | Writing | Checked | Closed
    | Cast | Opened | Points | Spoke | Researching | Found | Voted
    | Board | Started | Finished
    | Columns | Rows | Progress
)  # fmt: skip
Emit = Callable[[Event], None]


class Waiting(TypedDict):
    """What a run needs from a person. `problem` says what was wrong with their last answer."""

    kind: Literal["turn", "vote", "review"]
    prompt: str
    speaker: str | None
    options: list[str]
    queue: list[Task]
    problem: str | None
