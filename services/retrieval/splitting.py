"""Where a text can be cut without harm: at headings and paragraphs, else at lines, else at sentences."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["heading", "table", "code", "prose"]

LINE = re.compile(r"^.*\S[^\r\n]*", re.MULTILINE)  # that is not blank
HEADING = re.compile(r" {0,3}#{1,6}[ \t]+\S")
UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,}(?!~*\s*\S*~))")
ROW = re.compile(r"\s*\|")
PAUSES = [re.compile(rf".*(?:{end})", re.DOTALL) for end in (r"\n|[.!?؟।]\s|[。！？]", r"\s|[、，]")]


class Block(NamedTuple):
    start: int
    end: int
    kind: Kind


def blocks(text: str, markup: bool) -> Iterator[Block]:
    """Without `markup`, as in source code or a CSV, there are only paragraphs."""
    start = end = lines = 0
    kind: Kind | None = None
    fence = ""
    for found in LINE.finditer(text):
        line = found[0]
        follows = text.count("\n", end, found.start()) == 1
        if fence:
            fence = "" if line.strip().startswith(fence) and not line.strip().strip(fence[0]) else fence
        elif markup and follows and (kind, lines) == ("prose", 1) and UNDERLINE.fullmatch(line):
            kind = "heading"
        else:
            new: Kind = "prose"
            if markup and (opened := FENCE.match(line)):
                new, fence = "code", opened[1]
            elif markup:
                new = "heading" if HEADING.match(line) else "table" if ROW.match(line) else "prose"
            if not (follows and new == kind and new in ("prose", "table")):
                if kind:
                    yield Block(start, end, kind)
                start, kind, lines = found.start(), new, 0
        end, lines = found.end(), lines + 1
    if kind:
        yield Block(start, end, kind)


def ranges(text: str, markup: bool, size: int, *, strict: bool) -> Iterator[tuple[int, int]]:
    """Of about `size` characters. Unless `strict`, any line and a modest table or listing stay whole."""
    start = end = 0
    last: Kind | None = None
    for unit in _units(text, markup, size, strict):
        # A heading stays with what it heads, even where that makes the range longer.
        if last == "heading":
            full = end - start > size or (strict and unit.end - start > size * 1.25)
        else:
            full = unit.end - start > size or (unit.kind == "heading" and end - start > size / 3)
        if last and full:
            yield start, end
        start, end, last = unit.start if full or not last else start, unit.end, unit.kind
    if last:
        yield start, end


def pieces(text: str, size: int, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Of like length and at most `size`, cut after a sentence if one ends near, else after a word."""
    end = len(text) if end is None else end
    while (left := end - start) > size:
        even = left // -(-left // size)
        least, most = start + even // 2, start + min(size, even + size // 5)
        cut = next((found.end() for pause in PAUSES if (found := pause.match(text, least, most))), most)
        yield start, cut
        start = cut
    yield start, end


def _units(text: str, markup: bool, size: int, strict: bool) -> Iterator[Block]:
    for block in blocks(text, markup):
        if block.end - block.start <= (size if strict or block.kind == "prose" else 6 * size):
            yield block
            continue
        for line in LINE.finditer(text, block.start, block.end):
            for start, end in pieces(text, size, *line.span()) if strict else [line.span()]:
                yield Block(start, end, block.kind)
