"""A part of the grid that is one table, and the few of its rows that Python looks at."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text import one_line
from .sql import Database, unique
from .values import Column, look, read_column

YEAR = re.compile(r"(19|20)\d\d")
HEAD = 40  # rows, from which the usual row is told


class Row(NamedTuple):
    at: int  # in the grid
    line: int
    cells: Sequence[str | None]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_words(self) -> bool:
        """As a header is. Years may stand among its words."""
        return all(look(cell) in ("word", "gap") or YEAR.fullmatch(cell) for cell in self.filled)


@dataclass
class Block:
    """The rows from `start` to before `end`, less those that are set aside."""

    names: dict[int, str]  # by the column of the grid
    start: int
    end: int
    exact: Container[int]  # as in its grid
    tidy: bool = False
    aside: list[tuple[str, Row]] = field(default_factory=list)  # each with what it is
    notes: list[str] = field(default_factory=list)
    doubt: str = ""  # the note that it may be several tables

    def where(self, *without: Row) -> str:
        """The condition in SQL that its rows meet, empty ones too."""
        test = f"rowid >= {self.start} AND rowid < {self.end}"
        out = [row.at for row in (*without, *(row for _, row in self.aside)) if row.at >= self.start]
        return f"{test} AND rowid NOT IN ({listed(out)})" if out else test

    @property
    def is_filled(self) -> str:
        return "true" if self.tidy else f"(coalesce({', '.join(f'c{n}' for n in self.names)}) IS NOT NULL)"

    def fetch(self, db: Database, test: str, most: int | None = None) -> list[Row]:
        """Without the cells of a table beside it."""
        rows = fetch(db, f"{self.where()} AND {self.is_filled} AND {test}", most)
        return [
            row._replace(cells=[cell if n in self.names else None for n, cell in enumerate(row.cells)])
            for row in rows
        ]

    def columns(self, db: Database, *without: Row) -> list[Column]:
        taken, where = {"_line"}, self.where(*without)
        names = {n: unique(one_line(name) or f"column{n + 1}", taken) for n, name in self.names.items()}
        return [read_column(db, where, f"c{n}", name, n in self.exact) for n, name in names.items()]


def fetch(db: Database, test: str, most: int | None = None) -> list[Row]:
    rows = db.execute(f"SELECT rowid, * FROM grid WHERE {test} LIMIT {most or 'ALL'}").fetchall()
    return [Row(at, line, cells) for at, line, *cells in rows]


def listed(places: Sequence[int]) -> str:
    """For IN. DuckDB parses one long text sooner than a long list."""
    text = ",".join(map(str, places))
    return text if len(places) < 6 else f"SELECT unnest(string_split('{text}', ','))::BIGINT"


def figure_columns(rows: Sequence[Row]) -> dict[int, str]:
    """The columns in which most values are no words, with their look."""
    found = {}
    for n, cells in enumerate(zip(*(row.cells for row in rows), strict=True)):
        looks = Counter(kind for kind in map(look, cells) if kind != "gap")
        if looks and (usual := looks.most_common(1)[0][0]) != "word":
            found[n] = usual
    return found
