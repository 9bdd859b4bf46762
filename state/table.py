"""An extracted table, and the readings that it is made from."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from .records import Quote

ColumnType = Literal["text", "number", "date", "boolean"]
Per = Literal["document", "item"]
Value = str | bool | int | float | None  # a date is YYYY-MM-DD


class Column(TypedDict):
    name: str
    type: ColumnType
    description: str
    choices: NotRequired[list[str]]


class Cell(TypedDict):
    value: Value
    # absent: read, and not there. doubtful: no evidence, or the parts disagree. failed: it could not be read.
    status: Literal["found", "absent", "doubtful", "failed"]
    evidence: list[Quote]
    why: NotRequired[str]  # it is doubtful or failed
    corrected: NotRequired[bool]  # a person gave the value


class Row(TypedDict):
    document: str
    item: NotRequired[int]  # counted from 1 in each document
    cells: dict[str, Cell]


class Table(TypedDict):
    name: str  # in SQL
    per: Per
    columns: list[Column]
    rows: list[Row]
    documents: int
    unread: list[str]  # these have no row


class Found(TypedDict):
    """One row of a document."""

    at: list[int]  # the numbered lines that tell this item from the others
    cells: dict[str, Cell]  # by `key_of` their column
    corrected: dict[str, Value]  # by the column's name


class Reading(TypedDict):
    round: int  # in which it was last tried
    rows: list[Found]


class Order(TypedDict):
    """What to extract. A cell that failed in an earlier `round` is read again."""

    name: str
    columns: list[Column]
    per: Per
    round: int


NOT_READ = Cell(value=None, status="failed", evidence=[], why="it has not been read yet")


def key_of(column: Column) -> str:
    """A column that is defined anew is read anew."""
    return sha256(json.dumps(column, sort_keys=True).encode()).hexdigest()[:8]


def rows_of(document: str, reading: Reading, keys: Mapping[str, str], per: Per) -> list[Row]:
    """`keys` are those of the columns, by name."""
    rows = []
    for number, found in enumerate(reading["rows"], 1):
        cells = {name: found["cells"].get(key, NOT_READ) for name, key in keys.items()}
        cells |= {name: _corrected(value) for name, value in found["corrected"].items() if name in keys}
        item = {"item": number} if per == "item" else {}
        rows.append(Row(document=document, **item, cells=cells))
    return rows


def table_of(order: Order, documents: Sequence[str], readings: Mapping[str, Reading | None]) -> Table:
    keys = {column["name"]: key_of(column) for column in order["columns"]}
    read = ((name, reading) for name in documents if (reading := readings.get(name)))
    return Table(
        name=order["name"],
        per=order["per"],
        columns=order["columns"],
        rows=[row for name, reading in read for row in rows_of(name, reading, keys, order["per"])],
        documents=len(documents),
        unread=[name for name in documents if not readings.get(name)],
    )


def failed_documents(table: Table) -> set[str]:
    rows = (row for row in table["rows"] if any(cell["status"] == "failed" for cell in row["cells"].values()))
    return {row["document"] for row in rows}


PARTIAL = "The table is partial"


def shortfall(table: Table) -> str:
    """Empty if every document was read for every column."""
    failed, unread, total = len(failed_documents(table)), len(table["unread"]), table["documents"]
    causes = [f"{unread:,} not read"] * bool(unread) + [f"{failed:,} with cells that failed"] * bool(failed)
    if not causes:
        return ""
    return (
        f"{PARTIAL}: {total - failed - unread:,} of {total:,} documents were read in full ({', '.join(causes)}). "
        "A count or a total from it is not that of all the documents."
    )


def summary(table: Table) -> str:
    statuses = Counter(cell["status"] for row in table["rows"] for cell in row["cells"].values())
    cells = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    read = shortfall(table) or f"Every document was read: {table['documents']:,} in all."
    return f"{read} Cells: {cells}." if cells else read


def _corrected(value: Value) -> Cell:
    return Cell(value=value, status="absent" if value is None else "found", evidence=[], corrected=True)
