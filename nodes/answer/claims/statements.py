"""The sentences and table rows of a text that cite something."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ....services.text import count_words, sentences, terms, without_code
from ...common.citations import SPANS, Citation, citations_in, spans
from ...common.evidence import Evidence
from .quotes import QUOTATION

LINE = re.compile(r"[^\n]+")
MARKER = re.compile(r"[ \t]*+(?:(?:[-*+]|\d{1,3}[.)]|#{1,6})[ \t]++|>[ \t]*+)*+")
RULE = re.compile(r"(?=[^|]*+\|)[ \t|:-]++")
NUMBERED = re.compile(rf"\[\^?(?=[1-9]\d{{0,2}}(?!\d))({SPANS})\](?!\()")
LISTED = re.compile(r"^[ \t]*+(?:[-*] )?(?:\[\^?(\d{1,3})\]|(\d{1,3})\. ).*", re.MULTILINE)
CITED_AFTER = re.compile(r"[.!?。！？][\"”’)*」]{0,3}(?:[ \[(<]{0,3}\0++[\])>]?)++\.?")
ABBREVIATION = re.compile(r"(?<=\b[A-Z])\.(?= [A-Z])|(?<=[^\W\d])\.(?= [a-z\d$€£])")  # J. Doe, approx. 5
CONTEXT = 300  # characters


@dataclass(frozen=True)
class Statement:
    text: str
    start: int
    words: str  # the text, with blanks for its citations
    citations: Sequence[Citation]
    context: str  # its table's header, or the sentence before it

    @property
    def cited_until(self) -> int:
        """A citation follows its fact, so what comes after the last one may be the writer's own."""
        last = self.citations[-1].start - self.start
        is_lead_in = count_words(self.words[: max(0, last)]) < 4
        return len(self.text) if is_lead_in or self.text.startswith("|") else last


def statements_in(text: str, evidence: Evidence) -> list[Statement]:
    citations = _with_numbered(text, citations_in(text, evidence))
    starts = [citation.start for citation in citations]
    words = blanked(text, ((citation.start, citation.end) for citation in citations))
    found = []
    for start, end, context in _units(text, words, citations):
        if own := citations[bisect_left(starts, start) : bisect_left(starts, end)]:
            found.append(Statement(text[start:end], start, words[start:end], own, context))
    return found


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


def _units(text: str, words: str, citations: Sequence[Citation]) -> Iterator[tuple[int, int, str]]:
    # No sentence ends inside code, a citation or a quotation.
    solid = blanked(without_code(text), ((c.start, c.end) for c in citations), "\0")
    solid = blanked(solid, ((q.start() + 1, q.end() - 2) for q in QUOTATION.finditer(solid)), "_")
    units: list[tuple[int, int, str]] = []
    header = before = ""
    for line in LINE.finditer(solid):
        start, end = line.span()
        written = text[start:end].strip()
        if RULE.fullmatch(written):
            header = before[:CONTEXT]
        elif written.startswith("|") or (header and "|" in written):
            units.append((text.index(written, start), text.index(written, start) + len(written), header))
        elif line[0].strip():
            header, marker = "", MARKER.match(text, start, end)
            start = marker.end() if marker else start
            # A citation on a line of its own, as under a block quote, belongs to the line above.
            is_alone = written.lstrip(">—– ").startswith(("[", "(")) and not terms(words[start:end])
            if is_alone and units and not text[units[-1][1] : start].strip("> \r\n"):
                units[-1] = (units[-1][0], start + len(text[start:end].rstrip()), units[-1][2])
                continue
            for first, last in _sentences(solid, start, end):
                while first < last and text[last - 1].isspace():
                    last -= 1
                units.append((first, last, text[slice(*units[-1][:2])][-CONTEXT:] if units else ""))
        before = written
    yield from units


def _sentences(solid: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Citations that follow a full stop belong to the sentence before it."""
    line = CITED_AFTER.sub(lambda found: "_" * (len(found[0]) - 1) + found[0][0], solid[start:end])
    for sentence in sentences(ABBREVIATION.sub("_", line)):
        yield start, start + len(sentence)
        start += len(sentence)
