"""An extracted table as Excel or CSV, with typed values and the words behind them."""

import csv
import io
from datetime import date
from typing import TYPE_CHECKING, Any

from ...services.text import safe
from ...state.errors import RunError
from ...state.records import Quote
from ...state.table import Cell, Column, Row, Table, summary
from .workbook import workbook

if TYPE_CHECKING:
    from ...runs.saved import Saved

FORMULA = ("=", "+", "-", "@", "\t", "\r")


def as_xlsx(saved: "Saved") -> bytes:
    """The values, then each cell's status and quote, then how much was read."""
    table = _table(saved)
    keys, columns, rows = _keys(table), table["columns"], _rows(table)
    values = [
        [*map(row.get, keys), *(_value(row, column) for column in columns), _remarks(row)] for row in rows
    ]
    quotes = [
        [*map(row.get, keys), column["name"], _value(row, column), *_grounds(row["cells"][column["name"]])]
        for row in table["rows"]
        for column in columns
    ]
    left_out = [[f"{each['name']} was left out: {each['why']}"] for each in saved.state.omitted]
    return workbook({
        "Table": [[*keys, *(column["name"] for column in columns), "remarks"], *values],
        "Quotes": [[*keys, "column", "value", "status", "place", "quote"], *quotes],
        "Coverage": [["Coverage"], [summary(table)], *left_out],
    })  # fmt: skip


def as_csv(saved: "Saved", delimiter: str = ",") -> bytes:
    """The values come first, and then each column's status, place and quote."""
    table, text = _table(saved), io.StringIO()
    keys, names = _keys(table), [column["name"] for column in table["columns"]]
    lines: list[list[Any]] = [
        [*keys, *names, *(f"{name}: {what}" for name in names for what in ("status", "place", "quote"))]
    ]
    for row in _rows(table):
        cells = [row["cells"][name] for name in names]
        grounds = (each for cell in cells for each in _grounds(cell))
        lines.append([*map(row.get, keys), *(cell["value"] for cell in cells), *grounds])
    csv.writer(text, delimiter=delimiter).writerows(map(_inert, line) for line in lines)
    return text.getvalue().encode("utf-8-sig", "replace")


def _table(saved: "Saved") -> Table:
    if not (tables := saved.state.extracted):
        raise RunError("the run has no table yet")
    return tables[-1]


def _keys(table: Table) -> list[str]:
    return ["document", "item"] if table["per"] == "item" else ["document"]


def _rows(table: Table) -> list[Row]:
    """A file travels without the run's warnings, so a document that was not read has a row that says so."""
    unread = Cell(value=None, status="failed", evidence=[], why="it has not been read yet")
    cells = {column["name"]: unread for column in table["columns"]}
    return [*table["rows"], *(Row(document=name, cells=cells) for name in table["unread"])]


def _value(row: Row, column: Column) -> Any:
    value = row["cells"][column["name"]]["value"]
    return date.fromisoformat(str(value)) if value and column["type"] == "date" else value


def _status(cell: Cell) -> str:
    return (
        "corrected" if cell.get("corrected") else ": ".join(filter(None, [cell["status"], cell.get("why")]))
    )


def _remarks(row: Row) -> str | None:
    names: dict[str, list[str]] = {}
    for name, cell in row["cells"].items():
        if cell.get("corrected") or cell["status"] in ("doubtful", "failed"):
            names.setdefault(_status(cell), []).append(name)
    return "; ".join(f"{', '.join(listed)} ({status})" for status, listed in names.items()) or None


def _grounds(cell: Cell) -> list[str | None]:
    places, quotes = map(_place, cell["evidence"]), (quote["quote"] for quote in cell["evidence"])
    return [_status(cell), ", ".join(places) or None, " … ".join(quotes) or None]


def _place(quote: Quote) -> str:
    return f"page {quote['page']}" if "page" in quote else f"line {quote.get('line', 1)}"


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, str):
        return "'" * (value := safe(value)).lstrip(" ").startswith(FORMULA) + value
    return str(value).lower() if isinstance(value, bool) else value
