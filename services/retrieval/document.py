"""One document: its pages or lines, and the heading and table header that hold at each place."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ..text import clip, one_line
from .excerpt import Excerpt
from .splitting import LINE, blocks, ranges

BLOCK = 500
PASSAGE = 1200
LONGEST_HEADING, LONGEST_HEADER = 200, 800  # bytes
DELIMITED = re.compile(r"\.[ct]sv$", re.IGNORECASE)
HASH_COMMENTS = re.compile(
    r"(\.(pyi?|sh|bash|zsh|rb|pl|r|jl|ex|ps1|tf|ya?ml|toml|ini|cfg|conf|env|mk|cmake)|(docker|make)file)$",
    re.IGNORECASE,
)
FIRST_LINES = re.compile(r"(?:.*\n?){1,6}")
CELL = re.compile(r'"[^"]*+"|[^,;\t]++')
TABLE_HEADER = re.compile(r".*\n?(?:[ \t|:-]+\r?\n)?")


class Entry(NamedTuple):
    text: str
    page: int | None
    line: int | None


@dataclass
class Part:
    """A page, or lines that follow each other."""

    text: str
    first: int
    last: int


class Outline(NamedTuple):
    headings: list[tuple[int, str]]  # with their levels
    contexts: list[list[tuple[int, str]]]  # for each part, the offsets at which the context changes


class Document:
    def __init__(self, name: str, entries: list[Entry]) -> None:
        self.name = name
        self.unit: Literal["page", "line"] = "page" if any(entry.page for entry in entries) else "line"
        paged = self.unit == "page"
        placed = [((page if paged else line) or 1, text.replace("\x00", "")) for text, page, line in entries]
        self.parts = list(_joined(sorted(placed, key=lambda entry: entry[0]), paged))
        self.first, self.last = self.parts[0].first, max(part.last for part in self.parts)
        self._delimited = bool(DELIMITED.search(name))
        self._markup = not (self._delimited or (HASH_COMMENTS.search(name) and "://" not in name))

    def whole(self) -> Iterator[Excerpt]:
        for part in self.parts:
            if self.unit == "line":
                spans = ranges(part.text, self._markup, BLOCK, strict=False)
            else:
                spans = _filled(part.text, 0, len(part.text))
            yield from self._excerpts(part, spans, [])

    def passages(self) -> Iterator[Excerpt]:
        for part, contexts in zip(self.parts, self.outline.contexts, strict=True):
            yield from self._excerpts(part, ranges(part.text, self._markup, PASSAGE, strict=True), contexts)

    def between(self, first: int, last: int, in_blocks: bool) -> Iterator[Excerpt]:
        for part, contexts in zip(self.parts, self.outline.contexts, strict=True):
            if max(first, part.first) <= min(last, part.last):
                start, end = 0, len(part.text)
                if self.unit == "line":
                    start = _skip(part.text, 0, first - part.first)
                    end = _skip(part.text, start, min(last, part.last) + 1 - max(first, part.first))
                spans = _filled(part.text, start, end)
                if in_blocks and self.unit == "line":
                    cuts = ranges(part.text[start:end], self._markup, PASSAGE, strict=False)
                    spans = ((start + at, start + to) for at, to in cuts)
                yield from self._excerpts(part, spans, contexts)

    @cached_property
    def lengths(self) -> dict[int, int]:
        """Of each page, or of each line."""
        if self.unit == "page":
            return {part.first: len(part.text.strip()) for part in self.parts}
        lines = (each for part in self.parts for each in enumerate(part.text.split("\n"), part.first))
        return {number: len(line.strip()) for number, line in lines}

    @cached_property
    def outline(self) -> Outline:
        found, heading = Outline([], []), ""
        for part in self.parts:
            text = part.text
            contexts = [(0, heading)]
            if self._delimited and part is self.parts[0]:
                # The header is the first full row. A title above it has fewer cells.
                lines = LINE.finditer(text, 0, _end(FIRST_LINES, text, 0))
                if header := max(lines, key=lambda line: len(CELL.findall(line[0])), default=None):
                    heading = clip(header[0], LONGEST_HEADER)
                    contexts.append((header.end(), heading))
            for start, end, kind in blocks(text, True) if self._markup else ():
                if kind == "heading":
                    title, _, underline = text[start:end].strip().partition("\n")
                    level = len(title) - len(title.lstrip("#")) or (1 if "=" in underline else 2)
                    heading = clip(title.strip(), LONGEST_HEADING)
                    found.headings.append((level, one_line(heading.lstrip("#"))))
                    contexts += [(start, ""), (end, heading)]
                elif kind == "table" and (body := _end(TABLE_HEADER, text, start)) < end:
                    header = clip(text[start:body].rstrip(), LONGEST_HEADER)
                    contexts += [(body, f"{heading}\n{header}".lstrip("\n")), (end, heading)]
            found.contexts.append(contexts)
        return found

    def _excerpts(
        self, part: Part, spans: Iterable[tuple[int, int]], contexts: list[tuple[int, str]]
    ) -> Iterator[Excerpt]:
        line, counted = part.first, 0
        for start, end in spans:
            text = part.text[start:end]
            line, counted = line + part.text.count("\n", counted, start), start
            at = bisect_right(contexts, start, key=lambda change: change[0])
            place = (part.first, None, None) if self.unit == "page" else (None, line, line + text.count("\n"))
            # Its place does not tell that it is a piece of a page or of a long line.
            if self.unit == "page":
                is_piece = len(text.strip()) < len(part.text.strip())
            else:
                is_piece = bool((part.text[start - 1 : start] + part.text[end : end + 1]).strip("\r\n"))
            if text.strip():
                yield Excerpt(self.name, text, *place, contexts[at - 1][1] if at else "", is_piece)


def _joined(entries: list[tuple[int, str]], paged: bool) -> Iterator[Part]:
    """Entries that share a page, or whose lines meet, become one part."""
    texts: list[str] = []
    first = last = 0
    for place, text in entries:
        text = text.rstrip("\r\n")
        if texts and (place == last if paged else 0 < place - last <= 10):
            texts += ["\n" * (place - last or 1), text]
        else:
            if texts:
                yield Part("".join(texts), first, last)
            texts, first = [text], place
        last = place if paged else place + text.count("\n")
    yield Part("".join(texts), first, last)


def _skip(text: str, at: int, lines: int) -> int:
    for _ in range(lines):
        at = text.find("\n", at) + 1 or len(text)
    return at


def _filled(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The range without blank lines at its ends, or none if all are blank."""
    found = LINE.search(text, start, end)
    last = found and LINE.match(text, text.rfind("\n", 0, start + len(text[start:end].rstrip())) + 1, end)
    return [(found.start(), last.end())] if found and last else []


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
