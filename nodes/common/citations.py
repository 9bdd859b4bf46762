"""Citations in a model's text: found, checked against what exists and what was shown, and left where they stand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ...services.retrieval import Library
from ...services.text import clip, without_code
from ...services.tools import LOCAL_TOOLS
from ...state.fields import DASHES
from ...state.records import Mark, Source, ToolCall
from .evidence import Evidence, address_key, distinct
from .step import Step

IN_A_NAME = r"\[[^\[\]\n]{1,60}\](?=[^\[\],\n]{0,60}\.\w)"  # offer [final].md
BRACKETS = re.compile(rf"[\[【]((?:[^\[\]【】\n]|{IN_A_NAME}){{1,400}}+)[\]】](?!\()|\(([^()\n]{{1,400}}+)\)")
SPAN = rf"\d{{1,9}}(?:\s?(?:[-~{DASHES}]|to)\s?L?\d{{1,9}})?"
SPANS = rf"{SPAN}(?:(?:,| and| &|, and) ?{SPAN})*"
ENTRY = re.compile(rf"(turn|task|opening|finding|query|querie)s? ?#?({SPANS})", re.IGNORECASE)
LEAD_IN = re.compile(r"^(?:see(?: also)?|sources?:|cf\.|per|from) ", re.IGNORECASE)
LINES, PAGES = r"lines?|rows?|ll?\.?|행|줄|行目?", r"pages?|pp?\.?|slides?|쪽|페이지|ページ"
PLACE = re.compile(
    rf"(?:^|[,:#]? |[,:#])(?:(?P<unit>{LINES}|{PAGES}) ?)?(?P<spans>{SPANS})(?(unit)| ?(?P<after>{LINES}|{PAGES})?)$",
    re.IGNORECASE,
)
FILE = re.compile(
    r"[^,]+\.(?:txt|md|html?|csv|tsv|pdf|docx|xlsx|pptx|epub|eml|json)(?:, sheet .+)?", re.IGNORECASE
)
ANY_FILE = re.compile(r"\S+\.[a-z]{1,5}")
ADDRESS = re.compile(r"https?://(?:[!#-'*-;=?-Z\\^_a-z~]|\([^\s()]*+\)|[^\x00-\x7f\s，。、）」”’])++")
TRAILING = ".,;:!?*_'"
DATA = re.compile(
    r"^ {0,3}```[ct]sv[ \t\r]*\n(?P<data>.*?)(?:^ {0,3}```|\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE
)
HEADING = re.compile(  # in Markdown, or in plain text a short paragraph in capitals or that names an annex
    r"^(?: {0,3}#{1,6} +|(?<=\n\n)(?=.{3,70}(?<![.;,])\n\n)"
    r"(?=[A-Z][^a-z\n]+$|(?:Schedule|Annex|Appendix|Exhibit) [\dA-Z]))(.+)",
    re.MULTILINE,
)
CLAUSE = re.compile(
    r"^[-*> \t]*+(?:(?i:section|clause|article|§) ?(\d{1,3}(?:\.\d{1,2})*)|(\d{1,3}(?:\.\d{1,2})+|\d{1,3}(?=\.)))"
    r"[.:*]* +(?![a-z\d])",
    re.MULTILINE,
)
LOOK_BACK = 3_000  # characters in which a clause's number is looked for


@dataclass(frozen=True)
class Entry:
    """A turn, an opening, a finding or a task's result, as something to cite."""

    text: str
    sources: Sequence[Source] = ()
    tool_calls: Sequence[ToolCall] = ()


Unit = Literal["page", "line"]
Record = Mapping[str, Entry]  # by label, such as "turn 3"


@dataclass(frozen=True)
class Citation:
    start: int  # where its brackets stand in the text
    end: int
    kind: Literal["entry", "query", "document", "address", "number"]
    name: str  # "turn 3", "query 2", a document's name, or an address, or the 7 of a bare [7]
    unit: Unit | None = None
    first: int | None = None
    last: int | None = None

    def __str__(self) -> str:
        return self.name if self.first is None else f"{self.name}, {self.place}"

    @property
    def number(self) -> int:
        """Of an entry or a query."""
        return int(self.name.split()[-1])

    @property
    def place(self) -> str:
        return (
            f"{self.unit} {self.first}"
            if self.first == self.last
            else f"{self.unit}s {self.first}-{self.last}"
        )

    @property
    def source(self) -> Source:
        place = {self.unit: self.first} if self.unit and self.first else {}
        return Source(document=self.name, **place)  # pyright: ignore[reportArgumentType]


class Addresses:
    """Those that a tool, a document or the user gave. Any other comes from a model's memory."""

    def __init__(self, evidence: Evidence, record: Record, given: Sequence[str]) -> None:
        self._evidence, self._record, self._given = evidence, record, given

    def __contains__(self, url: str) -> bool:
        key = address_key(url)
        return bool(key in self._from_tools or self._evidence.find(url) or key in self._mentioned)

    def outputs(self, url: str) -> list[str]:
        """What tools gave with an address."""
        return self._from_tools.get(address_key(url), [])

    @cached_property
    def _from_tools(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for call in (call for entry in self._record.values() for call in entry.tool_calls):
            if call["failed"] or call["name"] in LOCAL_TOOLS:
                continue
            fetched = [value for value in call["args"].values() if ADDRESS.fullmatch(str(value))]
            for text in call["output"].split("\n\n") if call["name"] == "web_search" else [call["output"]]:
                # A page's links are given, but the page says nothing of what stands behind them.
                for key in _addresses(text):
                    found.setdefault(key, []).extend(
                        [] if fetched and call["name"] != "web_search" else [text]
                    )
            for url in fetched if call["name"] != "web_search" else ():
                found.setdefault(address_key(url), []).append(call["output"])
        return found

    @cached_property
    def _mentioned(self) -> set[str]:
        libraries = (self._evidence.documents, self._evidence.pages)
        texts = (block.text for library in libraries for block in library.whole(library.sizes))
        return {key for text in (*self._given, *texts) for key in _addresses(text)}


def citations_in(text: str, evidence: Evidence) -> list[Citation]:
    """In their order. `[Knuth 1997, page 12]` is none of ours: it names no document and no file."""
    prose, found = without_code(text), []
    for fence in DATA.finditer(text):  # a table, and no code
        prose = prose[: fence.start("data")] + fence["data"] + prose[fence.end("data") :]
    for brackets in BRACKETS.finditer(prose):
        inside, at = re.sub(r"\s", " ", brackets[1] or brackets[2]), brackets.span()
        name = ""
        for part in _parts(inside, evidence):
            new = [*_read(part, name, at, evidence, square=bool(brackets[1]))]
            name = new[-1].name if new and new[-1].kind == "document" else ""
            found += new
    places = {(citation.start, citation.end) for citation in found if citation.name.startswith("http")}
    cited = {at for start, end in places for at in range(start, end)}
    for address in ADDRESS.finditer(prose):
        if address.start() not in cited:
            url = address[0].rstrip(TRAILING)
            found.append(Citation(address.start(), address.start() + len(url), "address", url))
    return sorted(found, key=lambda citation: citation.start)


def doubt(citation: Citation, evidence: Evidence, record: Record) -> str | None:
    """Why a citation of an entry or a document points at nothing that a model has seen."""
    if citation.kind == "number":
        return "there is no such source"
    if citation.kind == "query":
        if not (query := evidence.queries.get(citation.number)):
            return f"there is no {citation.name} to cite"
        is_read = query["documents"] and {*query["columns"]} - {*query["literal_columns"]}
        return None if is_read else "that query reads no table" + "'s values" * bool(query["documents"])
    if citation.kind != "document":
        is_known = citation.kind == "address" or citation.name in record
        return None if is_known else f"there is no {citation.name} to cite"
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


def mark(citation: Citation, evidence: Evidence) -> Mark:
    found = Mark(start=citation.start, end=citation.end)
    if citation.kind == "query":
        return {**found, "query": citation.number}
    if citation.kind != "document":
        return (
            {**found, "url": citation.name}
            if citation.kind == "address"
            else {**found, "entry": citation.name}
        )
    found["document"], known = citation.name, evidence.find(citation.name)
    if citation.unit and citation.first and citation.last:
        found[citation.unit], found["last"] = citation.first, citation.last
        if known and citation.unit == "line" and (under := heading(*known, citation.first, citation.last)):
            found["heading"] = under
    pages = [page for name, page in known[0].scanned if name == known[1]] if known else []
    if any(not (page and citation.first) or citation.first <= page <= (citation.last or 0) for page in pages):
        found["ocr"] = True
    return found


def heading(library: Library, name: str, first: int, last: int, words: str = "") -> str:
    """The heading and the clause that these lines stand under, or these words of a page: "Fees, § 4.2"."""
    if name in library.table_names or not (own := library.excerpts(name, first, last)):
        return ""
    text, at = own[0].text, max(0, own[0].text.find(words))
    above = library.excerpts(name, max(1, first - (1 if own[0].page else 30)), first - 1, 100 * LOOK_BACK)
    end = len(text[:at]) + len(text[at:].partition("\n")[0])
    before = "\n\n".join([*(excerpt.text for excerpt in above), text[:end]])[-LOOK_BACK:]
    titles = [*HEADING.finditer(own[0].context), *HEADING.finditer(before)]
    clauses = CLAUSE.findall(HEADING.split(before)[-1])
    if not words and HEADING.search(text, end):
        return ""  # the lines run on under another heading
    spans_more = not words and CLAUSE.search(text, end)
    title = clip(titles[-1][1].strip("*# \r"), 100) if titles else ""
    clause = f"§ {''.join(clauses[-1])}" if clauses and not spans_more else ""
    return ", ".join(filter(None, (title, clause)))


def _addresses(text: str) -> set[str]:
    return {address_key(url.rstrip(TRAILING)) for url in ADDRESS.findall(text)}


def _parts(inside: str, evidence: Evidence) -> list[str]:
    """A semicolon parts two citations, unless it stands in a document's name."""
    for name in (name for name in evidence.documents.names if ";" in name) if ";" in inside else ():
        for written in (name, name.rpartition("/")[2]):
            inside = inside.replace(written, written.replace(";", "\0"))
    return [part.strip().replace("\0", ";") for part in inside.split(";")]


def _read(
    part: str, last_name: str, at: tuple[int, int], evidence: Evidence, square: bool
) -> Iterator[Citation]:
    if entries := ENTRY.findall(part) if not ENTRY.sub("", part).strip(", &and") else []:
        for kind, numbered in entries:
            numbers = (n for first, last in spans(numbered) for n in range(first, min(last, first + 50) + 1))
            if kind.lower().startswith("quer"):
                yield from (Citation(*at, "query", f"query {number}") for number in numbers)
            else:
                yield from (Citation(*at, "entry", f"{kind.lower()} {number}") for number in numbers)
        return
    whole = evidence.find(part) if square else None  # a name may itself end like a place
    name, places = (part, []) if whole else _divided(LEAD_IN.sub("", part))
    is_placed = any(unit for unit, _ in places)
    name = name or last_name * is_placed
    known = evidence.find(name) if name and (is_placed or square) else None
    if known:
        own = known[0].extent(known[1])[0]
        for unit, numbered in places:
            yield from (Citation(*at, "document", known[1], unit or own, *span) for span in spans(numbered))
        if not places:
            yield Citation(*at, "document", known[1])
    elif square and "," in name and ", sheet " not in name and (known := evidence.find(name.split(",")[0])):
        yield Citation(*at, "document", known[1])  # with a place that code cannot find, such as "clause 9"
    elif ADDRESS.match(name):
        return
    elif is_placed and (FILE.fullmatch(name) or (square and ANY_FILE.fullmatch(name))):
        unit, numbered = places[0]
        yield from (Citation(*at, "document", name, unit or "line", *span) for span in spans(numbered))
    elif square and evidence.documents and FILE.fullmatch(name):
        yield Citation(*at, "document", name)


def _divided(part: str) -> tuple[str, list[tuple[Unit | None, str]]]:
    """A name, and the places after it. One with no unit counts only after a colon, as in notes.md:12."""
    places: list[tuple[Unit | None, str]] = []
    while place := PLACE.search(part):
        if not ((word := place["unit"] or place["after"]) or place[0].startswith(":")):
            break
        unit = word and ("line" if re.fullmatch(LINES, word, re.IGNORECASE) else "page")
        part, places = part[: place.start()], [(unit or None, place["spans"]), *places]
    return part, places


def spans(text: str) -> Iterator[tuple[int, int]]:
    for span in re.findall(SPAN, text):
        numbers = [int(number) for number in re.findall(r"\d+", span)]
        yield numbers[0], numbers[-1]
