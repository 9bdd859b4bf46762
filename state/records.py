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


class Estimate(TypedDict):
    expected: Usage
    seconds: int  # roughly
    ceiling: Usage
    early: NotRequired[Usage]  # if the answer is settled at once
    early_seconds: NotRequired[int]
    uncapped: NotRequired[Usage]  # where a cap would cut the run short


class Source(TypedDict, total=False):
    """A task of this run, a task of another run, or a place in a document."""

    run: str
    task: int
    document: str
    page: int
    line: int


class DocumentText(TypedDict):
    """A document or a part of one: a page, or the text from a line on."""

    name: str
    text: str
    page: NotRequired[int | None]
    line: NotRequired[int]
    cells: NotRequired[str]  # of a sheet: its unformatted values as CSV, each row after its line in `text`
    ocr: NotRequired[bool]


class LeftOut(TypedDict):
    name: str
    why: str


class Coverage(TypedDict):
    """How much of the user's documents some model was shown. A table that was queried is read."""

    documents: int
    read: int
    partly: int
    unread: list[str]
    left_out: list[LeftOut]


class Query(TypedDict):
    """What `[query N]` cites."""

    id: int
    sql: str
    columns: list[str]
    rows: list[list[Any]]  # the first of them
    row_count: int
    documents: list[str]  # whose tables it reads
    literal_columns: list[str]  # with a value that the SQL itself may have given, and no table
    notes: list[str]


class Range(TypedDict):
    """Pages of a document, or lines where it has no pages."""

    document: str
    first: int
    last: int
    cut: NotRequired[bool]  # the last one was shown only in part


class Passage(TypedDict):
    source: Source
    text: str
    vector: str


class ToolCall(TypedDict):
    name: str
    args: dict[str, Any]
    output: str
    failed: bool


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
    tool_calls: NotRequired[list[ToolCall]]


class Opening(TypedDict):
    guest: str
    text: str
    tool_calls: NotRequired[list[ToolCall]]


PointStatus = Literal["open", "disputed", "agreed"]


class Point(TypedDict):
    """Something on which the answer turns, and the turns in which guests spoke to it."""

    text: str
    status: PointStatus
    turns: list[int]
    parked: NotRequired[bool]  # it is open, and more talk cannot settle it


class Finding(TypedDict):
    question: str
    text: str
    sources: list[Source]
    tool_calls: NotRequired[list[ToolCall]]


class Ballot(TypedDict):
    option: str | None
    reason: str


class Vote(TypedDict):
    before: dict[str, Ballot]
    after: dict[str, Ballot]
    winner: str | None


class Quote(TypedDict):
    """A source's own words: from a document's page or line, from an address, or from a tool's output."""

    quote: str
    document: NotRequired[str]
    page: NotRequired[int]
    line: NotRequired[int]
    url: NotRequired[str]
    tool: NotRequired[str]
    query: NotRequired[int]
    entry: NotRequired[str]  # such as "turn 3", for a claim about who said what
    heading: NotRequired[str]  # the clause or the heading that it stands under
    ocr: NotRequired[bool]


class Mark(TypedDict):
    """One place that the answer cites, and where in its text. Several in one pair of brackets share that span."""

    start: int
    end: int
    document: NotRequired[str]
    page: NotRequired[int]
    line: NotRequired[int]
    last: NotRequired[int]  # page or line
    heading: NotRequired[str]
    ocr: NotRequired[bool]
    url: NotRequired[str]
    query: NotRequired[int]
    entry: NotRequired[str]


class Claim(TypedDict):
    """A sentence of the answer that cites something or states a figure, or a cell of a table."""

    text: str
    status: Literal["supported", "unsupported", "unconfirmed"]
    why: str | None
    evidence: list[Quote]
    # Where `text` stands in the answer. Claims from before runs had format 3 lack these.
    start: NotRequired[int]
    end: NotRequired[int]


class Cited(TypedDict):
    """A document or an address, and the places in it, such as "lines 3-5"."""

    name: str
    places: list[str]


# Why an answer is less than was asked for: a limit, no reply from the writer, a lost part, or work left to do.
Gap = Literal["limit", "unwritten", "part", "open"]


class Answer(TypedDict):
    """A finished answer with all that belongs to it. It is never changed."""

    question: str
    answer: str
    vote: Vote | None
    # An answer that was replaced before runs had format 3 lacks the rest.
    claims: NotRequired[list[Claim]]
    citations: NotRequired[list[Mark]]
    sources: NotRequired[list[Cited]]
    coverage: NotRequired[Coverage]
    appendix: NotRequired[str]  # what code adds in the brief or the report, as Markdown
    gaps: NotRequired[list[Gap]]
    warnings: NotRequired[list[str]]
    stop_reason: NotRequired[str | None]


class Criterion(TypedDict):
    text: str
    met: bool
    evidence: list[int]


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
