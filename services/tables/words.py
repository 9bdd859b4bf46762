"""Whether a row of words below an empty row heads another table, where no figures tell."""

import re
from collections.abc import Container, Sequence
from itertools import groupby, pairwise
from typing import Literal

from .block import Block, Row, figure_columns
from .values import look

COLUMN_NAME = re.compile(
    r"(?i)(?:.*[ _-])?(?:name|id|code|key|type|kind|category|group|status|title|role|description|note|comment"
    r"|remark|email|phone|address|city|country|region|location|department|team|owner|contact|customer|supplier"
    r"|vendor|company|product|item|task|project|room|date|value|unit|price|amount|quantity|score)s?"
)


def judge(
    row: Row, block: Block, above: list[Row], below: list[Row], is_titled: bool, bold: Container[int]
) -> Literal["header", "data", "unsure"]:
    """`above` and `below` are some rows of each side."""
    names = [block.names.get(n, "").casefold() for n in range(len(row.cells))]
    cells = {n: cell for n, cell in enumerate(row.cells) if cell}
    others = [*above, *(each for each in below if each.cells != row.cells)]
    if any(look(row.cells[n]) not in ("word", "gap") for n in figure_columns(above)):
        return "data"
    if any(cell.casefold() == names[n] for n, cell in cells.items()):
        return "header"
    if any(cell in _values(others, n) for n, cell in cells.items()):
        return "data"
    if row.line in bold and not any(each.line in bold for each in above):
        return "header"
    if _is_named(row, names) and not any(_is_named(each, names) for each in others):
        return "header"
    if any(
        _values(above, n) and n not in figure_columns(above) for n in cells.keys() & figure_columns(below)
    ):
        return "header"
    shares = any(set(_values(above, n)) & set(_values(below, n)) for n in cells)
    # A table in sections has a heading above its first one too.
    if is_titled and not shares and all(len(each.filled) > 1 for each in above):
        return "header"
    if all(b.at > a.at + 1 for a, b in [*pairwise(above), (row, below[0])]):  # each row stands apart
        return "data"
    if any(_is_a_code(cell, _values(above, n), names[n]) for n, cell in cells.items()):
        return "data"
    if below[1:] and not shares and any(_recur(_values(above, n)) for n in cells):
        return "header"
    return "unsure"


def _values(rows: Sequence[Row], column: int) -> list[str]:
    return [cell for row in rows if (cell := row.cells[column])]


def _is_named(row: Row, names: list[str]) -> bool:
    named = [cell for cell in row.filled if cell.casefold() in names or COLUMN_NAME.fullmatch(cell)]
    return len(named) > max(len(row.filled) / 2, 1)


def _is_a_code(cell: str, values: list[str], name: str) -> bool:
    """Such as A-17 or an address, like each value above it and unlike their header."""
    return bool(values) and any(
        all(re.search(sign, text) for text in (cell, *values)) and not re.search(sign, name)
        for sign in (r"\d", "@", "://")
    )


def _recur(values: list[str]) -> bool:
    """In no order. Those of a sorted column give way to new ones within one table."""
    return len(set(values)) <= len(values) / 2 and len([*groupby(values)]) > len(set(values))
