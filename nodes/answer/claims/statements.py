"""The sentences of a text, and the cells of its tables, each with the citations that it rests on."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, repeat

from ....services.text import count_words, one_line, sentences, terms, without_code
from ...common.citations import SPANS, Citation, citations_in, spans
from ...common.evidence import Evidence
from .cells import Table, tables_in
from .quotes import QUOTATION

LINE = re.compile(r"[^\n]+")
MARKER = re.compile(r"[ \t]*+(?:(?:[-*+]|\d{1,3}[.)]|#{1,6})[ \t]++|>[ \t]*+)*+")
NUMBERED = re.compile(rf"\[\^?(?=[1-9]\d{{0,2}}(?!\d))({SPANS})\](?!\()")
LISTED = re.compile(r"^[ \t]*+(?:[-*] )?(?:\[\^?(\d{1,3})\]|(\d{1,3})\. ).*", re.MULTILINE)
CITED_AFTER = re.compile(r"[.!?。！？][\"”’)*」]{0,3}(?:[ \[(<]{0,3}\0++[\])>]?)++\.?")
ABBREVIATION = re.compile(r"(?<=\b[A-Z])\.(?= [A-Z])|(?<=[^\W\d])\.(?= [a-z\d$€£])")  # J. Doe, approx. 5
SOURCE_LINE = re.compile(
    r"\s*+(?:[^\s\[:]{0,20} ?[^\s\[:]{0,20}:|[*_(]*\[|[*_(]*(?i:source|from|all figures)).*"
)
CONTEXT = 200  # characters


@dataclass(frozen=True)
class Statement:
    text: str
    start: int
    words: str  # the text, with blanks for its citations
    citations: Sequence[Citation]
    context: str = ""  # the sentence or the heading before it
    labels: str = ""  # a cell's row and column
    is_cell: bool = False  # and no header, or name of a row

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def cites(self) -> bool:
        """Itself, and not through its row or its table."""
        return any(self.start <= citation.start < self.end for citation in self.citations)

    @property
    def cited_until(self) -> int:
        """A citation follows its fact, so what comes after the last one may be the writer's own."""
        if not self.cites or self.is_cell:
            return len(self.text) * bool(self.citations)
        last = self.citations[-1].start - self.start
        return len(self.text) if count_words(self.words[:last]) < 4 else last


def statements_in(text: str, evidence: Evidence) -> list[Statement]:
    citations = _with_numbered(text, citations_in(text, evidence))
    starts = [citation.start for citation in citations]
    labels = (label.span() for label in NUMBERED.finditer(text))
    words = blanked(text, chain(labels, ((citation.start, citation.end) for citation in citations)))

    def at(start: int, end: int) -> Statement:
        own = citations[bisect_left(starts, start) : bisect_left(starts, end)]
        return Statement(text[start:end], start, words[start:end], own)

    tables = [*tables_in(text, blanked(text, ((c.start, c.end) for c in citations), "\0"))]
    prose = blanked(without_code(text), ((table.start, table.end) for table in tables), "\n")
    found = [at(*span) for span in _sentences(prose, text, words, citations)]
    found = [*found[:1], *(replace(s, context=before.words[-CONTEXT:]) for before, s in pairwise(found))]
    for table in tables:
        under, above = SOURCE_LINE.match(prose, table.end), text[: table.start].rstrip()
        lead_in = at(above.rfind("\n") + 1, len(above)).citations if above.endswith(":") else []
        found += _cells(table, at, at(*under.span()).citations if under else lead_in)
    return sorted(found, key=lambda statement: statement.start)


def _cells(
    table: Table, at: Callable[[int, int], Statement], shared: Sequence[Citation]
) -> Iterator[Statement]:
    """A cell that cites nothing rests on what its row's name, its header, a column of sources or the table cites."""
    header, *rows = ([at(*span) for span in row] for row in table.rows)
    yield from (replace(cell, citations=()) for cell in header)
    is_cited_by_row = not any(cell.citations for row in rows for cell in row[1:-1])
    for row in rows:
        sources = [c for c in row if c is row[0] or not terms(c.words) or (is_cited_by_row and c is row[-1])]
        for cell, top in zip(row, chain(header, repeat(at(0, 0))), strict=False):
            is_name = cell is row[0] and len(row) > 1
            labels = one_line(top.words if is_name else f"{row[0].words[:CONTEXT]} / {top.words[:CONTEXT]}")
            inherited = [*top.citations, *(c for source in sources for c in source.citations)] or shared
            if is_name and count_words(cell.words) < 5:
                yield replace(cell, citations=(), labels=labels)
            elif terms(cell.words):
                yield replace(cell, citations=cell.citations or inherited, labels=labels, is_cell=not is_name)


def blanked(text: str, places: Iterable[tuple[int, int]], filler: str = " ") -> str:
    characters = [*text]
    for start, end in set(places):
        characters[start:end] = filler * (end - start)
    return "".join(characters)


def _with_numbered(text: str, citations: list[Citation]) -> list[Citation]:
    """A [7] stands for what the text's own list gives under 7. With no such entry it points at nothing."""
    starts, prose = [citation.start for citation in citations], without_code(text)
    listed: dict[int, list[Citation]] = {}
    labels = set()
    for line in LISTED.finditer(prose):
        cited = citations[bisect_left(starts, line.start()) : bisect_left(starts, line.end())][:3]
        if line[1] or cited:
            listed[int(line[1] or line[2])] = cited
            labels.add(line.start(1))
    found = [*citations]
    for mark in NUMBERED.finditer(blanked(prose, (quote.span() for quote in QUOTATION.finditer(prose)))):
        for number in () if mark.start(1) in labels else {n for span in spans(mark[1]) for n in span}:
            meant = listed.get(number, [Citation(0, 0, "number", str(number))])
            found += (replace(citation, start=mark.start(), end=mark.end()) for citation in meant)
    return sorted(found, key=lambda citation: citation.start)


def _sentences(prose: str, text: str, words: str, citations: Sequence[Citation]) -> list[tuple[int, int]]:
    # No sentence ends inside code, a citation or a quotation.
    solid = blanked(prose, ((c.start, c.end) for c in citations if prose[c.start] != "\n"), "\0")
    solid = blanked(solid, ((q.start() + 1, q.end() - 2) for q in QUOTATION.finditer(solid)), "_")
    found: list[tuple[int, int]] = []
    for line in (line for line in LINE.finditer(solid) if line[0].strip()):
        start, end = line.span()
        start = marker.end() if (marker := MARKER.match(text, start, end)) else start
        # A citation on a line of its own, as under a block quote, belongs to the line above.
        is_alone = text[start:end].lstrip(">—– ").startswith(("[", "(")) and not terms(words[start:end])
        if is_alone and found and not text[found[-1][1] : start].strip("> \r\n"):
            found[-1] = (found[-1][0], start + len(text[start:end].rstrip()))
            continue
        # Citations that follow a full stop belong to the sentence before it.
        rest = CITED_AFTER.sub(lambda cited: "_" * (len(cited[0]) - 1) + cited[0][0], solid[start:end])
        for sentence in sentences(ABBREVIATION.sub("_", rest)):
            found.append((start, start + len(text[start : start + len(sentence)].rstrip())))
            start += len(sentence)
    return found
