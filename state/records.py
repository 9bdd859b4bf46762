"""The parts of a result. All are plain JSON, so that a checkpoint never depends on a class."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot describe typing's on Python 3.11


class Usage(TypedDict):
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    embedding_tokens: int
    cost: float | None
    estimated: bool


class Source(TypedDict, total=False):
    """A task of this run, a task of another run, or a place in a document."""

    run: str
    task: int
    document: str
    page: int
    line: int


class Passage(TypedDict):
    source: Source
    text: str
    vector: str


class Persona(TypedDict):
    name: str
    role: str
    affiliation: str
    description: str


class Turn(TypedDict):
    turn: int
    speaker: str
    kind: Literal["audience", "director", "guest"]
    text: str
    sources: list[Source]
    next_speaker: str | None
    why: str | None


class Ballot(TypedDict):
    option: str | None
    reason: str


class Vote(TypedDict):
    before: dict[str, Ballot]
    after: dict[str, Ballot]
    winner: str | None


class Criterion(TypedDict):
    text: str
    met: bool
    evidence: list[int]


class ToolCall(TypedDict):
    name: str
    args: dict[str, Any]
    output: str
    failed: bool


class Task(TypedDict):
    id: int
    title: str
    status: Literal["pending", "done", "failed", "duplicate", "dropped"]
    parent: int | None
    depends_on: list[int]
    result: str | None
    tool_calls: list[ToolCall]
    sources: list[Source]
    duplicate_of: NotRequired[int]
    error: NotRequired[str]


def persona(person: Persona) -> Persona:
    """The public part of a guest."""
    return Persona(
        name=person["name"],
        role=person["role"],
        affiliation=person["affiliation"],
        description=person["description"],
    )


def position(person: Persona) -> str:
    return ", ".join(filter(None, (person["role"], person["affiliation"])))


def cite(source: Source) -> str:
    """How a source is written between square brackets."""
    if "document" in source:
        place = f"page {source['page']}" if "page" in source else f"line {source.get('line', 1)}"
        return f"{source['document']}, {place}"
    task = f"task {source.get('task')}"
    return f"run {source['run']}, {task}" if "run" in source else task
