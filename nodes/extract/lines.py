"""A document as numbered lines that a model can point at, in parts that fit a call."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...services.retrieval import Excerpt, Library
from ...services.text import sentences, size
from ...state.records import Quote, Range

LONG_LINE = 400  # characters. A longer one is numbered by the sentence, so that a quote is short.
PIECE = re.compile(r".{1,800}(?:\s+|$)|.{1,800}", re.DOTALL)
OVERLAP = 20  # a part repeats up to a twentieth of the one before


class Line(NamedTuple):
    number: int
    excerpt: Excerpt  # its page, or the run of lines that it is in
    start: int
    end: int
    place: int  # the document's own page or line

    @property
    def text(self) -> str:
        return self.excerpt.text[self.start : self.end].strip()

    def __str__(self) -> str:
        return f"{self.number}|{self.text}"


def lines_of(library: Library, name: str) -> list[Line]:
    lines: list[Line] = []
    for excerpt in library.excerpts(name, most=library.lengths[name] * 10):
        start = 0
        for count, text in enumerate(excerpt.text.split("\n")):
            place = excerpt.page or (excerpt.line or 1) + count
            pieces = (
                [text] if len(text) <= LONG_LINE else [p for s in sentences(text) for p in PIECE.findall(s)]
            )
            for piece in pieces:
                if piece.strip():
                    lines.append(Line(len(lines) + 1, excerpt, start, start + len(piece), place))
                start += len(piece)
            start += 1
    return lines


def parts_of(lines: Sequence[Line], most: int) -> Iterator[Sequence[Line]]:
    """Of at most `most` bytes, unless one line is longer. They overlap, and hold every line."""
    sizes, start = [size(str(line)) + 1 for line in lines], 0
    while start < len(lines):
        end, room = start + 1, most - sizes[start]
        while end < len(lines) and (room := room - sizes[end]) >= 0:
            end += 1
        yield lines[start:end]
        following, room = end, most // OVERLAP
        while end < len(lines) and following > start + 1 and (room := room - sizes[following - 1]) >= 0:
            following -= 1
        start = following


def range_of(part: Sequence[Line]) -> Range:
    return Range(document=part[0].excerpt.document, first=part[0].place, last=part[-1].place)


def quoted(lines: Iterable[Line]) -> list[Quote]:
    """The document's own words. Lines that follow each other make one quote."""
    runs: list[list[Line]] = []
    for line in lines:
        if runs and runs[-1][-1].number + 1 == line.number and runs[-1][-1].excerpt is line.excerpt:
            runs[-1].append(line)
        else:
            runs.append([line])
    texts = ((run[0], run[0].excerpt.text[run[0].start : run[-1].end].strip()) for run in runs)
    return [
        Quote(page=line.place, quote=text) if line.excerpt.page else Quote(line=line.place, quote=text)
        for line, text in texts
    ]
