"""Where the cells of a text's tables stand: in Markdown, in a fence of CSV, or in a text that is all CSV."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....services.text import without_code
from ...common.citations import DATA

PIPED = re.compile(r"^.*\|.*\n(?=.*-)(?=.*\|)[ \t|:-]++\r?$(?:\n.*\|.*)*|^ *\|.*(?:\n *\|.*)*", re.MULTILINE)
RULE = re.compile(r"[ \t\r|:-]++")
PIPED_CELL = re.compile(r"(?:^ *\||^|\|)(?!\s*$)((?:\\.|[^|])*+)")
CSV_ROW = re.compile(r'(?:"[^"]*+"|[^\n])++')

Span = tuple[int, int]


class Table(NamedTuple):
    start: int
    end: int
    rows: list[list[Span]]  # the header first


def tables_in(text: str, solid: str) -> Iterator[Table]:
    """`solid` is the text with a filler for its citations, whose commas part no cells."""
    for found in PIPED.finditer(without_code(text)):
        lines = [
            line for line in re.compile(".+").finditer(solid, *found.span()) if not RULE.fullmatch(line[0])
        ]
        has_header = len(lines) <= found[0].count("\n")
        yield Table(
            *found.span(), [[]] * (not (has_header and lines)) + [_row(line, PIPED_CELL) for line in lines]
        )
    for start, end in [fence.span("data") for fence in DATA.finditer(solid)] or [(0, len(solid))]:
        lines = [line for line in CSV_ROW.finditer(solid, start, end) if line[0].strip()]
        separator = max(",;\t", key=lines[0][0].count) if lines else ","
        cell = re.compile(rf'(?:^|{separator}) *("(?:[^"]|"")*+"|[^{separator}]*+)')
        rows = [_row(line, cell) for line in lines]
        is_regular = len(rows) > 1 and {len(row) for row in rows} == {len(rows[0])} != {1}
        if rows and (start or (is_regular and not re.search(r"[|\0]|^[-*#]|[.!?:]\s*$", lines[0][0]))):
            yield Table(start, end, rows)


def _row(line: re.Match[str], cell: re.Pattern[str]) -> list[Span]:
    def trimmed(found: re.Match[str]) -> Span:
        start = line.start() + found.end(1) - len(found[1].lstrip())
        return start, start + len(found[1].strip())

    return [*map(trimmed, cell.finditer(line[0]))]
