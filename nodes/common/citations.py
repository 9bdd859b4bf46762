"""Citations in a model's text: found, checked against what exists and what was shown, and left where they stand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...services.text import without_code
from ...state.records import Source, ToolCall
from .evidence import Evidence, distinct
from .step import Step

BRACKETS = re.compile(r"\[([^\[\]\n]{1,400}+)\](?!\()|\(([^()\n]{1,400}+)\)")
SPAN = r"\d{1,9}(?: ?[-–—] ?\d{1,9})?"
SPANS = rf"{SPAN}(?:(?:,| and| &|, and) ?{SPAN})*"
ENTRY = re.compile(rf"(turn|task|opening|finding)s? ?#?({SPANS})", re.IGNORECASE)
PLACE = re.compile(rf"(?:(.+?)[,:]? )?(pages?|pp?\.?|slides?|lines?|rows?) ?({SPANS})", re.IGNORECASE)
FILE = re.compile(r"[^,]+\.(?:txt|md|html?|csv|tsv|pdf|docx|xlsx|pptx|epub|eml|json)", re.IGNORECASE)
ADDRESS = re.compile(r"https?://(?:[!#-'*-;=?-Z\\^_a-z~]|\([^\s()]*+\)|[^\x00-\x7f\s，。、）」”’])++")


@dataclass(frozen=True)
class Entry:
    """A turn, an opening, a finding or a task's result, as something to cite."""

    text: str
    sources: Sequence[Source] = ()
    tool_calls: Sequence[ToolCall] = ()


Record = Mapping[str, Entry]  # by label, such as "turn 3"


@dataclass(frozen=True)
class Citation:
    start: int  # where its brackets stand in the text
    end: int
    kind: Literal["entry", "document", "address"]
    name: str  # "turn 3", a document's name, or an address
    unit: Literal["page", "line"] | None = None
    first: int | None = None
    last: int | None = None

    def __str__(self) -> str:
        if self.first is None:
            return self.name
        span = f" {self.first}" if self.first == self.last else f"s {self.first}-{self.last}"
        return f"{self.name}, {self.unit}{span}"

    @property
    def source(self) -> Source:
        place = {self.unit: self.first} if self.unit and self.first else {}
        return Source(document=self.name, **place)  # pyright: ignore[reportArgumentType]


def citations_in(text: str, evidence: Evidence) -> list[Citation]:
    """In their order. `[Knuth 1997, page 12]` is none of ours: it names no document and no file."""
    prose, found = without_code(text), []
    for brackets in BRACKETS.finditer(prose):
        inside, at = (brackets[1] or brackets[2]).strip(), brackets.span()
        name = ""
        for part in map(str.strip, inside.split(";")):
            new = [*_read(part, name, at, evidence, square=bool(brackets[1]))]
            name = new[-1].name if new and new[-1].kind == "document" else ""
            found += new
    cited = {(citation.start, citation.end) for citation in found if citation.name.startswith("http")}
    for address in ADDRESS.finditer(prose):
        if not any(start <= address.start() < end for start, end in cited):
            url = address[0].rstrip(".,;:!?*_'")
            found.append(Citation(address.start(), address.start() + len(url), "address", url))
    return sorted(found, key=lambda citation: citation.start)


def doubt(citation: Citation, evidence: Evidence, record: Record) -> str | None:
    """Why a citation of an entry or a document points at nothing that a model has seen."""
    if citation.kind != "document":
        return (
            f"there is no {citation.name} to cite"
            if citation.kind == "entry" and citation.name not in record
            else None
        )
    if not (found := evidence.find(citation.name)):
        return "there is no such document"
    unit, first, last = found[0].extent(citation.name)
    if citation.first is None or citation.last is None:
        return None
    if citation.unit != unit or not first <= citation.first <= citation.last <= last:
        return f"{citation.name} has {unit}s {first} to {last}"
    return (
        None
        if evidence.was_shown(citation.name, citation.first, citation.last)
        else "no model was shown that part"
    )


def cited_sources(text: str, evidence: Evidence, record: Record, step: Step, who: str) -> list[Source]:
    """The places in documents that a text cites well. Each doubtful citation gets a warning."""
    sources = []
    for citation in citations_in(text, evidence):
        if why := doubt(citation, evidence, record):
            step.warn(f"{who} cites [{citation}], but {why}.")
        elif citation.kind == "document":
            sources.append(citation.source)
    return distinct(sources)


def _read(
    part: str, last_name: str, at: tuple[int, int], evidence: Evidence, square: bool
) -> Iterator[Citation]:
    if entries := ENTRY.findall(part) if not ENTRY.sub("", part).strip(", &and") else []:
        for kind, spans in entries:
            numbers = (n for first, last in _spans(spans) for n in range(first, min(last, first + 50) + 1))
            yield from (Citation(*at, "entry", f"{kind.lower()} {number}") for number in numbers)
        return
    place = PLACE.fullmatch(part)
    name = (place[1] or last_name) if place else part
    known = evidence.find(name) if name and (place or square) else None
    if not known and not (
        FILE.fullmatch(name) and not ADDRESS.match(name) and (place or (square and evidence.documents))
    ):
        return
    citation = Citation(*at, "document", known[1] if known else name)
    if not place:
        yield citation
        return
    unit = "line" if place[2].lower().startswith(("l", "r")) else "page"
    yield from (replace(citation, unit=unit, first=first, last=last) for first, last in _spans(place[3]))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for span in re.findall(SPAN, text):
        numbers = [int(number) for number in re.findall(r"\d+", span)]
        yield numbers[0], numbers[-1]
