"""Tables that no lines mark, found by their columns of words."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from .words import NUMBER, Line, phrases_of, text_of

YEAR = re.compile(r"(19|20)\d\d")

Column = tuple[float, float, set[int]]  # its edges, and the rows that have a cell in it


@dataclass(eq=False)
class Table:
    rows: list[list[str]]
    is_headed: bool  # its first row is bold
    header: Line = field(default_factory=list)  # where no lines mark the columns


def with_tables(lines: list[Line], above: Table | None) -> Iterator[Line | Table]:
    """The lines, but a table where three or more of them stand in three or more columns."""
    at = 0
    while at < len(lines):
        if above and above.header and at < 3:  # a page's rows may leave some of the columns empty
            found, count = _table([above.header, *lines[at:]], 2)
            if (
                found
                and len(found.rows) > 1
                and follows(above.rows, found.rows[1])
                and not lines[at][0].is_bold
            ):
                yield found
                at, above = at + count - 1, None
                continue
        found, count = _table(lines[at:], 3)
        yield found or lines[at]
        at += count if found else 1


def follows(rows: list[list[str]], row: list[str]) -> bool:
    """It has figures where the last row has them, and is not the header itself."""
    if len(row) != len(rows[0]) or row == rows[0]:
        return False
    pairs = [(a, b) for a, b in zip(rows[-1], row, strict=True) if a and b]
    has_header = all(YEAR.fullmatch(cell) or not NUMBER.fullmatch(cell) for cell in rows[0])
    is_alike = all(bool(NUMBER.fullmatch(a)) == bool(NUMBER.fullmatch(b)) for a, b in pairs)
    return has_header and is_alike and not all(map(YEAR.fullmatch, row[1:]))


def _table(lines: list[Line], fewest: int) -> tuple[Table | None, int]:
    """The table that these lines begin with, and how many of them it takes."""
    columns: list[Column] = []
    count = full = 0
    for number, line in enumerate(lines):
        is_alone = len(phrases_of(line)) == 1
        is_close = number > 0 and -1.5 < (lines[number - 1][0].low - line[0].high) / line[0].size < 0.9
        if (is_alone and not is_close) or not (wider := _with_row(columns, line, number)):
            break
        if is_alone and len(wider) != len(columns):
            break
        columns, full = wider, full + (not is_alone)
        if not is_alone or (count == number and (number not in columns[0][2] or line[0].text[0].islower())):
            count = number + 1
    starts = _starts([column for column in columns if min(column[2]) < count])
    if full < fewest or len(starts) < 2:
        return None, 0
    rows: list[list[str]] = []
    for number, line in enumerate(lines[:count]):
        row = [""] * (len(starts) + 1)
        for phrase in phrases_of(line):
            at = bisect(starts, phrase[0].start)
            row[at] = f"{row[at]} {text_of(phrase)}".strip()
        is_close = number > 0 and abs(lines[number - 1][0].high - line[0].high) < 1.75 * line[0].size
        is_rest = not row[0] or (row[0][0].islower() and not any(row[1:]))
        if (
            is_close
            and is_rest
            and all(a and not NUMBER.fullmatch(b) for a, b in zip(rows[-1], row, strict=True) if b)
        ):
            rows[-1] = [f"{a} {b}".strip() for a, b in zip(rows[-1], row, strict=True)]  # a cell that wraps
        else:
            rows.append(row)
    return Table(rows, all(word.is_bold for word in lines[0]), lines[0]), count


def _with_row(columns: list[Column], line: Line, number: int) -> list[Column] | None:
    """None if a row would then have two cells in one column."""
    merged: list[Column] = []
    for start, end, rows in sorted(
        [*columns, *((p[0].start, p[-1].end, {number}) for p in phrases_of(line))]
    ):
        if not merged or start > merged[-1][1]:
            merged.append((start, end, rows))
        elif rows & merged[-1][2]:
            return None
        else:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), rows | merged[-1][2]
    return merged


def _starts(columns: list[Column]) -> list[float]:
    """Of each column but the first. A header that is aligned otherwise than its cells may stand clear of them."""
    halves = [
        at
        for at, (a, b) in enumerate(pairwise(rows for *_, rows in columns), 1)
        if (a == {0} and 0 not in b) or (b == {0} and 0 not in a)
    ]
    joins: set[int] = set()
    for at in reversed(halves):
        if at + 1 not in joins:
            joins.add(at)
    return [start for at, (start, *_) in enumerate(columns) if at and at not in joins]
